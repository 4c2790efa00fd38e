#include "write/hang_records.h"

#include "record/put.h"

static int64_t known(int64_t value)
{
    return value < 0 ? NONE : value;
}

static void put_ranks(struct buf *out, const char *key, const int_vec *ranks)
{
    struct buf list = {0};
    buf_ranges(&list, ranks->v, ranks->n);
    put_text(out, key, ranks->n ? buf_str(&list).p : NULL);
    buf_free(&list);
}

static void put_hang(struct buf *out, const struct hang_finding *f, const struct intern *names)
{
    put_type(out, "finding");
    put_text(out, "cause", "hang");
    put_int(out, "rank", known(f->rank));
    put_text(out, "how", hang_how_name(f->how));
    put_name(out, "site", names, f->site);
    put_text(out, "summary", f->text);
    put_text(out, "advice", f->advice);

    put_ranks(out, "waiting_ranks", &f->waiting);
    put_name(out, "operation", names, f->waited_in.op);
    put_name(out, "group_name", names, f->waited_in.group);
    put_name(out, "waiting_site", names, f->waited_in.site);
    put_int(out, "waited", known(f->waited));
    put_end(out);
}

static void put_late_rank(struct buf *out, const struct late_rank *late, const struct intern *names)
{
    char *summary = xprintf(
        "Rank %lld comes last to %.*s in group %.*s again and again, and not because it waited elsewhere. "
        "%s %s, at the median of %lld calls.%s",
        (long long)late->rank, STR_ARG(name_text(names, late->operation)),
        STR_ARG(name_text(names, late->group)), late->is_bound ? "Its host is late by" : "Its peers wait",
        human_time(late->wait).text, (long long)late->calls,
        late->is_bound ? " That is an upper bound of the cost: work that is queued on the device may hide "
                         "some or all of it."
                       : "");

    put_type(out, "finding");
    put_text(out, "cause", "late_arrival");
    put_int(out, "rank", late->rank);
    put_int(out, "lost", round_to_int(late->lost));
    put_ratio(out, "share", late->lost, late->step);
    put_name(out, "site", names, late->site);
    put_text(out, "summary", summary);
    put_text(out, "advice",
             "Profile this rank and one of its peers for a few steps, to see what it does before that call.");

    size_t evidence = put_open(out, "evidence");
    put_int(out, "wait", round_to_int(late->wait));
    put_int(out, "wall", round_to_int(late->step));
    put_close(out, evidence);
    put_end(out);
    xfree(summary);
}

static void put_note(struct buf *out, const char *cause, const char *summary)
{
    put_type(out, "note");
    put_text(out, "cause", cause);
    put_text(out, "summary", summary);
    put_end(out);
}

static void put_lateness(struct buf *out, const struct lateness_verdict *late, const struct intern *names)
{
    vec_each (rank, &late->ranks)
        put_late_rank(out, rank, names);

    if (!late->compared)
        put_note(out, "few_calls", "The dumps hold too few finished calls to show whether a rank lags.");
    else if (late->by_host)
        put_note(out, "host_times",
                 "Lateness is judged by each host's time between its calls. That cannot show a slow device "
                 "behind calls that return at once, as NCCL's do (set TORCH_NCCL_ENABLE_TIMING=1 for that), "
                 "nor a late rank in a step of only one call.");
}

static void put_wait(struct buf *out, const struct hang_wait *wait, const struct intern *names)
{
    put_begin(out, "hang_wait", wait->rank);
    put_int(out, "waits_for", known(wait->waits_for));
    put_name(out, "operation", names, wait->call.op);
    put_name(out, "group_name", names, wait->call.group);
    put_name(out, "group_desc", names, wait->call.description);
    put_int(out, "seq", known(wait->call.seq));
    put_int(out, "waited", known(wait->waited));
    put_name(out, "site", names, wait->call.site);
    put_bool(out, "named", wait->is_culprit);
    put_end(out);
}

static void put_summary(struct buf *out, const struct hang_verdict *verdict, bool has_straggler)
{
    const char *state = "No hang: no rank is stuck in a call.";
    if (verdict->findings.n)
        state = "The job hangs.";
    else if (has_straggler)
        state = "The job does not hang, but it lags.";
    else if (verdict->dumps < verdict->ranks)
        state = "No hang in the dumps that are here, but some are missing.";

    char *headline = xprintf("%s Dumps of %lld of %lld ranks were judged.", state, (long long)verdict->dumps,
                             (long long)verdict->ranks);
    put_type(out, "hang_summary");
    put_int(out, "ranks", verdict->dumps);
    put_int(out, "world_size", verdict->ranks);
    put_ranks(out, "missing_ranks", &verdict->missing);
    put_bool(out, "hangs", verdict->findings.n > 0);
    put_text(out, "headline", headline);
    put_end(out);
    xfree(headline);
}

void hang_verdict_write(const struct hang_verdict *verdict, const struct lateness_verdict *late,
                        const struct intern *names, struct buf *out)
{
    vec_each (finding, &verdict->findings)
        put_hang(out, finding, names);
    if (late)
        put_lateness(out, late, names);

    vec_each (note, &verdict->notes)
        put_note(out, "dumps", *note);
    vec_each (wait, &verdict->waits)
        put_wait(out, wait, names);
    put_summary(out, verdict, late && late->ranks.n);
}
