#include "read/find_steps.h"

#include <strings.h>

#include "base/message.h"
#include "base/sort.h"
#include "read/engine_steps.h"
#include "read/kineto/frame.h"
#include "read/name_rule.h"
#include "read/numbered_ranges.h"
#include "timeline/period.h"
#include "timeline/steps.h"

static bool user_picks(const struct search *s, struct str name)
{
    struct buf plain = {0};
    json_unescape(&plain, name);
    struct str text = plain.n ? buf_str(&plain) : STR("");

    bool fits = pattern_cut(s->run->step_name, &text);
    buf_free(&plain);
    return fits;
}

static bool ends_step(const struct search *s, struct str name)
{
    (void)s;
    return str_starts(name, "Optimizer.step");
}

/* What follows the word in a name such as "iteration 7", "train_step" or "step_12": nothing, or a number.
 * NULL for any other name. */
static const char *after_step_word(struct str name)
{
    static const char *const words[] = {"iteration",  "iter",       "step",          "train_step",
                                        "train step", "train_iter", "training_step", "global_step"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i]);
        if (name.n < length || strncasecmp(name.p, words[i], length) != 0)
            continue;

        const char *rest = name.p + length + strspn(name.p + length, " _-#:=");
        if (!rest[strspn(rest, "0123456789")])
            return rest;
    }
    return NULL;
}

/* A bare "step" may as well be that of the optimizer. */
static bool is_bare_step(const struct search *s, struct str name)
{
    (void)s;
    return strcasecmp(name.p, "step") == 0;
}

static bool names_step_plainly(const struct search *s, struct str name)
{
    return after_step_word(name) && !is_bare_step(s, name);
}

static void add_steps(struct search *s, uint32_t lane, const int_vec *cuts)
{
    for (size_t i = 0; i + 1 < cuts->n; i++)
        timeline_add_step(s->t, lane, cuts->v[i], cuts->v[i + 1], s->run->first_step + (int64_t)i);
}

static bool take_marks(struct search *s, unsigned kinds, name_test *test)
{
    mark_list marks = find_marks(s, kinds, test);
    make_steps(s, &marks, test == names_step_plainly);

    bool found = marks.n > 0;
    vec_free(&marks);
    return found;
}

/* Where the work of the process begins and ends. */
static struct nested work_extent(const struct search *s)
{
    struct nested extent = {.start = INT64_MAX, .end = NONE};
    each_event (event, s->t, READ_ONLY) {
        if (is_searched(s, event, FOR_COMPUTE | FOR_COMM | FOR_OP | FOR_RUNTIME | 1 << KIND_ANNOTATION)) {
            extent.start = MIN(extent.start, event->ts);
            extent.end = MAX(extent.end, event->ts + event->dur);
        }
    }
    return extent;
}

/* A kernel stays what it is, and a step runs from each that the user picks to the next. */
static bool take_kernels(struct search *s)
{
    mark_list marks = find_marks(s, FOR_COMPUTE | FOR_COMM | FOR_COPY | FOR_CONTROL, user_picks);
    if (!marks.n)
        return false;

    int_vec cuts = {0};
    vec_each (mark, &marks) {
        int64_t time = mark->issue;
        if (time == NONE) {
            time = mark->start;
            s->t->steps_by_own_start = true;
        }
        if (!cuts.n || time > *vec_last(&cuts))
            vec_push(&cuts, time);
    }
    int64_t end = MAX(work_extent(s).end, *vec_last(&cuts) + 1);
    vec_push(&cuts, end);

    add_steps(s, marks.v[0].lane, &cuts);
    vec_free(&cuts);
    vec_free(&marks);
    return true;
}

static bool find_picked(struct search *s)
{
    return take_marks(s, FOR_CALLS | FOR_PYTHON, user_picks) || take_kernels(s);
}

/* Several optimizers may step in one iteration. The one that steps last ends it. */
static void keep_last_optimizer(mark_list *marks)
{
    MAP(size_t) counts = {0};
    vec_each (mark, marks)
        ++*map_at(&counts, KEY(mark->name));

    /* One that stepped only now and then cannot mark the iterations. */
    size_t most = 0, kept = 0;
    uint32_t last_name = 0;
    vec_each (count, &counts)
        most = MAX(most, *count);
    vec_each (mark, marks)
        if (*map_at(&counts, KEY(mark->name)) + 1 >= most)
            last_name = mark->name;
    vec_each (mark, marks)
        if (mark->name == last_name)
            marks->v[kept++] = *mark;
    marks->n = kept;
    map_free(&counts);
}

/* Optimizers of one class have one name. Their marks are of one iteration when little is launched between
 * them. Time cannot tell that, since a data loader may deliver its batches in bursts. */
static void keep_last_of_iteration(const struct search *s, mark_list *marks)
{
    enum { MUCH_FEWER = 4 };
    if (marks->n < 2)
        return;

    int_vec launches = launch_times(s), between = {0};
    for (size_t i = 1; i < marks->n; i++)
        vec_push(&between, count_between(&launches, marks->v[i - 1].end, marks->v[i].start));
    sort_ints(between.v, between.n);
    int64_t usual = between.v[(between.n - 1) * 3 / 4];

    size_t kept = 0;
    for (size_t i = 0; i < marks->n; i++)
        if (i + 1 == marks->n ||
            MUCH_FEWER * count_between(&launches, marks->v[i].end, marks->v[i + 1].start) >= usual)
            marks->v[kept++] = marks->v[i];
    marks->n = kept;

    vec_free(&between);
    vec_free(&launches);
}

