/* What the verdict says of ranks: stragglers, those that take turns, and those with no profile. */
#include "verdict/phrases.h"

enum { MAX_OWN_ACTIVITIES = 3 };

static void describe_idling(const struct inquiry *q, struct finding *f, const struct contrast *c)
{
    enum idling idling = c->idle.largest;
    struct location location =
        idling == IDLING_UNEXPLAINED ? (struct location){.cause = IDLE_UNEXPLAINED} : c->location.location;
    struct human longer = time_text(q, c->own.of[IDLE] - c->usual.of[IDLE]);
    struct buf text = {0};

    buf_printf(&text, "Rank %" PRId64 "%s for %s longer than its peers", f->rank, q->platform->idles,
               longer.text);
    if (c->slow_steps < q->account->counted_steps)
        buf_printf(&text, " in %zu of %zu steps", c->slow_steps, q->account->counted_steps);
    buf_text(&text, ", mostly ");
    add_idling(&text, q, c->rank, idling, location, &c->own);
    buf_char(&text, '.');

    f->cause = idling_causes[idling];
    f->site = location.site;
    f->op = location.op;
    f->summary = take_text(&text);
    f->advice = advice_on_idling(q, c->rank, idling, location);
    f->dig = dig_into_idling(q, c->rank);

    add_time(f, "idle", c->own.of[IDLE]);
    add_time(f, "peers_idle", c->usual.of[IDLE]);
    add_idle_evidence(f, &c->own, &c->idle);
    if (location.site)
        add_time(f, "idle_at_site", c->location.own - c->location.usual);
}

static void describe_busy_thread(const struct inquiry *q, struct finding *f, const struct contrast *c)
{
    f->cause = idling_causes[IDLING_FOR_HOST];
    f->site = c->frame;
    f->summary =
        xprintf("Rank %" PRId64 " needs %s longer than its peers for a step. Only it has another thread that "
                "runs Python all the while, and so holds the GIL.",
                f->rank, time_text(q, c->own.of[OWN] - c->usual.of[OWN]).text);
    f->advice = xstrdup(thread_advice);
    f->dig = dig_command(q, c->rank, "trace-stats --kind python --by tid,name --top 10 | trace-write");
    add_time(f, "idle", c->own.of[IDLE]);
    add_time(f, "peers_idle", c->usual.of[IDLE]);
    add_time(f, "computing", c->own.of[COMPUTING]);
    add_time(f, "peers_computing", c->usual.of[COMPUTING]);
}

static void add_worst_kernel(struct buf *text, const struct inquiry *q, const struct kernel_excess *x)
{
    if (!x->name)
        return;

    buf_text(text, " ");
    add_name(text, job_text(q->job, x->name));
    buf_printf(text, " differs most: %s a step against %s%s.", time_text(q, x->time).text,
               time_text(q, x->usual_time).text, part_of_steps(q) < 1 ? ", over all phases" : "");
}

static void add_kind_of_work(struct buf *text, const struct contrast *c)
{
    const struct kernel_excess *x = &c->kernels;
    double kernels = c->own.of[KERNELS], usual_kernels = c->usual.of[KERNELS];

    if (usual_kernels > 0 && kernels > MORE_WORK * usual_kernels)
        buf_printf(text, " (%.0f kernels a step against %.0f)", kernels, usual_kernels);
    else if (x->usual_volume > 0 && x->volume > MORE_WORK * x->usual_volume)
        buf_printf(text, " (%.0f%% larger inputs)", percent_more(x->volume, x->usual_volume));
    else if (x->has_shapes)
        buf_text(text, " (on other shapes)");
}

static void describe_more_work(const struct inquiry *q, struct finding *f, const struct contrast *c,
                               struct buf *text)
{
    double longer = percent_more(c->own.of[COMPUTING], c->usual.of[COMPUTING]);
    f->cause = "load_imbalance";
    f->site = c->kernels.site;

    if (c->cause == EXTRA_WORK) {
        buf_printf(text, "Rank %" PRId64 " runs work that its peers do not, and computes %.0f%% longer",
                   f->rank, longer);
        f->site = c->frame;
        if (work_of_frame(q, c->rank, c->frame) != FRAME_OPERATORS)
            f->advice = advice_on_frame(q, c->rank, c->frame);
    } else if (q->ranks[c->rank].in_slow_cohort && f->stage != NONE) {
        buf_printf(text,
                   "Stage %" PRId64 " of %" PRId64 " is heavier than the others: its rank %" PRId64
                   " computes %.0f%% longer",
                   f->stage, q->matching->stage_count, f->rank, longer);
        f->advice = xprintf("Move layers off stage %" PRId64
                            " until the stages compute alike; a step of it takes %s against %s.",
                            f->stage, time_text(q, c->own.of[COMPUTING]).text,
                            time_text(q, c->usual.of[COMPUTING]).text);
    } else {
        buf_printf(text, "Rank %" PRId64 " has more work than its peers, and computes %.0f%% longer", f->rank,
                   longer);
        f->advice =
            xstrdup("Even out the work: balance sequence lengths, batch sizes or experts across the ranks.");
    }
    add_kind_of_work(text, c);
    buf_char(text, '.');
}

