/* What the verdict says only of an inference server. */
#include <ctype.h>

#include "verdict/phrases.h"

static const char *step_name(enum phase phase)
{
    switch (phase) {
    case PHASE_PREFILL:
        return "prefill";
    case PHASE_DECODE:
        return "decode";
    case PHASE_MIXED:
        return "mixed step";
    default:
        return "step";
    }
}

void say_phase(struct finding *f, enum phase phase)
{
    if (phase == PHASE_NONE)
        return;

    char *seen = f->summary;
    f->summary = xprintf("In %ss, %c%s", step_name(phase), tolower((unsigned char)seen[0]), seen + 1);
    f->phase = phase;
    xfree(seen);
}

void say_costs_by_phase(const struct inquiry *q, struct finding *f)
{
    static const struct {
        enum phase phase;
        const char *evidence;
    } phases[] = {
        {PHASE_DECODE, "lost_in_decode"}, {PHASE_MIXED, "lost_in_mixed"}, {PHASE_PREFILL, "lost_in_prefill"}};
    struct buf text = {0};
    size_t said = 0;
    buf_text(&text, f->summary);

    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        const struct phase_sum *sum = &q->phases[phases[i].phase];
        double cost = f->costs.in[phases[i].phase], share = cost * (double)sum->steps / fmax(sum->time, 1);
        if (share < MIN_SHARE_TO_MENTION)
            continue;

        add_time(f, phases[i].evidence, cost);
        if (sum->steps < q->whole->counted_steps)
            buf_printf(&text, "%s %s of %s %s (%.0f%%)", said++ ? ", and" : " That costs",
                       time_text(q, cost).text, sum->steps == 1 ? "the only" : "a mean",
                       step_name(phases[i].phase), 100 * share);
    }

    buf_text(&text, said ? "." : "");
    xfree(f->summary);
    f->summary = take_text(&text);
}

void report_missed_graphs(struct inquiry *q, const struct missed_graphs *missed)
{
    const struct rank_step *example = missed->example;
    enum phase phase = missed->in_one_phase ? example->phase : PHASE_NONE;
    size_t all = phase ? q->phases[phase].steps : q->whole->counted_steps;
    double steps = (double)missed->steps;

    int64_t rank = missed->on_one_rank ? rank_at(q, missed->rank)->rank : NONE;
    struct finding *f = add_finding(q, "missed_graph", rank, missed->cost / (double)q->whole->counted_steps);
    f->phase = phase;
    f->costs = missed->costs;

    struct buf text = {0};
    buf_printf(&text, "%zu of %zu %ss ran without a graph", missed->steps, all, step_name(phase));
    if (missed->on_one_rank)
        buf_printf(&text, " on rank %" PRId64, rank);
    buf_printf(&text, ", and took %s longer%s than the %s of like steps that had one. %s step %" PRId64,
               time_text(q, missed->cost / steps).text, missed->steps > 1 ? " each" : "",
               time_text(q, missed->usual / steps).text, missed->steps > 1 ? "The first is" : "It is",
               example->number);
    if (example->requests)
        buf_printf(&text, ", with %" PRId64 " request%s", example->requests,
                   plural((size_t)example->requests));
    buf_char(&text, '.');

    f->summary = take_text(&text);
    f->advice =
        xstrdup("Capture graphs for these batch sizes too, or limit the batch to the largest captured "
                "size. If they are captured, look for what makes these requests run eagerly.");
    f->dig = dig_command(q, missed->rank,
                         "trace-summarize | trace-write --type rank_step --fields "
                         "step,phase,requests,tokens,wall,graph_time");
    add_time(f, "lost_in_slow_step", missed->cost / steps);
    add_number(f, "slow_steps", steps);
    add_number(f, "steps", (double)all);
}
