#include "synth/run.h"

#include <math.h>

#include "synth/names.h"
#include "synth/program.h"

enum {
    STREAM_GAP = MICROSECOND,          /* between two pieces of work on a stream */
    LAUNCH_LATENCY = 2 * MICROSECOND,  /* from an operator's end to its work on an idle stream */
    SHORTEST_LAUNCH = 4 * MICROSECOND, /* leaves room for the runtime calls in an operator */
    COPY_LATENCY = 15 * MICROSECOND,   /* from a copy's call to its start */
    COPY_RETURN = 3 * MICROSECOND,     /* from its end to the call's */
    SYNC_RETURN = 10 * MICROSECOND,    /* from the end of a stream's work to the end of the wait for it */
    ALL_REDUCE_CLOSING = MICROSECOND   /* after the transfer */
};

struct rank_state {
    struct program_state program;
    size_t step_act, next_act; /* indexes in the rank's acts */
    bool launched;             /* the next act has started, and waits for other ranks */
    int64_t host;              /* when the host is free */
    int64_t streams[STREAM_COUNT];
};

/* The buffered sends from one rank to another, in this step. */
struct mailbox {
    int_vec ends;
    size_t received;
};

struct simulation {
    const struct model *model;
    struct synth_run run;
    struct rank_state *ranks;
    int_vec runnable;              /* ranks that may be able to go on */
    MAP(int32_t) members_waiting;  /* by group */
    MAP(struct mailbox) mailboxes; /* by sender and receiver */
};

static bool matches(struct scale *scale, const char *name)
{
    if (!name || !*name)
        return false;

    struct str text = str_of(name);
    return pattern_cut(&scale->pattern, &text);
}

static void apply_scales(const struct model *model, struct act *act)
{
    for (size_t i = 0; i < model->scale_count; i++) {
        struct scale *scale = &model->scales[i];

        if (matches(scale, act->frame) || matches(scale, synth_op_name(model->format, act)))
            act->host_dur = llround((double)act->host_dur * scale->factor);

        if (matches(scale, synth_device_name(model->format, act).text)) {
            act->dur = llround((double)act->dur * scale->factor);
            act->comm.transfer = llround((double)act->comm.transfer * scale->factor);
        }
    }
}

static struct act *next_act(const struct simulation *s, int64_t rank)
{
    return &s->run.acts.v[rank].v[s->ranks[rank].next_act];
}

/* When the streams that the act depends on are ready for it. */
static int64_t streams_ready(const struct rank_state *r, const struct act *act)
{
    int64_t ready = MAX(r->streams[STREAM_COMPUTE], r->streams[act->stream]);
    if (act->needs_buckets)
        ready = MAX(ready, MAX(r->streams[STREAM_COLLECTIVES], r->streams[STREAM_GRADIENTS]));
    return ready + STREAM_GAP;
}

/* Runs the host's part, which gives the device's part its start. */
static void launch(struct rank_state *r, struct act *act)
{
    act->host_ts = r->host;

    if (act->type == ACT_SYNC) {
        act->host_dur = MAX(r->streams[STREAM_COMPUTE] - r->host, 0) + SYNC_RETURN;
    } else if (act->type == ACT_COPY) {
        act->ts = MAX(streams_ready(r, act), r->host + COPY_LATENCY);
        act->host_dur = act->ts + act->dur + COPY_RETURN - r->host;
    } else if (act->type == ACT_KERNEL || act_communicates(act)) {
        act->host_dur = MAX(act->host_dur, SHORTEST_LAUNCH);
        act->ts = MAX(streams_ready(r, act), r->host + act->host_dur + LAUNCH_LATENCY);
    }

    r->host += act->host_dur;
    r->launched = true;
}

static void go_on(struct rank_state *r)
{
    r->launched = false;
    r->next_act++;
}

static void end_device_work(struct rank_state *r, struct act *act, int64_t end)
{
    act->dur = end - act->ts;
    r->streams[act->stream] = end;
    if (!act->overlaps)
        r->streams[STREAM_COMPUTE] = end;
    go_on(r);
}

/* Ends the next act of every member, all of whom have come. */
static void end_together(struct simulation *s, struct synth_group group)
{
    int64_t transfer = next_act(s, group.first)->comm.transfer;
    size_t arrivals = s->run.arrivals.n;
    int64_t start = 0;
    int32_t latest = 0;
    double slowest_link = 1;

    for (int32_t index = 0; index < group.size; index++) {
        const struct act *act = next_act(s, synth_member(group, index));
        vec_push(&s->run.arrivals, act->ts);
        slowest_link = fmax(slowest_link, act->comm.link_factor);
        if (act->ts > start) {
            start = act->ts;
            latest = index;
        }
    }

    int64_t end = start + llround((double)transfer * slowest_link);
    if (next_act(s, group.first)->type == ACT_ALL_REDUCE)
        end += ALL_REDUCE_CLOSING;

    for (int32_t index = 0; index < group.size; index++) {
        int64_t rank = synth_member(group, index);
        struct act *act = next_act(s, rank);
        act->comm.transfer = transfer;
        act->comm.latest = latest;
        act->comm.arrivals = arrivals;
        end_device_work(&s->ranks[rank], act, end);
        vec_push(&s->runnable, rank);
    }
}

static void join(struct simulation *s, struct synth_group group)
{
    int32_t *waiting = map_at(&s->members_waiting, KEY(group.id));
    if (++*waiting < group.size)
        return;

    *waiting = 0;
    end_together(s, group);
}

