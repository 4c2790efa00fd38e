#include "timeline/hosts.h"

/* Work cannot start before its launch, but the two clocks disagree by some tens of microseconds. */
enum { CLOCK_SLACK = 100000 };

/* How well the calls of one host process explain the work of one device process. */
struct evidence {
    int64_t launched;       /* pieces of work that follow a call with their id */
    int64_t shortest_delay; /* the true host sometimes finds the device idle */
};

struct process_info {
    bool has_work, has_threads, has_device;
    uint32_t host; /* of its lanes that are no host threads */
    int64_t rank;
    bool has_rank, mixed_ranks;
};

typedef MAP(struct process_info) process_map; /* by pid */
typedef MAP(struct evidence) evidence_map;    /* by the device's pid, then the host's */

static void note_rank(struct process_info *process, int64_t rank)
{
    if (rank == NONE)
        return;
    process->mixed_ranks |= process->has_rank && process->rank != rank;
    process->has_rank = true;
    process->rank = rank;
}

/* Tools that merge traces put the rank before each pid, as in "[TP01] 501". */
static struct str pid_prefix(const struct timeline *t, uint32_t pid)
{
    struct str text = timeline_text(t, pid);
    while (text.n && is_digit(text.p[text.n - 1]))
        text.n--;
    return text;
}

static void gather_evidence(const struct timeline *t, struct spool *samples, struct spool *all_calls,
                            process_map *processes, evidence_map *evidence)
{
    struct lookup calls = lookup_open(all_calls);

    spool_each (struct keyed, sample, samples) {
        const struct event *work = &sample.event;
        if (t->lanes.v[work->lane].on_host)
            continue;

        uint32_t device = t->lanes.v[work->lane].pid;
        map_at(processes, KEY(device))->has_work = true;

        lookup_key(&calls, sample.key);
        vec_each (item, &calls.found) {
            const struct event *call = &item->event;
            if (work->ts < call->ts - CLOCK_SLACK)
                continue;

            struct evidence *found = map_at(evidence, KEY(device, t->lanes.v[call->lane].pid));
            int64_t delay = llabs(work->ts - call->ts);
            if (!found->launched++ || delay < found->shortest_delay)
                found->shortest_delay = delay;
        }
    }
    lookup_close(&calls);
}

/* A possible host of a device process. The members count in this order. */
struct candidate {
    bool same_process, same_rank, same_prefix;
    struct evidence evidence;
};

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    if (a->same_process != b->same_process)
        return a->same_process;
    if (a->same_rank != b->same_rank)
        return a->same_rank;
    if (a->same_prefix != b->same_prefix)
        return a->same_prefix;
    if (a->evidence.launched != b->evidence.launched)
        return a->evidence.launched > b->evidence.launched;
    return a->evidence.shortest_delay < b->evidence.shortest_delay;
}

static uint32_t likeliest_host(const struct timeline *t, const process_map *processes,
                               const evidence_map *evidence, const struct process_info *device)
{
    uint32_t device_pid = (uint32_t)map_ints(processes, device)[0], best_pid = 0;
    struct candidate best = {0};

    vec_each (host, processes) {
        uint32_t pid = (uint32_t)map_ints(processes, host)[0];
        const struct evidence *found = map_find(evidence, KEY(device_pid, pid));
        if (!found)
            continue;

        struct candidate candidate = {pid == device_pid,
                                      host->has_rank && device->has_rank && host->rank == device->rank,
                                      str_equal(pid_prefix(t, pid), pid_prefix(t, device_pid)), *found};
        if (!best_pid || is_better(&candidate, &best)) {
            best = candidate;
            best_pid = pid;
        }
    }
    return best_pid;
}

static void choose_hosts(struct timeline *t, struct spool *samples, struct spool *calls,
                         process_map *processes)
{
    evidence_map evidence = {0};
    vec_each (lane, &t->lanes)
        map_at(processes, KEY(lane->pid))->has_threads |= lane->on_host;
    gather_evidence(t, samples, calls, processes, &evidence);

    vec_each (process, processes) {
        if (process->has_work)
            process->host = likeliest_host(t, processes, &evidence, process);
        if (!process->host && (!process->has_work || process->has_threads))
            process->host = (uint32_t)map_ints(processes, process)[0];
    }
    map_free(&evidence);
}

void timeline_find_hosts(struct timeline *t, struct spool *samples, struct spool *calls)
{
    process_map processes = {0};
    vec_each (lane, &t->lanes)
        note_rank(map_at(&processes, KEY(lane->pid)), lane->rank);
    choose_hosts(t, samples, calls, &processes);

    vec_each (lane, &t->lanes) {
        /* PyTorch puts some frames under pid 0, which is also that of the first device. */
        lane->host = lane->on_host ? lane->pid : map_at(&processes, KEY(lane->pid))->host;
        if (!lane->host)
            continue;

        struct process_info *host = map_at(&processes, KEY(lane->host));
        host->has_device |= lane->host != lane->pid;
        note_rank(host, lane->rank);
    }
    vec_each (lane, &t->lanes) {
        const struct process_info *process = map_at(&processes, KEY(lane->host ? lane->host : lane->pid));
        lane->has_own_device = process->has_device;
        if (lane->rank == NONE && process->has_rank && !process->mixed_ranks)
            lane->rank = process->rank;
    }
    map_free(&processes);
}