static void describe_slow_device(const struct inquiry *q, struct finding *f, const struct contrast *c,
                                 struct buf *text)
{
    double longer = percent_more(c->own.of[COMPUTING], c->usual.of[COMPUTING]);
    if (c->cause == LOWER_CLOCK_THAN_PEERS) {
        f->cause = "low_frequency";
        buf_printf(text,
                   "Rank %" PRId64
                   " computes at %.0f MHz and its peers at %.0f MHz, so the same kernels take %.0f%% longer.",
                   f->rank, c->own.of[MHZ], c->usual.of[MHZ], longer);
        f->advice = xstrdup("Check that device's temperature, power limit and clock settings, or take its "
                            "host out of the job.");
        return;
    }

    f->cause = "slow_compute";
    buf_printf(text, "Rank %" PRId64 " takes %.0f%% longer than its peers", f->rank, longer);
    if (c->kernels.comparable)
        buf_printf(text, " for the same %s%s.", q->platform->kernels,
                   c->kernels.has_shapes ? " on the same shapes" : "");
    else
        buf_text(text, " to compute; its step table does not show in which kernels.");

    f->advice = xprintf("%s%s.", q->platform->on_slow_computing,
                        c->kernels.has_shapes ? "" : "; first record shapes too, to rule out larger inputs");
}

static void describe_computing(const struct inquiry *q, struct finding *f, const struct contrast *c)
{
    struct buf text = {0};
    if (c->cause == UNEVEN_WORK || c->cause == EXTRA_WORK)
        describe_more_work(q, f, c, &text);
    else
        describe_slow_device(q, f, c, &text);
    add_worst_kernel(&text, q, &c->kernels);

    f->summary = take_text(&text);
    f->dig = dig_into_kernels(q, c->rank);
    add_time(f, "computing", c->own.of[COMPUTING]);
    add_time(f, "peers_computing", c->usual.of[COMPUTING]);
    if (c->own.of[KERNELS] > 0 && c->usual.of[KERNELS] > 0) { /* a step's sums do not count them */
        add_number(f, "kernels", round(c->own.of[KERNELS]));
        add_number(f, "peers_kernels", round(c->usual.of[KERNELS]));
    }
    if (c->kernels.has_shapes && c->kernels.usual_volume > 0)
        add_number(f, "input_size_ratio", c->kernels.volume / c->kernels.usual_volume);
    if (c->own.of[MHZ] > 0 && c->usual.of[MHZ] > 0) {
        add_number(f, "mhz", round(c->own.of[MHZ]));
        add_number(f, "peers_mhz", round(c->usual.of[MHZ]));
    }
}

static char *list_own_activities(const struct inquiry *q, size_t rank)
{
    activity_list own = own_activities(q, rank);
    struct buf text = {0};

    for (size_t i = 0; i < MIN(own.n, (size_t)MAX_OWN_ACTIVITIES); i++) {
        buf_text(&text, i ? "; " : "It runs what its peers never do: ");
        add_name(&text, job_text(q->job, own.v[i].from));
        buf_printf(&text, " (%" PRId64 " times)", own.v[i].count[SIDE_SLOW]);
    }
    if (own.n > MAX_OWN_ACTIVITIES)
        buf_printf(&text, "; and %zu more", own.n - MAX_OWN_ACTIVITIES);
    if (own.n)
        buf_char(&text, '.');

    vec_free(&own);
    return text.n ? take_text(&text) : NULL;
}

void report_straggler(struct inquiry *q, const struct contrast *c, double lost)
{
    struct finding *f = add_finding(q, NULL, rank_at(q, c->rank)->rank, lost);
    f->stage = q->matching->ranks[c->rank].stage;
    if (c->cause == IDLES)
        describe_idling(q, f, c);
    else if (c->cause == BUSY_THREAD)
        describe_busy_thread(q, f, c);
    else
        describe_computing(q, f, c);

    add_number(f, "slow_steps", (double)c->slow_steps);
    add_number(f, "steps", (double)q->account->counted_steps);
    if (c->cause == IDLES || c->cause == UNEVEN_WORK || c->cause == EXTRA_WORK)
        f->differs = list_own_activities(q, c->rank);
}