static void send_buffered(struct simulation *s, int64_t rank, struct act *act)
{
    struct mailbox *mailbox = map_at(&s->mailboxes, KEY(rank, act->comm.peer));
    int64_t end = act->ts + act->comm.transfer;

    vec_push(&mailbox->ends, end);
    vec_push(&s->runnable, act->comm.peer);
    end_device_work(&s->ranks[rank], act, end);
}

/* It does nothing while the send is still to come. */
static void receive_buffered(struct simulation *s, int64_t rank, struct act *act)
{
    struct mailbox *mailbox = map_at(&s->mailboxes, KEY(act->comm.peer, rank));
    if (mailbox->received == mailbox->ends.n)
        return;

    int64_t sent = mailbox->ends.v[mailbox->received++];
    end_device_work(&s->ranks[rank], act, MAX(act->ts, sent) + act->comm.transfer);
}

static bool is_buffered(const struct simulation *s, const struct act *act)
{
    return act->stream == STREAM_PIPELINE && s->model->sends == SENDS_BUFFERED;
}

/* Starts the rank's next act, and ends it too unless it needs a rank that has not come yet. */
static void start_act(struct simulation *s, int64_t rank, struct act *act)
{
    struct rank_state *r = &s->ranks[rank];
    apply_scales(s->model, act);
    launch(r, act);

    if (act->type == ACT_KERNEL || act->type == ACT_COPY)
        end_device_work(r, act, act->ts + act->dur);
    else if (!act_communicates(act))
        go_on(r);
    else if (act->type == ACT_ALL_REDUCE)
        join(s, act->comm.group);
    else if (!is_buffered(s, act))
        join(s, synth_pair(s->model, rank, act->comm.peer));
    else if (act->type == ACT_SEND)
        send_buffered(s, rank, act);
}

/* Runs a rank to the end of its step, or until it needs another rank. */
static void advance(struct simulation *s, int64_t rank)
{
    struct rank_state *r = &s->ranks[rank];

    while (r->next_act < s->run.acts.v[rank].n) {
        struct act *act = next_act(s, rank);
        if (!r->launched)
            start_act(s, rank, act);
        if (r->launched && is_buffered(s, act))
            receive_buffered(s, rank, act);
        if (r->launched)
            return;
    }
}

static void run_step(struct simulation *s, int64_t step)
{
    for (int64_t rank = 0; rank < s->model->ranks; rank++) {
        struct rank_state *r = &s->ranks[rank];
        r->step_act = r->next_act = s->run.acts.v[rank].n;
        synth_program_step(s->model, rank, step, &r->program, &s->run.acts.v[rank]);
        vec_push(&s->runnable, rank);
    }

    while (s->runnable.n)
        advance(s, s->runnable.v[--s->runnable.n]);

    int64_t end = 0;
    for (int64_t rank = 0; rank < s->model->ranks; rank++) {
        const struct rank_state *r = &s->ranks[rank];
        struct act *step_act = &s->run.acts.v[rank].v[r->step_act];
        step_act->host_dur = r->host - step_act->host_ts;
        end = MAX(end, r->host);
    }
    vec_push(&s->run.step_ends, end);

    vec_each (mailbox, &s->mailboxes)
        mailbox->ends.n = mailbox->received = 0;
}

static void forget_acts(struct synth_run *run)
{
    vec_each (acts, &run->acts)
        acts->n = 0;
    run->arrivals.n = 0;
}

static struct synth_run run_steps(const struct model *model, bool keep_acts)
{
    struct simulation s = {.model = model, .ranks = xcalloc((size_t)model->ranks, sizeof *s.ranks)};
    for (int64_t rank = 0; rank < model->ranks; rank++)
        vec_push(&s.run.acts, (act_list){0});

    for (int64_t step = 0; step < model->steps; step++) {
        run_step(&s, step);
        if (!keep_acts)
            forget_acts(&s.run);
    }

    vec_each (mailbox, &s.mailboxes)
        vec_free(&mailbox->ends);
    map_free(&s.mailboxes);
    map_free(&s.members_waiting);
    vec_free(&s.runnable);
    xfree(s.ranks);
    return s.run;
}

/* Each host's clock is off by up to the skew, either way, from one that is ahead by the skew. No time is then
 * below 0. */
static void skew_clocks(const struct model *model, struct synth_run *run)
{
    for (int64_t rank = 0; rank < model->ranks; rank++) {
        double share = synth_random(model, RANDOM_CLOCKS, rank / RANKS_IN_HOST, 0);
        int64_t offset = llround((double)model->skew * 2 * share);

        vec_each (act, &run->acts.v[rank]) {
            act->host_ts += offset;
            act->ts += offset;
        }
    }
}

struct synth_run synth_simulate(const struct model *model)
{
    struct synth_run run = run_steps(model, true);
    skew_clocks(model, &run);
    return run;
}

int64_t synth_total_time(const struct model *model)
{
    struct synth_run run = run_steps(model, false);
    int64_t total = *vec_last(&run.step_ends);
    synth_run_free(&run);
    return total;
}

void synth_run_free(struct synth_run *run)
{
    vec_each (acts, &run->acts)
        vec_free(acts);
    vec_free(&run->acts);
    vec_free(&run->arrivals);
    vec_free(&run->step_ends);
}
