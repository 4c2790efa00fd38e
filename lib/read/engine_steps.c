#include "read/engine_steps.h"

#include "base/sort.h"
#include "read/engines.h"
#include "read/name_rule.h"
#include "timeline/steps.h"

/* An annotation with its meaning. Once they are joined, a step, whose mark is stretched over all of them. */
struct pass {
    struct mark mark;
    struct engine_annotation says;
    size_t inner; /* the annotations inside it */
};

typedef VEC(struct pass) pass_list;

SORT_DEFINE(sort_passes, struct pass,
            a->mark.start != b->mark.start ? a->mark.start < b->mark.start : a->mark.end > b->mark.end)

static bool is_annotation(const struct search *s, struct str name)
{
    (void)s;
    return engine_annotation_of(name).pass != PASS_NONE;
}

static bool describes_batch(const struct search *s, struct str name)
{
    (void)s;
    return engine_annotation_of(name).batch.requests > 0;
}

/* The inner one is nearer to the model, so it knows the phase. The outer one may know more of the sizes. */
static void add_inner(struct pass *outer, const struct engine_annotation *inner)
{
    struct step_batch *batch = &outer->says.batch;
    outer->says.pass = outer->inner++ ? PASS_WHOLE : inner->pass;

    bool is_draft = inner->pass == PASS_DRAFT || inner->pass == PASS_DRAFT_EXTEND;
    if (inner->batch.phase && !(is_draft && batch->phase))
        batch->phase = inner->batch.phase;
    if (!batch->requests)
        batch->requests = inner->batch.requests;
    if (!batch->tokens)
        batch->tokens = inner->batch.tokens;
}

/* Rounded times can make an annotation overlap the next one a little, so its middle decides. */
static bool is_inside(const struct mark *mark, const struct mark *earlier)
{
    return mark->start + (mark->end - mark->start) / 2 < earlier->end;
}

/* The outermost annotations, in order. One that cannot be parsed gives way to those inside it that can. */
static pass_list find_passes(const struct search *s)
{
    mark_list marks = gather_marks(s, FOR_OP | FOR_MARKS, is_annotation);
    pass_list passes = {0};
    vec_each (mark, &marks)
        vec_push(&passes, (struct pass){*mark, engine_annotation_of(timeline_text(s->t, mark->name))});
    vec_free(&marks);
    sort_passes(passes.v, passes.n);

    size_t kept = 0;
    vec_each (pass, &passes) {
        struct pass *outer = kept ? &passes.v[kept - 1] : NULL;
        if (!outer || !is_inside(&pass->mark, &outer->mark))
            passes.v[kept++] = *pass;
        else if (pass->says.pass != PASS_UNPARSED && outer->says.pass == PASS_UNPARSED)
            *outer = *pass;
        else if (pass->says.pass != PASS_UNPARSED)
            add_inner(outer, &pass->says);
    }
    passes.n = kept;
    return passes;
}

/* Older versions of SGLang name a draft as they do a decode. */
static bool drafts_for(const struct pass *pass, const struct pass *verify)
{
    const struct engine_annotation *says = &pass->says;
    bool may_draft =
        says->pass == PASS_DRAFT || (says->pass == PASS_WHOLE && says->batch.phase == PHASE_DECODE);
    return may_draft && says->batch.requests == verify->says.batch.requests;
}

/* They name the draft model's prefill as they do the target's, too. That shows where a process speculates,
 * and has every prefill twice in a row. */
static void find_draft_prefills(pass_list *passes)
{
    bool speculates = false;
    for (size_t i = 0; i < passes->n; i++) {
        const struct pass *pass = &passes->v[i];
        speculates |= pass->says.pass == PASS_VERIFY;
        if (pass->says.batch.phase == PHASE_PREFILL &&
            (++i == passes->n || pass[1].mark.name != pass->mark.name))
            return;
    }

    for (size_t i = 0; speculates && i < passes->n; i++)
        if (passes->v[i].says.batch.phase == PHASE_PREFILL)
            passes->v[++i].says.pass = PASS_DRAFT_EXTEND;
}

