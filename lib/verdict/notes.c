/* The notes, and what stands in place of findings when there are none. */
#include "verdict/phrases.h"

static void demote(struct finding *f, char *reason)
{
    char *seen = f->summary;
    f->summary = xprintf("%s %s", seen, reason);
    f->is_note = true;
    xfree(seen);
    xfree(reason);
}

void demote_as_hidden(struct finding *f)
{
    demote(
        f,
        xstrdup(
            "For now that costs next to nothing: the time would only be spent waiting for something else."));
}

void demote_as_victim(struct inquiry *q, struct finding *f, size_t rank)
{
    demote(f, xprintf("But it also waits %s a step, perhaps for ranks that have no profile here, so it may "
                      "not be the straggler.",
                      time_text(q, q->ranks[rank].mean.of[EXPOSED]).text));
    f->limits_verdict = true;
}

static struct finding *add_remark(struct inquiry *q, const char *cause, int64_t rank, char *summary)
{
    struct finding *note = add_note(q, cause, rank);
    note->summary = summary;
    return note;
}

/* A note on something that may hide a fault. */
static struct finding *add_limit(struct inquiry *q, const char *cause, int64_t rank, char *summary)
{
    struct finding *note = add_remark(q, cause, rank, summary);
    note->limits_verdict = true;
    return note;
}

void note_warm_up(struct inquiry *q, size_t steps, double time)
{
    char *which = steps == 1 ? xstrdup("The first step") : xprintf("The first %zu steps", steps);
    struct finding *note =
        add_remark(q, "warm_up", NONE,
                   xprintf("%s took %s, far longer than the rest, and %s set aside as warm-up.", which,
                           time_text(q, time).text, steps == 1 ? "is" : "are"));
    add_time(note, "warm_up", time);
    add_number(note, "steps", (double)steps);
    xfree(which);
}

void note_start_up(struct inquiry *q, double time)
{
    struct finding *note =
        add_remark(q, "start_up", NONE,
                   xprintf("%s of start-up (the runtime, the profiler, compiling and the first allocations) "
                           "is set aside. Record after some warm-up steps.",
                           time_text(q, time).text));
    add_time(note, "start_up", time);
}

void note_stall(struct inquiry *q, const struct stall *stall)
{
    int64_t rank = rank_at(q, stall->rank)->rank;
    struct finding *note = add_note(q, "stall", rank);
    add_time(note, "stall", stall->excess);

    if (stall->job_step == NO_JOB_STEP) {
        note->limits_verdict = true;
        note->summary =
            xprintf("Rank %" PRId64 " stalled once, for %s; one step cannot show whether it does so often.",
                    rank, time_text(q, stall->excess).text);
        return;
    }

    vec_each (step, &rank_at(q, stall->rank)->steps)
        if (step->job_step == stall->job_step)
            note->step = step->number;
    note->summary =
        xprintf("Rank %" PRId64 " stalled for %s in step %" PRId64 ", too rarely to be a finding.", rank,
                time_text(q, stall->excess).text, note->step);
}

void note_job_stall(struct inquiry *q, const struct stall *stall)
{
    struct finding *note = add_note(q, "stall", NONE);
    note->step = q->matching->steps.v[stall->job_step].number;
    note->summary = xprintf("The job idled for %s in step %" PRId64
                            ", and little in the others: too rarely to be a finding.",
                            time_text(q, stall->excess).text, note->step);
    add_time(note, "stall", stall->excess);
}

void note_unexplained_waiting(struct inquiry *q, double waiting)
{
    struct finding *note =
        add_limit(q, "unexplained_waiting", NONE,
                  xprintf("A typical rank waits for others for %.0f%% of the step, though no rank is slow "
                          "beyond noise. Record more steps%s.",
                          percent_of_step(q, waiting), has_all_ranks(q) ? "" : ", and all ranks"));
    add_time(note, "wait", waiting);
}

void note_profiler_cost(struct inquiry *q, double time, double calls)
{
    struct finding *note = add_remark(
        q, "profiler_cost", NONE,
        xprintf("Recording the stacks of %.0f Python calls may cost up to %s a step. That is in the step's "
                "time, and in no finding or gain.",
                calls, time_text(q, time).text));
    add_time(note, "profiler", time);
    add_number(note, "python_calls", round(calls));
}

void note_idle_device(struct inquiry *q, double idle)
{
    struct finding *note = add_limit(
        q, "idle_device", NONE,
        xprintf("The device idles for %.0f%% of the step, but no one cause recurs and costs enough to be "
                "a finding. Record more steps.",
                percent_of_step(q, idle)));
    add_time(note, "idle", idle);
}

void note_outside(struct inquiry *q, double time)
{
    struct finding *note = add_remark(
        q, "outside_profile", NONE,
        xprintf("For %s at the edge of the profile, the device ran work that the profile does not hold. "
                "That time is in no step.",
                time_text(q, time).text));
    add_time(note, "outside", time);
}