static bool take_ends(struct search *s)
{
    mark_list marks = find_marks(s, FOR_OP | FOR_MARKS, ends_step);
    keep_last_optimizer(&marks);
    keep_last_of_iteration(s, &marks);

    /* With a single mark, a step would only leave out what follows it. */
    bool found = marks.n > 1;
    if (found) {
        int_vec cuts = {0};
        vec_push(&cuts, MIN(work_extent(s).start, marks.v[0].start));
        vec_each (mark, &marks)
            vec_push(&cuts, mark->end);
        add_steps(s, marks.v[0].lane, &cuts);
        vec_free(&cuts);
    }
    vec_free(&marks);
    return found;
}

static bool take_plainly_named(struct search *s, name_test *test)
{
    return s->plain_names && take_marks(s, 1 << KIND_ANNOTATION, test);
}

static bool find_marked(struct search *s)
{
    return take_engine_steps(s) || take_plainly_named(s, names_step_plainly) || take_ends(s) ||
           take_numbered(s) || take_plainly_named(s, is_bare_step);
}

static bool is_module(const struct search *s, struct str name)
{
    (void)s;
    return frame_is_module(name);
}

/* The layers of one model repeat too. One call of a module then holds several of the cuts. */
static bool is_within_model(const struct search *s, const int_vec *cuts)
{
    mark_list modules = find_marks(s, FOR_PYTHON, is_module);
    bool within = false;

    for (size_t i = 1; i + 1 < cuts->n && !within; i++) {
        size_t begun;
        FIRST_WHERE(begun, modules.n, modules.v[begun].start > cuts->v[i]);
        if (!begun || modules.v[begun - 1].end <= cuts->v[i])
            continue;

        const struct mark *module = &modules.v[begun - 1];
        within = module->start <= cuts->v[i - 1] || module->end > cuts->v[i + 1];
    }
    vec_free(&modules);
    return within;
}

static bool find_repeated(struct search *s)
{
    struct period period = timeline_find_period(s->t, s->host);
    bool found =
        period.cuts.n > 2 && !is_within_model(s, &period.cuts) && !follows_layers(s, period.cuts.n - 1);
    if (found) {
        add_steps(s, period.lane, &period.cuts);
        s->t->steps_by_own_start |= period.by_own_start;
    }
    vec_free(&period.cuts);
    return found;
}

/* Searches each process by itself, and returns whether any has steps. */
static bool search_processes(struct search *s, bool (*find)(struct search *s))
{
    /* Each costs passes over all events. A file with more processes is a whole system's trace. */
    enum { MAX_PROCESSES = 256 };
    MAP(bool) hosts = {0};
    for (size_t i = 0; i < s->t->lanes.n; i++)
        if (s->t->lanes.v[i].kinds)
            map_at(&hosts, KEY(s->t->lanes.v[i].host));

    bool found = false;
    for (size_t i = 0; i < hosts.n && i < MAX_PROCESSES; i++) {
        s->host = (uint32_t)map_ints(&hosts, &hosts.v[i])[0];
        found |= find(s);
    }
    map_free(&hosts);
    return found;
}

static const char *derive_steps(struct search *s, const char *path)
{
    if (s->run->step_name && search_processes(s, find_picked))
        return "option";
    warning(s->run->step_name != NULL, "%s: --step-name matches no span", path);

    if (search_processes(s, find_marked))
        return "framework";
    return search_processes(s, find_repeated) ? "period" : NULL;
}

static bool spans_name_steps(const struct timeline *t)
{
    for (uint32_t i = 0; i < t->details.items.n; i++)
        if (timeline_detail_at(t, i)->step != NONE)
            return true;
    return false;
}

/* A profiler's step may hold any number of a server's, so it becomes a plain annotation. */
static void set_profiler_steps_aside(struct search *s)
{
    struct timeline *t = s->t;
    vec_each (step, &t->step_spans) {
        int64_t number = timeline_step_number(t, step);
        if (number >= 0 && number <= INT32_MAX)
            nest_add(&s->profiler_steps, step->ts, step->dur, (uint32_t)number);
    }
    nest_build(&s->profiler_steps);

    t->step_spans.n = 0;
    each_event (event, t, READ_WRITE)
        if (event->form == FORM_SPAN && event->kind == KIND_STEP)
            event->kind = KIND_ANNOTATION;
}

void find_steps(const struct reading *run, struct timeline *t, const struct producer *producer,
                const char *path)
{
    struct search s = {.run = run, .t = t, .plain_names = producer->plain_step_names};
    t->steps_by_own_start = producer->steps_by_own_start;

    /* A training job may run an engine inside its steps, as in reinforcement learning. */
    if (t->step_spans.n && !t->shows_backward && !spans_name_steps(t) &&
        search_processes(&s, has_engine_steps))
        set_profiler_steps_aside(&s);

    if (t->step_spans.n || spans_name_steps(t)) {
        t->step_basis = "profiler";
        warning(run->step_name != NULL, "%s: --step-name is not used, since the profiler marked the steps",
                path);
    } else {
        t->step_basis = derive_steps(&s, path);
    }

    if (s.unparsed && !t->shows_backward)
        warning(1, "%s: cannot parse the annotation \"%.80s\", so the phase is unknown in %zu of the steps",
                path, timeline_text(t, s.first_unparsed).p, s.unparsed);

    timeline_assign_steps(t, s.until_next);
    vec_free(&s.profiler_steps);
}