/* The index of the first pass of the step whose target model runs in passes[target]. */
static size_t first_of_step(const pass_list *passes, size_t target)
{
    /* A longer run is no speculation. */
    enum { MAX_DRAFTS = 16 };
    if (passes->v[target].says.pass != PASS_VERIFY)
        return target;

    size_t first = target;
    while (first && drafts_for(&passes->v[first - 1], &passes->v[target]))
        first--;
    return target - first > MAX_DRAFTS ? target : first;
}

/* A step has one pass of the target model. The drafts that lead up to a verification are part of its step,
 * and any other pass of the draft model is part of the step before. */
static pass_list join_passes(const pass_list *passes)
{
    pass_list steps = {0};

    /* Backwards, so that a verification comes before its drafts. */
    int64_t end = NONE;
    for (size_t i = passes->n; i-- > 0;) {
        struct pass step = passes->v[i];
        end = MAX(end, step.mark.end);
        if (step.says.pass == PASS_DRAFT || step.says.pass == PASS_DRAFT_EXTEND)
            continue;

        i = first_of_step(passes, i);
        step.mark = passes->v[i].mark;
        step.mark.end = end;
        vec_push(&steps, step);
        end = NONE;
    }
    sort_passes(steps.v, steps.n);
    return steps;
}

static int_vec issue_times(const struct search *s)
{
    int_vec times = {0};
    each_event (event, s->t, READ_ONLY)
        if (is_searched(s, event, DEVICE_KINDS) && (event->flags & EVENT_LINKED))
            vec_push(&times, s->t->origins.v[event->link].issue);
    sort_ints(times.v, times.n);
    return times;
}

/* What is launched between two annotations samples the tokens of the first, or prepares the second. Before a
 * prefill the server may have waited for a request, so what follows the longest pause prepares. */
static int64_t preparation_start(const int_vec *issues, int64_t previous_end, int64_t start)
{
    /* A host that samples launches its kernels closer together than this. */
    enum { MIN_PAUSE = 1000000 };
    int64_t longest = MIN_PAUSE, previous = previous_end, found = start;

    size_t i;
    FIRST_WHERE(i, issues->n, issues->v[i] >= previous_end);
    for (; i < issues->n && issues->v[i] < start; i++) {
        if (issues->v[i] - previous > longest) {
            longest = issues->v[i] - previous;
            found = issues->v[i];
        }
        previous = issues->v[i];
    }
    return start - previous > longest ? start : found;
}

static void add_preparations(const struct search *s, pass_list *steps)
{
    int_vec issues = issue_times(s);
    for (size_t i = 1; i < steps->n; i++) {
        struct pass *step = &steps->v[i];
        if (step->says.batch.phase == PHASE_PREFILL)
            step->mark.start = preparation_start(&issues, step[-1].mark.end, step->mark.start);
    }
    vec_free(&issues);
}

/* Gives each step a number: the engine's, or else the profiler's, if those rise; or else its index. */
static void number_steps(const struct search *s, pass_list *steps)
{
    bool rises = true;
    int64_t previous = -1;

    vec_each (step, steps) {
        const struct nested *holder = nest_holder(&s->profiler_steps, step->mark.start);
        if (step->says.iteration == NONE && holder)
            step->says.iteration = holder->item;
        rises &= step->says.iteration > previous;
        previous = step->says.iteration;
    }

    for (size_t i = 0; i < steps->n && !rises; i++)
        steps->v[i].says.iteration = s->run->first_step + (int64_t)i;
}

bool has_engine_steps(struct search *s)
{
    mark_list marks = gather_marks(s, FOR_OP | FOR_MARKS, describes_batch);
    bool found = marks.n > 0;
    vec_free(&marks);
    return found;
}

bool take_engine_steps(struct search *s)
{
    pass_list passes = find_passes(s);
    find_draft_prefills(&passes);
    pass_list steps = join_passes(&passes);
    vec_free(&passes);
    if (!steps.n)
        return false;

    number_steps(s, &steps);
    add_preparations(s, &steps);
    vec_each (step, &steps) {
        timeline_make_served_step(s->t, step->mark.index, step->says.iteration, step->says.batch,
                                  step->mark.start, step->mark.end);
        if (step->says.pass == PASS_UNPARSED && !s->unparsed++)
            s->first_unparsed = step->mark.name;
    }

    s->until_next = true;
    vec_free(&steps);
    return true;
}