void note_late_start(struct inquiry *q, const int_vec *ranks, double longest)
{
    struct buf text = {0};
    buf_printf(&text, "Rank%s ", plural(ranks->n));
    add_ranks(&text, ranks);
    buf_printf(&text,
               " began the first recorded step up to %s after the job did. The tables count that time as "
               "idle, but the ranks were compared without it.",
               time_text(q, longest).text);
    add_time(add_remark(q, "late_start", NONE, take_text(&text)), "late", longest);
}

void note_pauses(struct inquiry *q, double time, double share)
{
    struct finding *note = add_remark(
        q, "empty_server", NONE,
        xprintf(
            "For %s, or %.0f%% of the time, the device idled before prefills, with no sign of a running "
            "request. That is taken for waiting for requests, and is in no step. If requests were queued, "
            "the host is slow to start them: record under a steady load to tell.",
            time_text(q, time).text, share * 100));
    note->limits_verdict = share >= MAX_GAIN_IN_ALL_CLEAR;
    add_time(note, "outside", time);
}

void note_lost_kernels(struct inquiry *q, int64_t launches)
{
    struct finding *note = add_limit(
        q, "lost_kernels", NONE,
        xprintf("The profiler lost the kernels of %" PRId64 " launch%s, or merged a graph's into one. "
                "So some idle time may be work, and some work may be waiting for other ranks. Record "
                "fewer steps, and each kernel of a graph.",
                launches, launches == 1 ? "" : "es"));
    add_number(note, "launches", (double)launches);
}

void note_cpu_noise(struct inquiry *q, const struct contrast *c)
{
    int64_t rank = rank_at(q, c->rank)->rank;
    double longer = percent_more(c->own.of[COMPUTING], c->usual.of[COMPUTING]);
    const char *reason = "Healthy CPU ranks differ by as much, so it is not named; "
                         "see whether it does so in another run.";

    char *summary =
        xprintf("Rank %" PRId64 " computes %.0f%% longer than its peers. %s", rank, longer, reason);
    add_limit(q, "within_noise", rank, summary);
}

void note_unsteady(struct inquiry *q, double spread)
{
    struct finding *note = add_limit(
        q, "unsteady", NONE,
        xprintf(
            "The same operators on the same shapes take up to %.0f%% longer in the slow steps "
            "than in "
            "the fast ones, as on a machine that others use too. That can hide a fault, or look like one.",
            percent_more(spread, 1)));
    add_number(note, "spread", spread);
}

void note_omission(struct inquiry *q, const struct omission *omission)
{
    struct str cause = job_text(q->job, omission->cause), problem = job_text(q->job, omission->problem);
    const struct rank *rank = job_rank(q->job, omission->rank);
    if (rank && rank->origin.truncated && str_is(cause, "unreadable"))
        return;

    struct finding *note =
        add_remark(q, cause.p, omission->rank,
                   xprintf("Left out: %s", problem.n ? problem.p : "a file that could not be read."));
    note->limits_verdict = !str_is(cause, "not_a_rank") && !str_is(cause, "duplicate");
}

void note_absent_ranks(struct inquiry *q, const int_vec *ranks, int64_t count)
{
    struct buf text = {0};
    buf_printf(&text, "%" PRId64 " of the job's %" PRId64 " ranks %s no profile here: ", count,
               q->matching->world_size, count == 1 ? "has" : "have");
    add_ranks(&text, ranks);
    buf_char(&text, '.');

    struct finding *note = add_limit(q, "missing_ranks", NONE, take_text(&text));
    add_number(note, "missing", (double)count);
    add_number(note, "world_size", (double)q->matching->world_size);
}

void note_cut_profile(struct inquiry *q, int64_t rank)
{
    add_limit(q, "truncated", rank,
              xprintf("The profile of rank %" PRId64
                      " is cut short or unreadable; the rank is not judged by what it lacks.",
                      rank));
}

void note_no_common_steps(struct inquiry *q, int64_t rank)
{
    add_limit(q, "no_common_steps", rank,
              xprintf("Rank %" PRId64 " recorded none of the steps that most ranks did, so it is not judged.",
                      rank));
}

void note_no_device_work(struct inquiry *q, int64_t rank)
{
    add_limit(
        q, "no_device_work", rank,
        xprintf("The profile of rank %" PRId64
                " holds no device work, so the rank is not judged. Record it with the device's activity on.",
                rank));
}

void note_only_sums(struct inquiry *q, const int_vec *ranks)
{
    struct buf text = {0};
    buf_printf(&text, "Only the steps' sums are known of rank%s ", plural(ranks->n));
    add_ranks(&text, ranks);
    buf_text(&text, ", so the costs are estimates, as if all ranks met once in a step. Analyzing their "
                    "timelines gives exact ones.");
    add_remark(q, "only_sums", NONE, take_text(&text));
}

