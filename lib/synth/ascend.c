#include "synth/ascend.h"

#include <inttypes.h>

/* The length of a wait for a peer that is already there, in nanoseconds. */
enum { NOTIFY_TIME = 20 };

static struct synth_subtask wait_task(const struct act *act, int64_t plane, int64_t self, int64_t peer,
                                      int64_t dur)
{
    return (struct synth_subtask){
        .name = "Notify_Wait", .plane = plane, .ts = act->ts, .dur = dur, .src = self, .dst = peer};
}

/* The transfer that follows a wait, on its plane and with its peer. */
static struct synth_subtask transfer_task(struct synth_subtask wait, int64_t ts, int64_t dur, int64_t size)
{
    struct synth_subtask task = wait;
    task.is_transfer = true;
    task.name = "Memcpy";
    task.ts = ts;
    task.dur = dur;
    task.size = size;
    return task;
}

static size_t exchange_subtasks(const struct synth_rank *r, const struct act *act,
                                struct synth_subtask *tasks)
{
    const struct act_comm *comm = &act->comm;
    int64_t wait = act->dur - comm->transfer;

    tasks[0] = wait_task(act, 0, synth_member_index(comm->group, r->rank),
                         synth_member_index(comm->group, comm->peer), wait);
    tasks[1] = transfer_task(tasks[0], act->ts + wait, comm->transfer, act->size);
    return 2;
}

/* Each plane waits for one peer, and then reads from it. The peers are the next members of the group; in a
 * large group, the last plane takes the latest member if no other plane has it. */
static size_t all_reduce_subtasks(const struct synth_rank *r, const struct act *act,
                                  struct synth_subtask *tasks)
{
    const struct act_comm *comm = &act->comm;
    const int64_t *arrivals = r->run->arrivals.v + comm->arrivals;
    int64_t members = comm->group.size;
    int64_t self = synth_member_index(comm->group, r->rank);
    int64_t planes = MIN(members - 1, (int64_t)MAX_PLANES);
    bool latest_is_far = (comm->latest - self + members) % members > planes;
    int64_t start = act->ts + arrivals[comm->latest] - arrivals[self] + NOTIFY_TIME;
    size_t count = 0;

    for (int64_t plane = 0; plane < planes; plane++) {
        int64_t peer = (self + 1 + plane) % members;
        if (plane == planes - 1 && latest_is_far)
            peer = comm->latest;

        int64_t transfer = comm->transfer;
        if (plane == 0)
            transfer = (int64_t)((double)transfer * comm->link_factor);

        struct synth_subtask wait =
            wait_task(act, plane, self, peer, MAX(arrivals[peer] - arrivals[self], 0) + NOTIFY_TIME);
        tasks[count++] = wait;
        tasks[count++] = transfer_task(wait, start, transfer, act->size / planes);
    }
    return count;
}

size_t synth_subtasks(const struct synth_rank *r, const struct act *act, struct synth_subtask *tasks)
{
    if (act->type == ACT_ALL_REDUCE)
        return all_reduce_subtasks(r, act, tasks);
    return exchange_subtasks(r, act, tasks);
}

struct ascend_calls synth_ascend_calls(const struct synth_rank *r, const struct act *act)
{
    if (act->type == ACT_COPY || act->type == ACT_SYNC)
        return (struct ascend_calls){.launch_tid = r->pid,
                                     .launch_ts = act->host_ts + CALL_OPENING,
                                     .launch_dur = act->host_dur - CALL_OPENING - CALL_CLOSING,
                                     .direct_call =
                                         act->type == ACT_COPY ? "aclrtMemcpy" : "aclrtSynchronizeStream"};

    int64_t quarter = act->host_dur / 4;
    return (struct ascend_calls){.queued = true,
                                 .enqueue_ts = act->host_ts + 2 * quarter,
                                 .dequeue_ts = act->host_ts + 2 * quarter + quarter / 2,
                                 .queue_dur = quarter,
                                 .launch_tid = r->pid + 1,
                                 .launch_ts = act->host_ts + 3 * quarter,
                                 .launch_dur = quarter / 4};
}

static void put_group(const struct synth_rank *r, struct synth_group group, struct buf *out)
{
    buf_printf(out, "\"%s\": {", synth_group_name(group).text);
    if (group.id == synth_pipeline_group(r->model, r->rank).id)
        buf_text(out, "\"group_name\": \"pp\", ");

    buf_text(out, "\"global_ranks\": [");
    for (int32_t index = 0; index < group.size; index++)
        buf_printf(out, "%s%" PRId64, index ? ", " : "", synth_member(group, index));
    buf_text(out, "]}");
}

static void put_groups(const struct synth_rank *r, struct buf *out)
{
    MAP(bool) written = {0};

    vec_each (act, r->acts) {
        if (!act_communicates(act) || map_find(&written, KEY(act->comm.group.id)))
            continue;

        if (written.n)
            buf_text(out, ", ");
        put_group(r, act->comm.group, out);
        *map_at(&written, KEY(act->comm.group.id)) = true;
    }
    map_free(&written);
}

int synth_ascend_metadata(const struct synth_rank *r)
{
    struct buf info = {0};
    buf_printf(&info, "{\"rank_id\": %" PRId64 "}\n", r->rank);
    char *name = xprintf("rank%" PRId64 "_ascend_pt/profiler_info_%" PRId64 ".json", r->rank, r->rank);
    if (synth_save(r, name, &info, false))
        return -1;

    struct buf metadata = {0};
    buf_printf(&metadata, "{\"distributed_args\": {\"world_size\": %" PRId64 "}, \"parallel_group_info\": {",
               r->model->ranks);
    put_groups(r, &metadata);
    buf_text(&metadata, "}}\n");
    return synth_save(r, xprintf("rank%" PRId64 "_ascend_pt/profiler_metadata.json", r->rank), &metadata,
                      false);
}
