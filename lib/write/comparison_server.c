/* What a comparison of two runs of a server says in words. */
#include <math.h>

#include "write/comparison_records.h"
#include "write/terminal.h"

static const char *phase_word(enum phase phase)
{
    return phase == PHASE_NONE ? "unknown-phase" : phase_names[phase];
}

/* Such as "A decode step takes 3.3 ms, and took 3.0 ms (+10.0%)." */
static void describe_phase(struct buf *text, const struct phase_change *p)
{
    double before = p->like[RUN_BEFORE], after = p->like[RUN_AFTER], steps = (double)p->matched;
    bool is_noise = p->change == STEP_SAME && direction_of(before, after) != STEP_SAME;

    buf_printf(text, " %s %s step takes %s, and took %s (%+.1f%%%s).", p->phase == PHASE_NONE ? "An" : "A",
               phase_word(p->phase), human_time(after / steps).text, human_time(before / steps).text,
               (after - before) / before * 100, is_noise ? ", within the noise" : "");
}

char *server_headline(const struct comparison *c)
{
    static const char *const leads[] = {[STEP_SAME] = "No clear change against",
                                        [STEP_SLOWER] = "Slower than",
                                        [STEP_FASTER] = "Faster than"};

    if (!c->runs[RUN_BEFORE]->batches.n || !c->runs[RUN_AFTER]->batches.n)
        return xprintf("No verdict: only %s run gives the batches of a server's steps. If both are servers, "
                       "analyze the other's profiles again.",
                       c->runs[RUN_AFTER]->batches.n ? "this" : "the earlier");
    if (c->change == STEP_UNKNOWN)
        return xstrdup(
            "No verdict: the two runs share too few steps of the same phase and batch. Record both "
            "under the same load.");

    struct buf text = {0};
    buf_printf(&text, "%s the earlier run, at the same batches.", leads[c->change]);
    vec_each (p, &c->phases)
        if (p->change != STEP_UNKNOWN)
            describe_phase(&text, p);

    char *headline = str_copy(buf_str(&text));
    buf_free(&text);
    return headline;
}

/* Such as "12 prefill (mean batch 1400), 88 decode (mean batch 9)". */
static void describe_mix(struct buf *text, const struct comparison *c, enum run run)
{
    const char *separator = "";
    vec_each (p, &c->phases) {
        if (!p->steps[run])
            continue;

        buf_printf(text, "%s%zu %s", separator, p->steps[run], phase_word(p->phase));
        if (!isnan(p->batch[run]))
            buf_printf(text, " (mean batch %.0f)", p->batch[run]);
        separator = ", ";
    }
}

void note_mix(sentence_list *notes, const struct comparison *c)
{
    const struct digest *before = c->runs[RUN_BEFORE], *after = c->runs[RUN_AFTER];
    if (c->same_mix || !before->batches.n || !after->batches.n)
        return;

    struct buf mixes[RUN_COUNT] = {0};
    for (enum run run = 0; run < RUN_COUNT; run++)
        describe_mix(&mixes[run], c, run);
    vec_push(notes,
             xprintf("The mix of steps differs: %s before; %s in this run. The mean of all steps is %s, "
                     "and was %s. No kernel or line is named, since their times change with the mix.",
                     buf_str(&mixes[RUN_BEFORE]).p, buf_str(&mixes[RUN_AFTER]).p,
                     human_time(after->step).text, human_time(before->step).text));
    buf_free(&mixes[RUN_BEFORE]);
    buf_free(&mixes[RUN_AFTER]);

    vec_each (p, &c->phases)
        if (c->change != STEP_UNKNOWN && p->matched < p->steps[RUN_AFTER])
            vec_push(notes, xprintf("The earlier run has a like batch for %zu of the %zu %s steps%s.",
                                    p->matched, p->steps[RUN_AFTER], phase_word(p->phase),
                                    p->change == STEP_UNKNOWN ? ", too few for a verdict on them"
                                                              : "; the others are left out"));
}