static struct finding *add_rotation(struct inquiry *q, const char *cause, const struct rotation *rotation,
                                    struct buf *text)
{
    struct finding *f = add_finding(q, cause, NONE, 0);
    f->rotating = true;
    add_time(f, "turn", rotation->excess);
    add_number(f, "ranks_taking_turns", (double)rotation->ranks);
    add_number(f, "slow_steps", (double)rotation->steps);
    add_number(f, "steps", (double)q->account->counted_steps);

    buf_printf(text, "The ranks take turns at being late: in %zu of %zu steps, one of %zu ranks",
               rotation->steps, q->account->counted_steps, rotation->ranks);
    return f;
}

void report_host_rotation(struct inquiry *q, const struct rotation *rotation, struct location location)
{
    enum idling idling = idling_of(location.cause);
    struct buf text = {0};
    struct finding *f = add_rotation(q, idling_causes[idling], rotation, &text);

    buf_printf(&text, " loses %s ", time_text(q, rotation->excess).text);
    add_idling(&text, q, rotation->worst_rank, idling, location, &q->ranks[rotation->worst_rank].mean);
    buf_text(&text, ", and the others wait.");
    f->dig = dig_into_idling(q, rotation->worst_rank);

    if (rotation->locations > 1) {
        buf_printf(&text, " That happens at %zu different lines.", rotation->locations);
        f->summary = take_text(&text);
        f->advice =
            xstrdup("Look for what stops a whole process now and then: garbage collection, other threads, "
                    "other processes on the host, or a CPU quota.");
        return;
    }

    f->site = location.site;
    f->op = location.op;
    f->summary = take_text(&text);
    f->advice = location.cause == IDLE_PYTHON && location.site
                    ? xstrdup("Do that work in the same step on all ranks, or take it out of the step.")
                    : advice_on_idling(q, rotation->worst_rank, idling, location);
}

void report_computing_rotation(struct inquiry *q, const struct rotation *rotation, bool by_inputs)
{
    struct buf text = {0};
    struct finding *f = add_rotation(q, "load_imbalance", rotation, &text);
    buf_printf(&text, " computes %s longer than its peers%s, and the others wait.",
               time_text(q, rotation->excess).text, by_inputs ? " on larger inputs" : "");

    f->summary = take_text(&text);
    f->advice =
        xprintf("No device is at fault. Give all ranks equal work in each step: %s, or balance the experts.",
                q->is_server ? "route the requests by load" : "sort or pack the sequences by length");
    f->dig = dig_command(q, rotation->worst_rank,
                         "trace-summarize | trace-write --type rank_step --fields step,computing,volume");
}

void report_late_peer(struct inquiry *q, const struct lateness *late, double lost)
{
    struct buf text = {0};
    size_t waiting = late->waiting_ranks, profiled = q->account->counted_ranks;
    if (waiting == 1)
        buf_printf(&text, "Rank %" PRId64 " spends", rank_at(q, late->witness)->rank);
    else if (waiting < profiled)
        buf_printf(&text, "%zu of the %zu profiled ranks spend", waiting, profiled);
    else if (waiting == 2)
        buf_text(&text, "Both profiled ranks spend");
    else
        buf_printf(&text, "All %zu profiled ranks spend", waiting);
    buf_printf(&text, " %s a step waiting for ", time_text(q, late->wait).text);

    struct finding *f;
    if (late->in_group) {
        f = add_note(q, "unknown_peer", NONE);
        f->limits_verdict = true;
        buf_printf(&text,
                   "member %" PRId64
                   " of a communicator whose ranks the profile does not list. Keep profiler_metadata.json, "
                   "with its parallel_group_info, beside the profile.",
                   late->peer);
    } else {
        f = add_finding(q, "late_peer", late->peer, lost);
        buf_printf(&text, "rank %" PRId64 ", which has no %sprofile here.", late->peer,
                   job_rank(q->job, late->peer) ? "usable " : "");
        f->advice = xprintf("Record rank %" PRId64
                            " next, beside one of the ranks that wait for it, to see what it does meanwhile.",
                            late->peer);
    }

    f->summary = take_text(&text);
    f->dig = dig_command(q, late->witness,
                         rank_at(q, late->witness)->summary.waits.n ? "comm-wait | trace-write"
                                                                    : "comm-bw --total | trace-write");
    add_time(f, "wait", late->wait);
    add_number(f, "wait_share", late->wait / q->step_time);
    add_number(f, "waiting_ranks", (double)waiting);
    add_number(f, "slow_steps", (double)late->slow_steps);
    add_number(f, "steps", (double)q->account->counted_steps);
}
