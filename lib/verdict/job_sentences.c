/* What the verdict says of links, and of the whole job. */
#include "verdict/phrases.h"

static const char link_advice[] =
    "Check that link's cable, port, switch and error counters, or place the job so that it is not used.";

void report_slow_link(struct inquiry *q, const struct slow_link *link, double lost)
{
    const struct link_sum *sum = link->sum;
    struct finding *f = add_finding(q, "slow_link", NONE, lost);
    f->src_rank = sum->src;
    f->dst_rank = sum->dst;

    f->summary = xprintf("The %s link from %s %" PRId64 " to %" PRId64
                         "%s%s runs at %.1f GB/s; comparable links reach %.1f GB/s.",
                         job_text(q->job, sum->transport).p, sum->group ? "member" : "rank", sum->src,
                         sum->dst, sum->group ? " of group " : "", job_text(q->job, sum->group).p,
                         link->bytes / link->time, link->bytes / link->usual);
    f->advice = xstrdup(link_advice);
    f->dig = dig_command(q, link->rank, "comm-matrix --total | trace-write");
    add_number(f, "bandwidth", link->bytes / link->time);
    add_number(f, "peers_bandwidth", link->bytes / link->usual);
    add_number(f, "transfers", (double)link->transfers);
}

void report_slow_group(struct inquiry *q, const struct slow_group *group, const int_vec *members, double lost)
{
    struct finding *f = add_finding(q, "slow_link", NONE, lost);
    if (members->n == 2) {
        f->src_rank = members->v[0];
        f->dst_rank = members->v[1];
    }

    f->summary =
        xprintf("Transfers in group %s %s take %.1f times as long as in comparable groups, so a link "
                "between its ranks is slow.",
                job_text(q->job, group->sum->group_name).p, job_text(q->job, group->sum->group_ranks).p,
                group->time / group->usual);
    f->advice = xstrdup(
        members->n == 2
            ? link_advice
            : "Whole collectives do not show which link; run a bandwidth test between pairs of these ranks.");
    f->dig = dig_command(q, group->rank, "comm-bw --total | trace-write");
    add_time(f, "transfer", group->time);
    add_time(f, "peers_transfer", group->usual);
}

void report_job_idling(struct inquiry *q, const struct job_idling *found, double lost)
{
    struct finding *f = add_finding(q, idling_causes[found->idling], NONE, lost);
    struct location location = found->worst.location;
    bool is_dispatch = found->idling == IDLING_FOR_HOST && !found->is_at_one_line;
    uint32_t thread = is_dispatch ? busy_thread(q, found->rank, &(id_vec){0}) : 0;
    struct buf text = {0};

    buf_printf(&text, "%s%s ", q->account->counted_ranks > 1 ? "A typical rank" : "The job",
               q->platform->idles);
    add_idling(&text, q, found->rank, found->idling, location, &found->typical);
    buf_char(&text, '.');
    if (thread)
        buf_text(&text, " Another thread runs Python all the while, and so holds the GIL.");
    if (q->account->counted_ranks > 1 && lost > found->parts.of[found->idling] + smallest_cost(q))
        buf_text(&text, " The ranks also wait for each other's idling.");

    f->site = thread ? thread : location.site;
    f->op = thread ? 0 : location.op;
    /* The Python around many small copies would go with them, but the replay keeps it. */
    f->gain_is_bound = found->idling != IDLING_FOR_COPIES || is_bound_by_bytes(&found->typical);
    f->summary = take_text(&text);
    f->dig = dig_into_idling(q, found->rank);
    if (thread)
        f->advice = xstrdup(thread_advice);
    else if (is_dispatch)
        f->advice = advice_on_dispatch(q, found->rank, location);
    else
        f->advice = advice_on_idling(q, found->rank, found->idling, location);

    add_time(f, "idle", found->typical.of[IDLE]);
    add_idle_evidence(f, &found->typical, &found->parts);
    if (location.site)
        add_time(f, "idle_at_site", found->worst.own);
}

void report_bubble(struct inquiry *q, int64_t microbatches, double lost)
{
    struct finding *f = add_finding(q, "pipeline_bubble", NONE, lost);
    f->gain_is_bound = true;
    f->summary =
        xprintf("The %" PRId64
                " stages wait for each other for %.0f%% of the step, as the pipeline fills and drains.",
                q->matching->stage_count, percent_of_step(q, lost));
    add_number(f, "stages", (double)q->matching->stage_count);

    /* A bubble is as long as a few microbatches, so half their size halves it. */
    if (q->is_server) {
        f->advice = xstrdup("Keep a batch in flight for each stage, or use fewer stages and more replicas.");
    } else if (microbatches) {
        f->advice = xprintf("Cut the batch into %" PRId64 " microbatches in place of %" PRId64
                            ", which would gain about %s a step; or interleave the stages.",
                            2 * microbatches, microbatches, time_text(q, lost / 2).text);
        add_number(f, "microbatches", (double)microbatches);
    } else {
        f->advice = xprintf("Cut the batch into twice as many microbatches, which would gain about %s a "
                            "step; or interleave the stages.",
                            time_text(q, lost / 2).text);
    }
    f->dig = dig_command(q, typical_rank(q, EXPOSED), "trace-stats --kind comm --by operation | trace-write");
}
