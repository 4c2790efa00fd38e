/* What the verdict says of communication that slows all ranks alike. */
#include "read/meaning.h"
#include "verdict/phrases.h"

static const char batching_advice[] =
    "Make fewer calls: put the tensors that are ready together into one buffer, and send that.";

static const char serving_advice[] = "Split the model over fewer devices and run more replicas, if it fits. "
                                     "Keep each group on the devices' own "
                                     "links, and turn on the engine's custom or fused all-reduce.";

static char *how_to_see_waiting(const struct inquiry *q, size_t index)
{
    const struct rank_origin *origin = &rank_at(q, index)->origin;
    const char *more_detail = how_to_see_peers(job_text(q->job, origin->format), origin->level);
    if (more_detail)
        return xprintf("%s%s", more_detail, has_all_ranks(q) ? "" : " Or record all ranks.");
    if (!has_all_ranks(q))
        return xstrdup("Record all ranks: these may be waiting for one that has no profile here.");
    if (q->graph->coarse && !q->matching->mismatches.collectives)
        return xstrdup(
            "Give a timeline of every rank: with only the sums of its steps, the waiting cannot be seen.");
    return xstrdup("Record timelines whose collectives name their groups (PyTorch 2.2 or later), so that "
                   "they can be matched across the ranks.");
}

/* As in "all_reduce in group 0, 3 calls a step of 25 MB each". */
static void add_comm_group(struct buf *text, const struct inquiry *q, const struct comm_group *row)
{
    if (row->kind.operation)
        buf_text(text, operation_names[row->kind.operation]);
    else
        add_name(text, job_text(q->job, row->op ? row->op : row->name));

    if (row->kind.group_name) {
        buf_text(text, " in group ");
        add_name(text, job_text(q->job, row->kind.group_name));
    }
    if (row->kind.group_size > 0)
        buf_printf(text, " of %" PRId64 " ranks", row->kind.group_size);

    double calls = round_to_places(row->calls, 1);
    buf_printf(text, ": %g call%s a step", calls, calls == 1 ? "" : "s");
    if (!isnan(row->bytes))
        buf_printf(text, ", of %s%s", human_size(row->bytes / row->calls).text, calls > 1 ? " each" : "");
    if (!isnan(row->bus_bandwidth))
        buf_printf(text, ", at a bus bandwidth of %.3g GB/s", row->bus_bandwidth);
    buf_char(text, '.');
}

/* Ends the summary with why the transfer is exposed, and returns the advice. */
static const char *add_reason(struct buf *text, const struct inquiry *q, const struct exposure *exposure)
{
    switch (exposure->reason) {
    case SMALL_CALLS:
        buf_text(text, " Their number takes the time, and not their bytes.");
        return q->is_server ? serving_advice : batching_advice;
    case SLOWER_THAN_GROUP:
        buf_printf(text, " Other calls of that group reach %.3g GB/s.", exposure->group_bandwidth);
        return "Find what slows these calls: other traffic or kernels beside them, or the algorithm that the "
               "library picks for this size.";
    case SLOW_LINKS:
        buf_text(text, " That is low for links between accelerators.");
        return "Test the links (nccl-tests, rccl-tests, hccl_test), and check in the library's log that it "
               "uses RDMA or the devices' own links, and not TCP sockets.";
    case LARGE_TRANSFER:
        break;
    }

    if (isnan(exposure->row.bus_bandwidth) && exposure->link_time > 0)
        buf_printf(text, " A link reaches %.3g GB/s.", exposure->link_bytes / exposure->link_time);
    if (q->is_server)
        return serving_advice;
    return "Overlap it with computing: start it earlier and wait for it later, or cut it into buckets. Or "
           "send "
           "less, as in a 16-bit type.";
}

void report_exposed_transfers(struct inquiry *q, const struct exposure *exposure, double lost)
{
    const struct comm_group *row = &exposure->row;
    struct finding *f = add_finding(q, "exposed_communication", NONE, lost);
    f->gain_is_bound = true;
    f->covers_all_lines = true;
    struct buf text = {0};

    buf_printf(&text, "Nothing overlaps much of the %s.",
               exposure->may_be_waiting ? "communication" : "transfer between the ranks");
    if (row->calls > 0) {
        buf_text(&text, " The largest part is ");
        add_comm_group(&text, q, row);
    }

    if (exposure->may_be_waiting) {
        buf_text(&text, " These profiles cannot tell how much of it is transfer, and how much is waiting for "
                        "other ranks.");
        f->advice = how_to_see_waiting(q, exposure->rank);
    } else {
        f->advice = xstrdup(add_reason(&text, q, exposure));
    }

    f->site = row->site;
    f->op = row->op;
    f->summary = take_text(&text);
    f->dig = dig_command(q, exposure->rank,
                         "trace-stats --kind comm --by group_name,operation,size --top 10 | trace-write");
    add_time(f, "exposed", typical_measures(q).of[EXPOSED]);
    add_time(f, "explained", fmax(typical_measures(q).of[EXPOSED] - exposure->transfer, 0));
    if (!exposure->may_be_waiting)
        add_time(f, "transfer", exposure->transfer);
    if (!exposure->may_be_waiting && !isnan(exposure->bandwidth))
        add_number(f, "bandwidth", exposure->bandwidth);
    if (row->calls > 0)
        add_number(f, "calls", row->calls);
    if (row->calls > 0 && !isnan(row->bus_bandwidth))
        add_number(f, "bus_bandwidth", row->bus_bandwidth);
}

void report_repeated_transfers(struct inquiry *q, const struct repetition *found, double lost)
{
    const struct comm_line *line = &found->line;
    struct finding *f = add_finding(q, "exposed_communication", NONE, lost);

    if (found->backward_passes > 0) {
        f->summary =
            xprintf("The gradients are reduced after each of %.0f backward passes, for one step of the "
                    "optimizer.",
                    found->backward_passes);
        f->advice = xstrdup("Reduce them only after the last pass: run the others under no_sync().");
        add_number(f, "backward_passes", found->backward_passes);
    } else {
        f->summary =
            xprintf("One line makes %.0f small %s calls a step, of %s on average. Their number takes the "
                    "time, and not their bytes.",
                    line->calls, line->operation ? operation_names[line->operation] : "communication",
                    human_size(line->bytes / line->calls).text);
        f->advice = xstrdup(batching_advice);
    }

    f->site = line->site;
    f->op = line->op;
    f->dig =
        dig_command(q, found->rank, "trace-stats --kind comm --by site,operation --top 10 | trace-write");
    add_time(f, "transfer", line->transfer);
    add_number(f, "calls", round(line->calls));
    add_number(f, "needed_calls", found->needed_calls);
}
