/* All that a comparison says in words. */
#include <math.h>

#include "ranking/ranking.h"
#include "write/comparison_records.h"
#include "write/terminal.h"

/* A part of the rest is worth a sentence from this share of the change. */
#define NOTED_SHARE 0.25
/* The mean and the median tell different stories when their changes are this share of a step apart. */
#define STALL_SHARE 0.03
/* Where the change is `same`, a difference of the means from this size wants an explanation. */
#define VISIBLE_SHARE 0.01

enum { MAX_ACTIVITIES = 3, NAME_WIDTH = 60 };

static const char *const run_words[RUN_COUNT] = {"the earlier run", "this run"};

static double share_of(const int64_t time[RUN_COUNT])
{
    return (double)delta_of(time) / (double)MAX(time[RUN_BEFORE], 1);
}

/* Such as "12 gemm kernels of aten::mm". */
static void describe_kernels(struct buf *text, const struct difference *d, struct str op)
{
    buf_printf(text, "%zu %s", d->names, d->is_remainder ? "more " : "");
    if (d->work_class == CLASS_OTHER)
        buf_text(text, "unclassified ");
    else if (d->work_class != CLASS_NONE)
        buf_printf(text, "%s ", class_names[d->work_class]);

    if (d->cost == COST_COPY)
        buf_text(text, "kinds of copy");
    else if (d->are_operators)
        buf_text(text, "operators");
    else
        buf_text(text, d->cost == COST_COMM ? "communication kernels" : "kernels");
    if (op.n)
        buf_printf(text, " of %.*s", STR_ARG(op));
    buf_text(text, ", together");
}

void describe_difference(struct buf *text, const struct difference *d, const struct intern *names)
{
    static const char *const pauses[] = {[PAUSE_NONE] = "the host, in no operator or frame",
                                         [PAUSE_LATENCY] = "launch latency and gaps between kernels",
                                         [PAUSE_ABSENT] = "a rank with no profile, on its way",
                                         [PAUSE_UNEXPLAINED] = "idle, unexplained"};
    struct str name = name_text(names, d->name), op = name_text(names, d->op);
    struct str site = name_text(names, d->site);
    bool on_host = d->cost == COST_HOST || d->name == d->op;

    if (d->names > 1 && d->cost != COST_HOST)
        describe_kernels(text, d, op);
    else if (on_host && op.n && !site.n && d->sites > 1)
        buf_printf(text, "%.*s at %zu %slines", STR_ARG(op), d->sites, d->is_remainder ? "more " : "");
    else if (on_host && op.n && site.n)
        buf_printf(text, "%.*s at %.*s", STR_ARG(op), STR_ARG(site));
    else if (name.n)
        buf_add(text, name);
    else if (op.n || site.n)
        buf_add(text, op.n ? op : site);
    else
        buf_text(text, pauses[d->pause]);
}

char *comparison_headline(const struct comparison *c)
{
    struct human before = human_time((double)c->step[RUN_BEFORE]);
    struct human after = human_time((double)c->step[RUN_AFTER]);
    double share = share_of(c->step);

    if (c->change == STEP_UNKNOWN || (c->phases.n && c->comparable))
        return server_headline(c);
    if (!c->comparable)
        return xprintf(
            "The two runs share next to no work, so they are not the same job, and no difference is "
            "named. A step takes %s, and took %s in the earlier run.",
            after.text, before.text);
    if (c->change == STEP_SAME && fabs(share) >= STALL_SHARE && fabs(share_of(c->median)) < VISIBLE_SHARE)
        return xprintf("Most steps are as long as in the earlier run, but a few are not: the mean step takes "
                       "%s, and took %s (%+.1f%%).",
                       after.text, before.text, share * 100);
    if (c->change == STEP_SAME && fabs(share) >= VISIBLE_SHARE)
        return xprintf("Not clearly %s than the earlier run, given the noise of the steps: a step takes %s, "
                       "and took %s (%+.1f%%).",
                       share > 0 ? "slower" : "faster", after.text, before.text, share * 100);
    if (c->change == STEP_SAME)
        return xprintf("No change against the earlier run: a step takes %s, and took %s (%+.1f%%).",
                       after.text, before.text, share * 100);

    const char *word = c->change == STEP_SLOWER ? "Slower" : "Faster";
    return xprintf("%s than the earlier run: a step takes %s in place of %s (%+.1f%%).", word, after.text,
                   before.text, share * 100);
}

