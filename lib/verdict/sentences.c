#include "verdict/sentences.h"

#include <inttypes.h>
#include <stdio.h>

/* A kernel's name is cut to this many bytes in a sentence. */
enum { LONGEST_NAME = 60, MOST_OWN_ACTIVITIES = 3, MOST_LISTED_RANKS = 200 };

static const char *const idling_causes[IDLING_COUNT] = {"slow_data", "sync_copy", "slow_dispatch",
                                                        "unexplained_idle"};

/* Small parts of sentences */

static struct human time_text(const struct inquiry *q, double time)
{
    struct human human = human_time(time);
    if (q->verdict->in_ticks)
        snprintf(human.text, sizeof human.text, "%.0f ticks", time);
    return human;
}

static double percent_of_step(const struct inquiry *q, double time)
{
    return 100 * time / q->step_time;
}

static double percent_more(double own, double usual)
{
    return 100 * (own / fmax(usual, 1) - 1);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Long names often differ only at their ends, so the middle goes. */
static void add_name(struct buf *text, struct str name)
{
    if (name.n <= LONGEST_NAME) {
        buf_add(text, name);
        return;
    }

    size_t head = LONGEST_NAME / 2, tail = name.n - LONGEST_NAME / 2;
    while (head && continues_character(name.p[head]))
        head--;
    while (tail < name.n && continues_character(name.p[tail]))
        tail++;

    buf_add(text, (struct str){name.p, head});
    buf_text(text, "…");
    buf_add(text, str_after(name, tail));
}

static void add_ranks(struct buf *text, const int_vec *ranks)
{
    struct buf list = {0};
    buf_ranges(&list, ranks->v, ranks->n);

    struct str all = buf_str(&list);
    const char *cut = all.n > MOST_LISTED_RANKS ? memrchr(all.p, ',', MOST_LISTED_RANKS) : NULL;
    buf_add(text, cut ? str_between(all.p, cut) : all);
    buf_text(text, cut ? " and more" : "");
    buf_free(&list);
}

/* The buffer's text, which the caller now owns. */
static char *take_text(struct buf *text)
{
    buf_str(text);
    return text->p;
}

/* "trace-read PATH | `filters`" for a rank's profile. NULL for a rank that has only a step table, which shows
 * no more. */
static char *dig_command(const struct inquiry *q, size_t place, const char *filters)
{
    const struct rank *rank = rank_at(q, place);
    const struct rank_summary *summary = &rank->summary;
    if (summary->from_marks)
        filters = "trace-sort -u | trace-reorder | trace-iter | trace-write --type iteration";
    else if (!summary->kernels.n && !summary->graph.nodes.n && !summary->sees_host)
        return NULL;

    struct str path = job_text(q->job, rank->origin.path);
    struct buf command = {0};
    buf_text(&command, str_starts(path, "-") && path.n > 1 ? "trace-read -- " : "trace-read ");
    buf_shell_word(&command, path.n > 1 ? path : STR("PROFILE"));

    /* One file may hold several ranks. */
    bool shares_file = false;
    vec_each (other, &q->job->ranks)
        shares_file |= other != rank && path.n && other->origin.path == rank->origin.path;
    if (shares_file)
        buf_printf(&command, " | jq -c 'select(.rank == %" PRId64 ")'", rank->rank);

    buf_printf(&command, " | %s", filters);
    return take_text(&command);
}

static char *dig_into_kernels(const struct inquiry *q, size_t rank)
{
    return dig_command(q, rank,
                       q->on_host ? "trace-stats --kind op --by name,shapes --top 10 | trace-write"
                                  : "trace-stats --kind compute --by name,shapes --top 10 | trace-write");
}

static char *dig_into_idling(const struct inquiry *q, size_t rank)
{
    if (q->on_host || !(q->ranks[rank].mean.of[KERNELS] > 1))
        return dig_command(
            q, rank,
            "trace-replay --path | trace-stats --kind host,copy --by site,op --top 10 | trace-write");
    return dig_command(
        q, rank,
        "trace-launch --top 10 | trace-write --type gap --fields step,dur,after_launch,host,frame,host_op");
}

/* Idling */

/* Finishes "the device idles ...". */
static void add_idling(struct buf *text, const struct inquiry *q, enum idling idling, struct host_place place,
                       const struct measures *own)
{
    if (idling == IDLING_FOR_DATA) {
        buf_text(text, "waiting for data");
    } else if (idling == IDLING_FOR_COPIES) {
        buf_printf(text, "in %.0f copies and synchronizations a step", own->of[BLOCKING_CALLS]);
    } else if (idling == IDLING_UNEXPLAINED) {
        buf_text(text, "for no reason that the profile shows");
    } else if (place.cause == IDLE_GC) {
        buf_text(text, "while Python collects garbage");
    } else if (place.cause == IDLE_COMPILE) {
        buf_text(text, "while the host compiles");
    } else if (place.cause == IDLE_ALLOCATOR) {
        buf_text(text, "while the runtime allocates and frees memory");
    } else if (place.site) {
        buf_text(text, q->on_host ? "in Python" : "while the host runs Python");
    } else if (place.op) {
        buf_text(text, "while the host runs operators, most of all ");
        add_name(text, job_text(q->job, place.op));
    } else {
        buf_text(text, q->on_host ? "in code that the profile does not show"
                                  : "because the host launches the next work late");
    }
}

static const char *advice_on_host_work(const struct inquiry *q, struct host_place place, bool whole_job)
{
    if (place.cause == IDLE_GC)
        return "Keep fewer Python objects alive, or gc.freeze() them; collect by hand at the same step on "
               "all "
               "ranks, and seldom.";
    if (place.cause == IDLE_COMPILE)
        return "Keep shapes fixed or cache the compiled kernels, and profile after the warm-up.";
    if (place.cause == IDLE_ALLOCATOR)
        return "Keep the shapes steady, do not empty the allocator's cache inside the step, and leave it "
               "some free "
               "memory.";
    if (!place.site)
        return "Record with stacks (with_stack=True) to get the line; then do less between kernels, or "
               "capture "
               "the step in a graph.";
    if (!whole_job)
        return "Take that work out of the step or make it cheaper; if all ranks run it, check this host's "
               "CPU load "
               "and core binding.";
    if (q->on_host)
        return "Use fewer and larger operators: a larger batch, or torch.compile. Recording stacks slows "
               "Python too.";
    return "Launch fewer and larger kernels: a larger batch, fused operators, torch.compile or a captured "
           "graph. "
           "Recording stacks slows the host too.";
}

static char *advice_on_idling(const struct inquiry *q, size_t rank, enum idling idling,
                              struct host_place place, bool whole_job)
{
    if (idling == IDLING_FOR_DATA)
        return xstrdup("Give the data loader more workers and prefetching, and check the storage and the "
                       "preprocessing.");
    if (idling == IDLING_FOR_COPIES)
        return xstrdup("Keep these tensors on the device, or copy them at once from pinned memory with "
                       "non_blocking=True; avoid .item() and .cpu() inside the step.");
    if (idling == IDLING_FOR_HOST)
        return xstrdup(advice_on_host_work(q, place, whole_job));

    if (!rank_at(q, rank)->summary.sees_host)
        return xstrdup(
            "Record a timeline with the host in it (CPU activity, with stacks) to see what it does "
            "meanwhile.");
    return xstrdup("The work had been launched already, so the host is not late. Record all device activity "
                   "unfiltered, with synchronization events, and check for other processes on the device.");
}

static void add_idle_evidence(struct finding *f, const struct measures *own, const struct idle_parts *parts)
{
    add_time(f, "idle_for_data", fmax(parts->of[IDLING_FOR_DATA], 0));
    add_time(f, "idle_for_copies", fmax(parts->of[IDLING_FOR_COPIES], 0));
    add_time(f, "idle_for_host", fmax(parts->of[IDLING_FOR_HOST], 0));
    add_time(f, "idle_unexplained", fmax(parts->of[IDLING_UNEXPLAINED], 0));
    add_number(f, "blocking_calls", round(own->of[BLOCKING_CALLS]));
}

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

/* Computing */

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
        f->advice = xprintf(
            "Move layers off stage %" PRId64 " until the stages compute alike; a step of it takes %s "
            "against %s.",
            f->stage, time_text(q, c->own.of[COMPUTING]).text, time_text(q, c->usual.of[COMPUTING]).text);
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
        f->advice =
            xstrdup("Check that device's temperature, power limit and clock settings, or take its host out "
                    "of the job.");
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

/* Findings */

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

    buf_printf(text, "The ranks take turns at being late: in %zu of %zu steps, some of %zu ranks",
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
    f->advice =
        xstrdup("No device is at fault. Give all ranks like work in each step: sort or pack the sequences by "
                "length, or balance the experts.");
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
                   "member %" PRId64 " of a communicator whose ranks the profile does not list. Keep "
                   "profiler_metadata.json, with its parallel_group_info, beside the profile.",
                   late->peer);
    } else {
        f = add_finding(q, "late_peer", late->peer, lost);
        buf_printf(&text, "rank %" PRId64 ", which has no %sprofile here.", late->peer,
                   job_rank(q->job, late->peer) ? "usable " : "");
        f->advice =
            xprintf("Record rank %" PRId64 " next, beside one of the ranks that wait for it, to see what it "
                    "does meanwhile.",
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

    f->summary =
        xprintf("Transfers in group %s %s take %.1f times as long as in like groups, so a link between its "
                "ranks is slow.",
                job_text(q->job, group->sum->group_name).p, job_text(q->job, group->sum->group_ranks).p,
                group->time / group->usual);
    f->advice =
        xstrdup(members->n == 2 ? link_advice
                                : "Whole collectives do not show which link; run a bandwidth test between "
                                  "pairs of these ranks.");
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
    return xstrdup(
        "Record timelines whose collectives name their groups (PyTorch 2.2 or later), so that they can be "
        "matched across the ranks.");
}

void report_exposed_transfers(struct inquiry *q, const struct exposure *exposure, double lost)
{
    struct finding *f = add_finding(q, "exposed_communication", NONE, lost);
    double share = percent_of_step(q, exposure->transfer);
    struct buf text = {0};

    if (exposure->may_be_waiting) {
        buf_printf(
            &text,
            "%.0f%% of the step is communication that nothing overlaps. These profiles cannot tell how "
            "much of it is transfer, and how much is waiting for other ranks.",
            share);
        f->advice = how_to_see_waiting(q, exposure->rank);
    } else {
        buf_printf(&text, "%.0f%% of the step is transfer that nothing overlaps", share);
        if (!isnan(exposure->bandwidth))
            buf_printf(&text, "; the collectives move their data at %.3g GB/s", exposure->bandwidth);
        else if (exposure->link_time > 0)
            buf_printf(&text, "; a link reaches %.3g GB/s", exposure->link_bytes / exposure->link_time);
        buf_char(&text, '.');
        f->advice = xstrdup(
            "Overlap it with computing, or send less or in larger buckets; hold the bandwidth against "
            "a test of the links.");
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
        xprintf("The %" PRId64 " stages wait for each other for %.0f%% of the step, as the pipeline fills "
                "and drains.",
                q->matching->stage_count, percent_of_step(q, lost));
    add_number(f, "stages", (double)q->matching->stage_count);

    /* A bubble is as long as a few microbatches, so half their size halves it. */
    if (microbatches) {
        f->advice = xprintf("Cut the batch into %" PRId64 " microbatches in place of %" PRId64
                            ", which would gain about "
                            "%s a step; or interleave the stages.",
                            2 * microbatches, microbatches, time_text(q, lost / 2).text);
        add_number(f, "microbatches", (double)microbatches);
    } else {
        f->advice =
            xprintf("Cut the batch into twice as many microbatches, which would gain about %s a step; or "
                    "interleave the stages.",
                    time_text(q, lost / 2).text);
    }
    f->dig = dig_command(q, typical_rank(q, EXPOSED), "trace-stats --kind comm --by operation | trace-write");
}

static void demote(struct finding *f, char *reason)
{
    char *seen = f->summary;
    f->summary = xprintf("%s %s", seen, reason);
    f->is_note = true;
    free(seen);
    free(reason);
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
    demote(
        f,
        xprintf("But it also waits %s a step, perhaps for ranks that have no profile here, so it may not be "
                "what holds the job back.",
                time_text(q, q->ranks[rank].mean.of[EXPOSED]).text));
    f->limits_verdict = true;
}

/* Notes */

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
    free(which);
}

void note_start_up(struct inquiry *q, double time)
{
    struct finding *note =
        add_remark(q, "start_up", NONE,
                   xprintf("%s of start-up (the runtime, the profiler, compiling and the first "
                           "allocations) is set aside. Record after some warm-up steps.",
                           time_text(q, time).text));
    add_time(note, "start_up", time);
}

void note_stall(struct inquiry *q, const struct stall *stall)
{
    int64_t rank = rank_at(q, stall->rank)->rank;
    struct finding *note = add_note(q, "stall", rank);
    add_time(note, "stall", stall->excess);

    if (stall->slot == NO_SLOT) {
        note->limits_verdict = true;
        note->summary =
            xprintf("Rank %" PRId64 " stalled once, for %s; one step cannot show whether it does so often.",
                    rank, time_text(q, stall->excess).text);
        return;
    }

    vec_each (step, &rank_at(q, stall->rank)->steps)
        if (step->slot == stall->slot)
            note->step = step->number;
    note->summary =
        xprintf("Rank %" PRId64 " stalled for %s in step %" PRId64 ", too rarely to be a finding.", rank,
                time_text(q, stall->excess).text, note->step);
}

void note_job_stall(struct inquiry *q, const struct stall *stall)
{
    struct finding *note = add_note(q, "stall", NONE);
    note->step = q->matching->slots.v[stall->slot].number;
    note->summary =
        xprintf("The job idled for %s in step %" PRId64 ", and little in the others: too rarely to be a "
                "finding.",
                time_text(q, stall->excess).text, note->step);
    add_time(note, "stall", stall->excess);
}

void note_unexplained_waiting(struct inquiry *q, double waiting)
{
    struct finding *note =
        add_limit(q, "unexplained_waiting", NONE,
                  xprintf("A typical rank waits for others for %.0f%% of the step, though no rank is "
                          "slow beyond noise. Record more steps, and all ranks.",
                          percent_of_step(q, waiting)));
    add_time(note, "wait", waiting);
}

void note_cpu_noise(struct inquiry *q, const struct contrast *c)
{
    int64_t rank = rank_at(q, c->rank)->rank;
    add_limit(q, "within_noise", rank,
              xprintf("Rank %" PRId64
                      " computes %.0f%% longer than its peers. Healthy CPU ranks differ by as much, so "
                      "it is not named; see whether it does so in another run.",
                      rank, percent_more(c->own.of[COMPUTING], c->usual.of[COMPUTING])));
}

/* The first release called a rank that could not be read `truncated`, and scripts look for that. */
void note_omission(struct inquiry *q, const struct omission *omission)
{
    struct str cause = job_text(q->job, omission->cause), problem = job_text(q->job, omission->problem);
    bool unreadable_rank = omission->rank != NONE && str_is(cause, "unreadable");
    const struct rank *rank = job_rank(q->job, omission->rank);
    if (unreadable_rank && rank && rank->origin.truncated)
        return;

    struct finding *note =
        add_remark(q, unreadable_rank ? "truncated" : cause.p, omission->rank,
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
    add_limit(q, "no_device_work", rank,
              xprintf("The profile of rank %" PRId64
                      " holds no device work, so the rank is not judged. Record it with "
                      "the device's activity on.",
                      rank));
}

void note_only_sums(struct inquiry *q, const int_vec *ranks)
{
    struct buf text = {0};
    buf_printf(&text, "Only the steps' sums are known of rank%s ", plural(ranks->n));
    add_ranks(&text, ranks);
    buf_text(&text, ", so the costs are estimates, as if all ranks met once in a step. Analyzing their "
                    "timelines gives exact "
                    "ones.");
    add_remark(q, "only_sums", NONE, take_text(&text));
}

void note_cut_durations(struct inquiry *q, int64_t count)
{
    add_remark(q, "cut_durations", NONE,
               xprintf("The profiler gave %" PRId64
                       " kernel%s an impossible duration, which was cut at the next kernel "
                       "of its stream.",
                       count, plural((size_t)count)));
}

void note_unmatched(struct inquiry *q, size_t operations, const struct mismatches *mismatches)
{
    const char *reason = "they name no group or peer that has a profile here";
    if (mismatches->overfull_groups)
        reason = "more ranks claim a group than it has members, as when the files are of several jobs";
    else if (mismatches->uneven_steps)
        reason = "the members of a group have different ones in a step";

    struct finding *note =
        add_limit(q, "unmatched_collectives", NONE,
                  xprintf("%zu communication operation%s cannot be matched across ranks: %s. The "
                          "waiting in them cannot be seen.",
                          operations, plural(operations), reason));
    add_number(note, "operations", (double)operations);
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
    add_remark(
        q, "no_tick_rate", NONE,
        xstrdup("The marks have no tick rate, so costs are shares only. Keep info.json beside them, or give "
                "trace-read --tick-mhz."));
}

void note_on_host(struct inquiry *q)
{
    bool communicates = false;
    judged_each (rank, q)
        communicates |= rank_at(q, rank)->comm_ops.n > 0;

    /* Communication through the host's own threads shows that the job does run there. */
    if (!communicates)
        add_limit(
            q, "no_device_work", NONE,
            xstrdup("The profiles hold no device work, so this is judged as a job on the CPU. If it has a "
                    "device, record with the device's activity on."));
}

void note_derived_steps(struct inquiry *q)
{
    add_remark(
        q, "derived_steps", NONE,
        xstrdup("The profiles mark no steps, so a step is the period in which the work repeats; what lies "
                "outside whole periods is left out. --step-name picks other steps."));
}

void note_one_rank(struct inquiry *q)
{
    add_remark(q, "one_rank", NONE, xstrdup("Only one rank is here, so no ranks could be compared."));
}

void note_one_step(struct inquiry *q, bool unmarked)
{
    add_remark(
        q, "thin_evidence", NONE,
        xprintf("%s, so the evidence is thin: a stall looks like a habit. Record five steps or more.",
                unmarked ? "The profiles show no steps and are taken as one" : "The profiles hold one step"));
}

char *headline_of(const struct inquiry *q)
{
    bool limited = false;
    vec_each (f, &q->verdict->findings) {
        if (!f->is_note)
            return NULL;
        limited |= f->limits_verdict;
    }

    if (!q->verdict->ranks && q->job->omissions.n)
        return xstrdup("No verdict: no profile with steps could be read. The notes say why.");
    if (!q->verdict->ranks)
        return xstrdup("No verdict: these profiles hold no device work.");
    if (limited)
        return xstrdup("No finding in what could be judged, but that is no all-clear: see the notes.");
    return xstrdup("No finding: as far as these profiles show, nothing holds the job back.");
}
