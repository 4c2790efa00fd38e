#include "read/find_steps.h"

#include <strings.h>

#include "base/message.h"
#include "base/sort.h"
#include "read/kineto/frame.h"
#include "read/kineto/names.h"
#include "timeline/period.h"
#include "timeline/steps.h"

struct search {
    const struct reading *run;
    struct timeline *t;
    struct step_options options;
    bool plain_names; /* see plain_step_names in finish.h */
    uint32_t host;    /* the process that is being searched */
    bool *on_device;  /* by lane: a profiler repeats the host's annotations there */
};

enum { NOT_ASKED, FITS, DOES_NOT_FIT };

typedef bool name_test(const struct search *s, struct str name);

static bool user_picks(const struct search *s, struct str name)
{
    struct buf plain = {0};
    json_unescape(&plain, name);
    struct str text = plain.n ? buf_str(&plain) : STR("");

    bool fits = pattern_cut(s->run->step_name, &text);
    buf_free(&plain);
    return fits;
}

static bool starts_step(const struct search *s, struct str name)
{
    (void)s;
    return name_rule_apply(kineto_step_marks, KIND_ANNOTATION, name) == MARKS_START;
}

static bool ends_step(const struct search *s, struct str name)
{
    (void)s;
    return name_rule_apply(kineto_step_marks, KIND_ANNOTATION, name) == MARKS_END;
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

static bool is_searched(const struct search *s, const struct event *event, unsigned kinds)
{
    return event->form == FORM_SPAN && (kinds >> event->kind & 1) &&
           s->t->lanes.v[event->lane].host == s->host &&
           (kind_on_device(event->kind) || !s->on_device[event->lane]);
}

/* The outermost spans of these kinds whose names pass, in time order. Each item is the place of one. */
static nest find_marks(const struct search *s, unsigned kinds, name_test *test)
{
    const struct timeline *t = s->t;
    uint8_t *answers = xcalloc(t->names.items.n, 1);
    nest marks = {0};

    for (uint32_t i = 0; i < t->events.n; i++) {
        const struct event *event = &t->events.v[i];
        if (!is_searched(s, event, kinds))
            continue;

        if (answers[event->name] == NOT_ASKED)
            answers[event->name] = test(s, timeline_text(t, event->name)) ? FITS : DOES_NOT_FIT;
        if (answers[event->name] == FITS)
            nest_add(&marks, event->ts, event->dur, i);
    }
    xfree(answers);

    size_t kept = 0;
    nest_build(&marks);
    vec_each (mark, &marks)
        if (!mark->outer)
            marks.v[kept++] = *mark;
    marks.n = kept;
    return marks;
}

static void add_steps(struct search *s, uint32_t lane, const int_vec *cuts)
{
    for (size_t i = 0; i + 1 < cuts->n; i++)
        timeline_add_step(s->t, lane, cuts->v[i], cuts->v[i + 1], s->run->first_step + (int64_t)i);
}

/* The marks themselves become the `step` spans. */
static bool take_marks(struct search *s, unsigned kinds, name_test *test)
{
    struct timeline *t = s->t;
    nest marks = find_marks(s, kinds, test);
    int64_t number = s->run->first_step;

    vec_each (mark, &marks) {
        struct event *step = &t->events.v[mark->item];
        struct detail detail = *detail_of(t, step);
        detail.step = number++;
        step->detail = timeline_detail(t, &detail);
        vec_push(&t->step_spans, mark->item);
        step->kind = KIND_STEP;
        event_set_role(step, ROLE_WORK);
    }

    bool found = marks.n > 0;
    s->options.until_next |= found;
    vec_free(&marks);
    return found;
}

/* Where the work of the process begins and ends. */
static struct nested work_extent(const struct search *s)
{
    struct nested extent = {.start = INT64_MAX, .end = NONE};
    vec_each (event, &s->t->events) {
        if (is_searched(s, event, FOR_COMPUTE | FOR_COMM | FOR_OP | FOR_RUNTIME | 1 << KIND_ANNOTATION)) {
            extent.start = LEAST(extent.start, event->ts);
            extent.end = MOST(extent.end, event->ts + event->dur);
        }
    }
    return extent;
}

/* A kernel stays what it is, and a step runs from each that the user picks to the next. */
static bool take_kernels(struct search *s)
{
    const struct timeline *t = s->t;
    nest marks = find_marks(s, FOR_COMPUTE | FOR_COMM | FOR_COPY | FOR_CONTROL, user_picks);
    if (!marks.n)
        return false;

    int_vec cuts = {0};
    vec_each (mark, &marks) {
        int64_t time = t->origins.v[t->events.v[mark->item].link].issue;
        if (time == NONE) {
            time = mark->start;
            s->options.by_own_start = true;
        }
        if (!cuts.n || time > *vec_last(&cuts))
            vec_push(&cuts, time);
    }
    int64_t end = MOST(work_extent(s).end, *vec_last(&cuts) + 1);
    vec_push(&cuts, end);

    add_steps(s, t->events.v[marks.v[0].item].lane, &cuts);
    vec_free(&cuts);
    vec_free(&marks);
    return true;
}

static bool find_picked(struct search *s)
{
    return take_marks(s, FOR_CALLS | FOR_PYTHON, user_picks) || take_kernels(s);
}

/* Several optimizers may step in one iteration. The one that steps last ends it. */
static void keep_last_optimizer(const struct timeline *t, nest *marks)
{
    /* Marks that follow each other this many times sooner than the iterations do are of one iteration. */
    enum { MUCH_SOONER = 4 };
    MAP(size_t) counts = {0};
    vec_each (mark, marks)
        ++*map_at(&counts, KEY(t->events.v[mark->item].name));

    /* One that stepped only now and then cannot mark the iterations. */
    size_t most = 0, kept = 0;
    uint32_t last_name = 0;
    vec_each (count, &counts)
        most = MOST(most, *count);
    vec_each (mark, marks)
        if (*map_at(&counts, KEY(t->events.v[mark->item].name)) + 1 >= most)
            last_name = t->events.v[mark->item].name;
    vec_each (mark, marks)
        if (t->events.v[mark->item].name == last_name)
            marks->v[kept++] = *mark;
    marks->n = kept;
    map_free(&counts);

    int_vec pauses = {0};
    for (size_t i = 1; i < marks->n; i++)
        vec_push(&pauses, marks->v[i].start - marks->v[i - 1].end);
    sort_ints(pauses.v, pauses.n);
    int64_t long_pause = pauses.n ? pauses.v[(pauses.n - 1) * 3 / 4] : 0;
    vec_free(&pauses);

    kept = 0;
    for (size_t i = 0; i < marks->n; i++)
        if (i + 1 == marks->n || marks->v[i + 1].start - marks->v[i].end >= long_pause / MUCH_SOONER)
            marks->v[kept++] = marks->v[i];
    marks->n = kept;
}

static bool take_ends(struct search *s)
{
    nest marks = find_marks(s, FOR_OP | FOR_MARKS, ends_step);
    keep_last_optimizer(s->t, &marks);

    /* With a single mark, a step would only leave out what follows it. */
    bool found = marks.n > 1;
    if (found) {
        int_vec cuts = {0};
        vec_push(&cuts, LEAST(work_extent(s).start, marks.v[0].start));
        vec_each (mark, &marks)
            vec_push(&cuts, mark->end);
        add_steps(s, s->t->events.v[marks.v[0].item].lane, &cuts);
        vec_free(&cuts);
    }
    vec_free(&marks);
    return found;
}

/* The steps from place `first` on take the numbers in their names, if those rise. */
static void number_by_names(struct timeline *t, size_t first)
{
    int_vec numbers = {0};
    for (size_t i = first; i < t->step_spans.n; i++) {
        struct str name = timeline_text(t, t->events.v[t->step_spans.v[i]].name);
        int64_t number = parse_int(str_of(after_step_word(name)));
        if (number < 0 || number > INT32_MAX || (numbers.n && number <= *vec_last(&numbers)))
            break;
        vec_push(&numbers, number);
    }

    for (size_t i = 0; first + numbers.n == t->step_spans.n && i < numbers.n; i++) {
        struct event *step = &t->events.v[t->step_spans.v[first + i]];
        struct detail detail = *detail_of(t, step);
        detail.step = numbers.v[i];
        step->detail = timeline_detail(t, &detail);
    }
    vec_free(&numbers);
}

static bool take_plainly_named(struct search *s, name_test *test)
{
    size_t first = s->t->step_spans.n;
    if (!s->plain_names || !take_marks(s, 1 << KIND_ANNOTATION, test))
        return false;

    number_by_names(s->t, first);
    return true;
}

static bool find_marked(struct search *s)
{
    return take_marks(s, FOR_OP | FOR_MARKS, starts_step) || take_plainly_named(s, names_step_plainly) ||
           take_ends(s) || take_plainly_named(s, is_bare_step);
}

static bool is_module(const struct search *s, struct str name)
{
    (void)s;
    return frame_is_module(name);
}

/* The layers of one model repeat too. One call of a module then holds several of the cuts. */
static bool is_within_model(const struct search *s, const int_vec *cuts)
{
    nest modules = find_marks(s, FOR_PYTHON, is_module);
    bool within = false;

    for (size_t i = 1; i + 1 < cuts->n && !within; i++) {
        const struct nested *module = nest_holder(&modules, cuts->v[i]);
        within = module && (module->start <= cuts->v[i - 1] || module->end > cuts->v[i + 1]);
    }
    vec_free(&modules);
    return within;
}

static bool find_repeated(struct search *s)
{
    struct period period = timeline_find_period(s->t, s->host);
    bool found = period.cuts.n > 2 && !is_within_model(s, &period.cuts);
    if (found) {
        add_steps(s, period.lane, &period.cuts);
        s->options.by_own_start |= period.by_own_start;
    }
    vec_free(&period.cuts);
    return found;
}

/* Searches each process by itself, and returns whether any has steps. */
static bool search_processes(struct search *s, bool (*find)(struct search *s))
{
    /* Each costs passes over all events. A file with more processes is a whole system's trace. */
    enum { MOST_PROCESSES = 256 };
    MAP(bool) hosts = {0};
    for (size_t i = 0; i < s->t->lanes.n; i++)
        if (s->t->lanes.v[i].has_spans)
            map_at(&hosts, KEY(s->t->lanes.v[i].host));

    bool found = false;
    for (size_t i = 0; i < hosts.n && i < MOST_PROCESSES; i++) {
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

void find_steps(const struct reading *run, struct timeline *t, const struct producer *producer,
                const char *path)
{
    struct search s = {.run = run,
                       .t = t,
                       .options.by_own_start = producer->steps_by_own_start,
                       .plain_names = producer->plain_step_names,
                       .on_device = xcalloc(t->lanes.n, sizeof *s.on_device)};

    timeline_each (work, t, &t->work)
        s.on_device[work->lane] = !t->lanes.v[work->lane].on_host;

    if (t->step_spans.n || t->names_steps) {
        t->step_basis = "profiler";
        warning(run->step_name != NULL, "%s: --step-name is not used, since the profiler marked the steps",
                path);
    } else {
        t->step_basis = derive_steps(&s, path);
    }

    timeline_assign_steps(t, s.options);
    xfree(s.on_device);
}