void note_no_classes(struct inquiry *q)
{
    add_limit(
        q, "no_classes", NONE,
        xprintf(
            "The kernels have no class, as in records and summaries from before version 0.2, so nothing is "
            "known of what could be tuned. Analyze the profiles again."));
}

void note_unjoined_graphs(struct inquiry *q, double share)
{
    const char *reason = "No capture of the step's batch size shows for certain which launch made them.";
    if (share >= 1)
        reason = "Put traces of the capture of every batch size beside the profile, in capture_traces.";

    add_remark(q, "unjoined_graphs", NONE,
               xprintf("%.3g%% of the kernel time in graphs could not be joined to a capture, so those "
                       "kernels have no operator. %s",
                       ceil(1000 * share) / 10, reason));
}

void note_cut_durations(struct inquiry *q, int64_t count)
{
    add_remark(q, "cut_durations", NONE,
               xprintf("The profiler gave %" PRId64
                       " kernel%s an impossible duration, which was cut at the next kernel of its stream.",
                       count, plural((size_t)count)));
}

void note_unmatched(struct inquiry *q, size_t operations, const struct mismatches *mismatches)
{
    const char *reason = "they name no group or peer that has a profile here";
    if (mismatches->overfull_groups)
        reason = "more ranks claim a group than it has members, as when the files are of several jobs";
    else if (mismatches->uneven_steps)
        reason = "the members of a group have different ones in a step";

    struct finding *note = add_limit(q, "unmatched_collectives", NONE,
                                     xprintf("%zu communication operation%s cannot be matched across ranks: "
                                             "%s. The waiting in them cannot be seen.",
                                             operations, plural(operations), reason));
    add_number(note, "operations", (double)operations);
}

void note_host_may_wait(struct inquiry *q)
{
    add_remark(q, "host_may_wait", NONE,
               xstrdup("The critical path runs through the host, though the device idles with work launched. "
                       "The host may be waiting for device work that the profile lacks, so do not trust the "
                       "path's host time."));
}

void note_cycles(struct inquiry *q, size_t count)
{
    add_limit(
        q, "broken_cycles", NONE,
        xprintf(
            "Bad times or a wrong match made work wait for itself in %zu place%s, so the costs may be off.",
            count, plural(count)));
}

void note_marks_only(struct inquiry *q)
{
    add_limit(q, "marks_only", NONE,
              xstrdup("Step marks show only the wait for data. Record a timeline to judge computing and "
                      "communication."));
}

void note_no_tick_rate(struct inquiry *q)
{
    add_remark(q, "no_tick_rate", NONE,
               xstrdup("The marks have no tick rate, so costs are shares only. Keep info.json beside them, "
                       "or give trace-read --tick-mhz."));
}

void note_on_host(struct inquiry *q)
{
    bool communicates = false;
    judged_each (rank, q)
        communicates |= rank_at(q, rank)->comm_ops.n > 0;

    /* Communication through the host's own threads shows that the job does run there. */
    if (!communicates)
        add_limit(q, "no_device_work", NONE,
                  xstrdup("The profiles hold no device work, so this is judged as a job on the CPU. If it "
                          "has a device, record with the device's activity on."));
}

void note_derived_steps(struct inquiry *q)
{
    add_remark(q, "derived_steps", NONE,
               xstrdup("The profiles mark no steps, so a step is the period in which the work repeats; what "
                       "lies outside whole periods is left out. --step-name picks other steps."));
}

void note_one_rank(struct inquiry *q)
{
    add_remark(q, "one_rank", NONE, xstrdup("Only one rank is here, so no ranks could be compared."));
}

void note_one_step(struct inquiry *q, bool unmarked)
{
    add_remark(
        q, "thin_evidence", NONE,
        xprintf("%s, so the evidence is thin: a one-off stall looks like a recurring one. Record five steps "
                "or more.",
                unmarked ? "The profiles show no steps and are taken as one" : "The profiles hold one step"));
}

char *headline_of(const struct inquiry *q)
{
    bool limited = false;
    vec_each (f, &q->verdict->findings) {
        if (!f->is_note && !f->is_opportunity)
            return NULL;
        limited |= f->is_note && f->limits_verdict;
    }

    if (!q->account->counted_ranks && q->job->omissions.n)
        return xstrdup("No verdict: no profile with steps could be read. The notes say why.");
    if (!q->account->counted_ranks)
        return xstrdup("No verdict: these profiles hold no device work.");

    double gain = q->step_time - q->verdict->step_after_tuning;
    if (gain >= smallest_cost(q))
        return xprintf("No finding%s, but tuning could make a step about %.0f%% shorter.%s",
                       limited ? " in what could be judged" : ": nothing is at fault",
                       100 * gain / q->step_time, limited ? " See also the notes." : "");
    if (limited)
        return xstrdup("No finding in what could be judged, but that is no all-clear: see the notes.");
    return xstrdup("No finding: as far as these profiles show, nothing holds the job back.");
}
