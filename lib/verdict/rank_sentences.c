/* What the verdict says of ranks: stragglers, those that take turns, and those with no profile. */
#include "verdict/phrases.h"

enum { MOST_OWN_ACTIVITIES = 3 };

static void describe_idling(const struct inquiry *q, struct finding *f, const struct contrast *c)
{
    enum idling idling = c->idle.largest;
    struct host_place place =
        idling == IDLING_UNEXPLAINED ? (struct host_place){IDLE_UNEXPLAINED} : c->place.place;
    struct human longer = time_text(q, c->own.of[IDLE] - c->usual.of[IDLE]);
    struct buf text = {0};

    if (q->on_host)
        buf_printf(&text, "Rank %" PRId64 " spends %s more than its peers outside its operators", f->rank,
                   longer.text);
    else
        buf_printf(&text, "Rank %" PRId64 "'s device idles %s longer than its peers'", f->rank, longer.text);
    if (c->slow_steps < q->verdict->steps)
        buf_printf(&text, " in %zu of %zu steps", c->slow_steps, q->verdict->steps);
    buf_text(&text, ", mostly ");
    add_idling(&text, q, idling, place, &c->own);
    buf_char(&text, '.');

    f->cause = idling_causes[idling];
    f->site = place.site;
    f->op = place.op;
    f->summary = take_text(&text);
    f->advice = advice_on_idling(q, c->rank, idling, place, false);
    f->dig = dig_into_idling(q, c->rank);

    add_time(f, "idle", c->own.of[IDLE]);
    add_time(f, "peers_idle", c->usual.of[IDLE]);
    add_idle_evidence(f, &c->own, &c->idle);
    if (place.site)
        add_time(f, "idle_at_site", c->place.own - c->place.usual);
}

static void add_worst_kernel(struct buf *text, const struct inquiry *q, const struct kernel_excess *x)
{
    if (!x->name)
        return;

    buf_text(text, " ");
    add_name(text, job_text(q->job, x->name));
    buf_printf(text, " differs most: %s a step against %s.", time_text(q, x->time).text,
               time_text(q, x->usual_time).text);
}

static void add_kind_of_work(struct buf *text, const struct contrast *c)
{
    const struct kernel_excess *x = &c->kernels;
    double kernels = c->own.of[KERNELS], usual_kernels = c->usual.of[KERNELS];

    if (usual_kernels > 0 && kernels > MORE_WORK * usual_kernels)
        buf_printf(text, " (%.0f kernels a step against %.0f)", kernels, usual_kernels);
    else if (x->usual_volume > 0 && x->volume > MORE_WORK * x->usual_volume)
        buf_printf(text, " (%.0f%% larger inputs)", percent_more(x->volume, x->usual_volume));
}

static void describe_more_work(const struct inquiry *q, struct finding *f, const struct contrast *c,
                               struct buf *text)
{
    double longer = percent_more(c->own.of[COMPUTING], c->usual.of[COMPUTING]);
    f->cause = "load_imbalance";
    f->site = c->kernels.site;