static void note_counts(sentence_list *notes, const char *what, int64_t before, int64_t after)
{
    if (before != after && before != NONE && after != NONE)
        vec_push(notes, xprintf("The number of %s differs: %lld before, %lld in this run.", what,
                                (long long)before, (long long)after));
}

static void note_setting(sentence_list *notes, const struct digest *before, const struct digest *after)
{
    static const char *const subjects[FACT_COUNT] = {"The device differs", "The versions differ",
                                                     "The profiles' format differs",
                                                     "The sizes of the groups differ"};
    bool all_profiled =
        before->world_size == (int64_t)before->ranks.n && after->world_size == (int64_t)after->ranks.n;

    note_counts(notes, "ranks", before->world_size, after->world_size);
    if (!all_profiled)
        note_counts(notes, "ranks with a profile", (int64_t)before->ranks.n, (int64_t)after->ranks.n);
    note_counts(notes, "steps", (int64_t)before->steps.n, (int64_t)after->steps.n);
    if (all_profiled && before->work[BASIS_PATH].n && after->work[BASIS_PATH].n)
        note_counts(notes, "pipeline stages", MAX(before->stages, 1), MAX(after->stages, 1));

    for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
        uint32_t old = before->facts[fact], new = after->facts[fact];
        if (old && new &&old != new)
            vec_push(notes, xprintf("%s: %s before, %s in this run.", subjects[fact],
                                    name_text(after->names, old).p, name_text(after->names, new).p));
    }
}

static bool names_communication(const struct comparison *c)
{
    vec_each (d, &c->differences)
        if (d->cost == COST_COMM)
            return true;
    return false;
}

static void note_limits(sentence_list *notes, const struct comparison *c, enum run run)
{
    const struct digest *own = c->runs[run], *other = c->runs[other_run(run)];
    const char *which = run_words[run];

    if (own->incomplete)
        vec_push(notes, xprintf("Not all profiles of %s could be read whole.", which));
    if (!own->has_steps)
        vec_push(notes, xprintf("No steps were found in %s, so all of its profile counts as one.", which));

    if (!own->sees_host && other->sees_host)
        vec_push(notes,
                 xprintf("The profiles of %s do not show the host, so its time is in the rest.", which));
    else if (!c->has_sites[run] && c->has_sites[other_run(run)])
        vec_push(notes,
                 xprintf("The profiles of %s have no Python stacks, so lines are not compared. Recording "
                         "stacks slows the host by itself.",
                         which));
}

static void note_basis(sentence_list *notes, const struct comparison *c)
{
    const struct digest *before = c->runs[RUN_BEFORE], *after = c->runs[RUN_AFTER];

    if (c->basis == BASIS_SUMS)
        vec_push(
            notes,
            xprintf("The summaries of %s hold no critical path, as those of release 0.1.0 and of step marks "
                    "do not. So the slowest rank's kernels, idle time and transfers are compared; for more, "
                    "compare the profiles.",
                    run_words[before->work[BASIS_PATH].n ? RUN_AFTER : RUN_BEFORE]));

    if (MIN(before->steps.n, after->steps.n) < ENOUGH_VALUES)
        vec_push(notes, xprintf("Fewer than %d steps say little about the noise; profile more to be sure.",
                                ENOUGH_VALUES));

    if (names_communication(c) && (before->hides_waiting || after->hides_waiting) && c->basis == BASIS_PATH)
        vec_push(notes,
                 xstrdup("Not all ranks that communicate have a profile that could be matched, so the time "
                         "of communication may hold waiting for them."));
}

