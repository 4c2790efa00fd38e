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
                         "%s%s runs at %.1f GB/s, and its like at %.1f GB/s.",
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

    f->summary = xprintf("Transfers in group %s %s take %.1f times as long as in like groups, so a link "
                         "between its ranks is slow.",
                         job_text(q->job, group->sum->group_name).p,
                         job_text(q->job, group->sum->group_ranks).p, group->time / group->usual);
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
    struct host_place place = {found->site.cause, found->site.site ? found->site.site : found->site.frame,
                               found->site.op};
    double share = fmin(percent_of_step(q, found->parts.of[found->idling]), 100);
    struct buf text = {0};

    if (q->on_host)
        buf_printf(&text, "%s spends %.0f%% of the step outside its operators, ",
                   q->verdict->ranks > 1 ? "The median rank" : "The job", share);
    else
        buf_printf(&text, "The %sdevice idles for %.0f%% of the step ",
                   q->verdict->ranks > 1 ? "median rank's " : "", share);
    add_idling(&text, q, found->idling, place, &found->typical);
    buf_char(&text, '.');
    if (q->verdict->ranks > 1 && lost > found->parts.of[found->idling] + smallest_cost(q))
        buf_text(&text, " It costs more than that, as the ranks also wait for each other's idling.");

    f->site = place.site;
    f->op = place.op;
    f->summary = take_text(&text);
    f->advice = advice_on_idling(q, found->rank, found->idling, place, true);
    f->dig = dig_into_idling(q, found->rank);

    add_time(f, "idle", found->typical.of[IDLE]);
    add_idle_evidence(f, &found->typical, &found->parts);
    if (place.site)
        add_time(f, "idle_at_site", (double)found->site.time / (double)rank_at(q, found->rank)->steps.n);
}

static char *how_to_see_waiting(const struct inquiry *q, size_t place)
{
    const struct rank_origin *origin = &rank_at(q, place)->origin;
    const char *more_detail = how_to_see_peers(job_text(q->job, origin->format), origin->level);
    if (more_detail)
        return xprintf("%s Or record all ranks.", more_detail);
    if ((int64_t)q->verdict->ranks < q->matching->world_size || q->verdict->ranks == 1 ||
        !q->matching->world_size)
        return xstrdup("Record all ranks: these may be waiting for one that has no profile here.");
    if (q->graph->coarse && !q->matching->mismatches.collectives)
        return xstrdup(
            "Give a timeline of every rank: with only the sums of its steps, the waiting cannot be seen.");
    return xstrdup("Record timelines whose collectives name their groups (PyTorch 2.2 or later), so that "
                   "they can be matched across the ranks.");
}

void report_exposed_transfers(struct inquiry *q, const struct exposure *exposure, double lost)
{
    struct finding *f = add_finding(q, "exposed_communication", NONE, lost);
    double share = percent_of_step(q, exposure->transfer);
    struct buf text = {0};

    if (exposure->may_be_waiting) {
        buf_printf(&text,
                   "%.0f%% of the step is communication that nothing overlaps. These profiles cannot tell "
                   "how much of it is transfer, and how much is waiting for other ranks.",
                   share);
        f->advice = how_to_see_waiting(q, exposure->rank);
    } else {
        buf_printf(&text, "%.0f%% of the step is transfer that nothing overlaps", share);
        if (!isnan(exposure->bandwidth))
            buf_printf(&text, "; the collectives move their data at %.3g GB/s", exposure->bandwidth);
        else if (exposure->link_time > 0)
            buf_printf(&text, "; a link reaches %.3g GB/s", exposure->link_bytes / exposure->link_time);
        buf_char(&text, '.');
        f->advice = xstrdup("Overlap it with computing, or send less or in larger buckets; hold the "
                            "bandwidth against a test of the links.");
    }

    f->summary = take_text(&text);
    f->dig = dig_command(q, exposure->rank, "trace-stats --kind comm --top 10 | trace-write");
    add_time(f, "exposed", typical_measures(q).of[EXPOSED]);
    add_time(f, "explained", fmax(typical_measures(q).of[EXPOSED] - exposure->transfer, 0));
    if (!exposure->may_be_waiting)
        add_time(f, "transfer", exposure->transfer);
    if (!exposure->may_be_waiting && !isnan(exposure->bandwidth))
        add_number(f, "bandwidth", exposure->bandwidth);
}

void report_bubble(struct inquiry *q, int64_t microbatches, double lost)
{
    struct finding *f = add_finding(q, "pipeline_bubble", NONE, lost);
    f->summary =
        xprintf("The %" PRId64
                " stages wait for each other for %.0f%% of the step, as the pipeline fills and drains.",
                q->matching->stage_count, percent_of_step(q, lost));
    add_number(f, "stages", (double)q->matching->stage_count);

    /* A bubble is as long as a few microbatches, so half their size halves it. */
    if (microbatches) {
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