    if (q->ranks[c->rank].in_slow_cohort && f->stage != NONE) {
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
        buf_printf(text, " for the same %s%s.", q->on_host ? "operators" : "kernels",
                   c->kernels.has_shapes ? " on the same shapes" : "");
    else
        buf_text(text, " to compute; its step table does not show in which kernels.");

    f->advice = xprintf(
        "%s%s.",
        q->on_host ? "Check for other processes on that rank's cores, and its core binding and threads"
                   : "Check that device for throttling, memory errors and other processes, or swap it out",
        c->kernels.has_shapes ? "" : "; first record shapes too, to rule out larger inputs");
}

static void describe_computing(const struct inquiry *q, struct finding *f, const struct contrast *c)
{
    struct buf text = {0};
    if (c->cause == MORE_WORK_THAN_PEERS)
        describe_more_work(q, f, c, &text);
    else
        describe_slow_device(q, f, c, &text);
    add_worst_kernel(&text, q, &c->kernels);

    f->summary = take_text(&text);
    f->dig = dig_into_kernels(q, c->rank);
    add_time(f, "computing", c->own.of[COMPUTING]);
    add_time(f, "peers_computing", c->usual.of[COMPUTING]);
    add_number(f, "kernels", round(c->own.of[KERNELS]));
    add_number(f, "peers_kernels", round(c->usual.of[KERNELS]));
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

    for (size_t i = 0; i < LEAST(own.n, (size_t)MOST_OWN_ACTIVITIES); i++) {
        buf_text(&text, i ? "; " : "It runs what its peers never do: ");
        add_name(&text, job_text(q->job, own.v[i].from));
        buf_printf(&text, " (%" PRId64 " times)", own.v[i].count[SIDE_SLOW]);
    }
    if (own.n > MOST_OWN_ACTIVITIES)
        buf_printf(&text, "; and %zu more", own.n - MOST_OWN_ACTIVITIES);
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
    else
        describe_computing(q, f, c);

    add_number(f, "slow_steps", (double)c->slow_steps);
    add_number(f, "steps", (double)q->verdict->steps);
    if (c->cause == IDLES || c->cause == MORE_WORK_THAN_PEERS)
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
    add_number(f, "steps", (double)q->verdict->steps);

    buf_printf(text, "The ranks take turns at being late: in %zu of %zu steps, one of %zu ranks",
               rotation->steps, q->verdict->steps, rotation->ranks);
    return f;
}

void report_host_rotation(struct inquiry *q, const struct rotation *rotation, struct host_place place)
{
    enum idling idling = idling_of(place.cause);
    struct buf text = {0};
    struct finding *f = add_rotation(q, idling_causes[idling], rotation, &text);

    buf_printf(&text, " loses %s ", time_text(q, rotation->excess).text);
    add_idling(&text, q, idling, place, &q->ranks[rotation->worst_rank].mean);
    buf_text(&text, ", and the others wait.");

    f->site = place.site;
    f->op = place.op;
    f->summary = take_text(&text);
    f->advice = place.cause == IDLE_PYTHON && place.site
                    ? xstrdup("Do that work in the same step on all ranks, or take it out of the step.")
                    : advice_on_idling(q, rotation->worst_rank, idling, place, false);
    f->dig = dig_into_idling(q, rotation->worst_rank);
}

void report_computing_rotation(struct inquiry *q, const struct rotation *rotation, bool by_inputs)
{
    struct buf text = {0};
    struct finding *f = add_rotation(q, "load_imbalance", rotation, &text);
    buf_printf(&text, " computes %s longer than its peers%s, and the others wait.",
               time_text(q, rotation->excess).text, by_inputs ? " on larger inputs" : "");

    f->summary = take_text(&text);
    f->advice = xstrdup("No device is at fault. Give all ranks like work in each step: sort or pack the "
                        "sequences by length, or balance the experts.");
    f->dig = dig_command(q, rotation->worst_rank,
                         q->on_host
                             ? "trace-summarize | trace-write --type rank_step --fields step,computing,volume"
                             : "trace-overlap | trace-write --fields step,computing");
}

void report_late_peer(struct inquiry *q, const struct lateness *late, double lost)
{
    struct buf text = {0};
    size_t waiting = late->waiting_ranks, profiled = q->verdict->ranks;
    if (waiting == 1)
        buf_printf(&text, "Rank %" PRId64 " spends", rank_at(q, late->witness)->rank);
    else if (waiting < profiled)
        buf_printf(&text, "%zu of the %zu profiled ranks spend", waiting, profiled);
    else if (waiting == 2)
        buf_text(&text, "Both profiled ranks spend");
    else
        buf_printf(&text, "All %zu profiled ranks spend", waiting);
    buf_printf(&text, " %.0f%% of the step waiting for ", percent_of_step(q, late->wait));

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
    add_number(f, "steps", (double)q->verdict->steps);
}