static void note_rest(sentence_list *notes, const struct comparison *c)
{
    static const char *const parts[COST_COUNT] = {"computing", "communication", "copies", "the host's time",
                                                  "idle time"};
    double change = (double)delta_of(c->step);

    if (fabs(change - (double)delta_of(c->median)) >= STALL_SHARE * (double)c->step[RUN_BEFORE])
        vec_push(notes, xprintf("Some steps are far from the others: the median step takes %s, and took %s.",
                                human_time((double)c->median[RUN_AFTER]).text,
                                human_time((double)c->median[RUN_BEFORE]).text));
    if (c->change == STEP_SAME)
        return;

    for (enum cost cost = 0; cost < COST_IDLE; cost++)
        if (c->scattered[cost] / change >= NOTED_SHARE && (double)delta_of(c->rest) / change >= NOTED_SHARE)
            vec_push(notes, xprintf("In the rest, small or noisy differences in %s add up to %s.",
                                    parts[cost], human_time(fabs(c->scattered[cost])).text));

    if (-(double)delta_of(c->rest) / change >= NOTED_SHARE && c->differences.n)
        vec_push(notes,
                 xstrdup("The named differences are larger than the change of the step. A part of them "
                         "may be hidden, as the host's time is while the device is still busy."));
}

static void note_stall(sentence_list *notes, const struct comparison *c, enum run run)
{
    const struct difference *stall = &c->stalls[run];
    double mean = fabs((double)delta_of(stall->time));
    if (mean < STALL_SHARE * (double)c->step[RUN_BEFORE])
        return;

    struct buf what = {0}, shown = {0};
    describe_difference(&what, stall, c->runs[run]->names);
    text_add(&shown, buf_str(&what), NAME_WIDTH);
    vec_push(notes, xprintf("A single step of %s loses about %s in %s. That is in the rest.", run_words[run],
                            human_time(mean * (double)c->runs[run]->steps.n).text, buf_str(&shown).p));
    buf_free(&what);
    buf_free(&shown);
}

static void note_blocking_calls(sentence_list *notes, const struct comparison *c)
{
    double before = c->runs[RUN_BEFORE]->blocking_calls, after = c->runs[RUN_AFTER]->blocking_calls;
    bool alike = c->basis == BASIS_PATH && c->runs[RUN_BEFORE]->sees_host && c->runs[RUN_AFTER]->sees_host &&
                 c->runs[RUN_BEFORE]->facts[FACT_FORMAT] == c->runs[RUN_AFTER]->facts[FACT_FORMAT];

    if (alike && fabs(after - before) >= fmax(1, NOTED_SHARE * before))
        vec_push(notes,
                 xprintf("Calls in which a rank's host waits for its device: %.3g a step before, %.3g in "
                         "this run.",
                         before, after));
}

static void note_activities(sentence_list *notes, const struct comparison *c, enum run run)
{
    bool is_fast = (run == RUN_AFTER) == (c->change == STEP_FASTER);
    enum side other = is_fast ? SIDE_SLOW : SIDE_FAST;
    struct buf text = {0};
    size_t count = 0;

    vec_each (node, &c->follows.nodes) {
        if (node->count[other] || ++count > MAX_ACTIVITIES)
            continue;
        buf_text(&text, count > 1 ? "; " : "");
        struct str name = name_text(c->runs[run]->names, node->from);
        if (str_find(name, "/"))
            text_add_path(&text, name, NAME_WIDTH);
        else
            text_add_name(&text, name, NAME_WIDTH);
    }

    if (count)
        vec_push(notes, xprintf("Only %s has: %s%s.", run_words[run], buf_str(&text).p,
                                count > MAX_ACTIVITIES ? "; and more" : ""));
    buf_free(&text);
}

sentence_list comparison_notes(const struct comparison *c)
{
    sentence_list notes = {0};
    note_setting(&notes, c->runs[RUN_BEFORE], c->runs[RUN_AFTER]);
    note_mix(&notes, c);
    if (!c->comparable || !c->same_mix)
        return notes;

    if (leaves_out_ranks(c))
        vec_push(&notes, xstrdup("Ranks that a run lacks, or has cut short, are not compared. Neither are "
                                 "communication and idle time, which may hold waiting for them."));
    note_basis(&notes, c);
    note_rest(&notes, c);
    note_blocking_calls(&notes, c);
    for (enum run run = 0; run < RUN_COUNT; run++) {
        note_stall(&notes, c, run);
        note_limits(&notes, c, run);
    }

    note_activities(&notes, c, RUN_AFTER);
    note_activities(&notes, c, RUN_BEFORE);
    return notes;
}
