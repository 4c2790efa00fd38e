/* Transfers whose sizes keep a link under the bandwidth that it reaches elsewhere in the same profile. Only
 * the sub-tasks of communication operators show these. */
#include <math.h>

#include "advice/advice.h"
#include "analysis/bandwidth.h"
#include "analysis/transfers.h"

/* A DMA engine within a host is fastest on multiples of this many bytes. */
enum { ALIGNMENT = 512 };
/* The sizes from which the vendor's advisor expects the full bandwidth of a link. */
enum { FULL_SIZE_WITHIN_HOST = 16000000, FULL_SIZE_REMOTE = 1000000 };
/* Steps repeat, so this many transfers show the shares. */
enum { MAX_TRANSFERS = 50000 };
/* Every job has some small transfers. They are worth merging if that saves this share of all transfer time.
 */
#define MIN_SHARE_SAVED_BY_MERGING 0.1

/* The transfers of one operator name and transport, with sizes within a factor of two. */
struct packet_sum {
    uint32_t name, transport;
    int octave;
    bool is_remote, is_unaligned, is_small;
    struct traffic traffic;
};

struct packet_sums {
    MAP(struct packet_sum) sums;
    size_t transfers;
};

static void add_traffic(struct traffic *sum, struct traffic more)
{
    sum->count += more.count;
    sum->size += more.size;
    sum->dur += more.dur;
}

static void add_transfer(struct packet_sums *state, uint32_t name, const struct action *transfer)
{
    struct packet_sum key = {name, transfer->task->transport, ilogb((double)transfer->size)};
    key.is_remote = transfer->task->role == TASK_PAYLOAD;
    key.is_unaligned = !key.is_remote && transfer->size > ALIGNMENT && transfer->size % ALIGNMENT != 0;
    key.is_small = transfer->size < (key.is_remote ? FULL_SIZE_REMOTE : FULL_SIZE_WITHIN_HOST);

    struct packet_sum *sum =
        map_at(&state->sums, KEY(name, key.transport, key.octave, key.is_unaligned, key.is_small));
    if (!sum->traffic.count)
        *sum = key;
    add_traffic(&sum->traffic, (struct traffic){1, transfer->size, transfer->dur});
    state->transfers++;
}

static void add_window(void *context, struct job *job, const struct rank *rank)
{
    struct packet_sums *state = context;
    (void)job;
    if (!rank->tasks.n || state->transfers >= MAX_TRANSFERS)
        return;

    MAP(uint32_t) row_names = {0}; /* by the operator's own name */
    vec_each (work, &rank->work)
        if (work->kind == KIND_COMM)
            *map_at(&row_names, KEY(work->name)) = lasting_name(work);

    for (struct operator_pass pass = {rank}; operator_next(&pass);) {
        const uint32_t *name = map_find(&row_names, KEY(pass.op->name));
        vec_each (action, &pass.actions)
            if (is_transfer(action) && !action->task->local && action->size > 0)
                add_transfer(state, name ? *name : pass.op->name, action);
    }
    map_free(&row_names);
}

static void release(void *context)
{
    struct packet_sums *state = context;
    map_free(&state->sums);
}

/* Which transfers a fix changes, and which others show the bandwidth that they would then have. */
struct packet_fix {
    bool (*changes)(const struct packet_sum *sum);
    bool needs_same_size;
};

struct row_time {
    double all, saved;
};

struct estimate {
    struct traffic all, changed;
    double compared_bytes, time_before, time_after; /* of the changed ones that have others to compare with */
    MAP(struct row_time) by_name;
};

/* NAN where the profile has no transfers to compare with. */
static double time_after_fix(const struct packet_sums *state, const struct packet_sum *sum,
                             struct packet_fix fix)
{
    struct traffic others = {0};
    vec_each (other, &state->sums)
        if (!fix.changes(other) && other->transport == sum->transport &&
            (!fix.needs_same_size || other->octave == sum->octave))
            add_traffic(&others, other->traffic);

    return others.dur > 0 ? (double)sum->traffic.size * (double)others.dur / (double)others.size : NAN;
}

/* The caller frees `by_name`. */
static struct estimate estimate_fix(const struct packet_sums *state, struct packet_fix fix)
{
    struct estimate e = {0};
    vec_each (sum, &state->sums) {
        double before = (double)sum->traffic.dur;
        struct row_time *row = map_at(&e.by_name, KEY(sum->name));
        row->all += before;
        add_traffic(&e.all, sum->traffic);
        if (!fix.changes(sum))
            continue;

        add_traffic(&e.changed, sum->traffic);
        double after = time_after_fix(state, sum, fix);
        if (isnan(after))
            continue;

        e.compared_bytes += (double)sum->traffic.size;
        e.time_before += before;
        e.time_after += after;
        row->saved += before - after;
    }
    return e;
}

/* An operator's transfer gets shorter by the share that its sub-tasks' transfers do. */
static void save_transfers(const struct estimate *e, const struct advice_input *in, struct proposal *p)
{
    vec_each (row, &in->kernels->rows) {
        const struct row_time *time = row->kind == KIND_COMM ? map_find(&e->by_name, KEY(row->name)) : NULL;
        if (time && time->saved > 0)
            save_time(p, row, time->saved / time->all);
    }

    assume_number(p, "transfers", (double)e->changed.count);
    assume_number(p, "bandwidth", e->compared_bytes / e->time_before);
    assume_number(p, "peers_bandwidth", e->compared_bytes / e->time_after);
}

static double percent_changed(const struct estimate *e)
{
    return ceil(100 * (double)e->changed.count / (double)e->all.count);
}

static bool is_unaligned(const struct packet_sum *sum)
{
    return sum->is_unaligned;
}

static void propose_alignment(void *state, const struct advice_input *in, struct proposal *p)
{
    struct estimate e = estimate_fix(state, (struct packet_fix){is_unaligned, .needs_same_size = true});
    if (e.changed.count) {
        char *comparison = e.time_before > 0
                               ? xprintf("They run at %.3g GB/s; aligned ones of their size reach %.3g GB/s.",
                                         e.compared_bytes / e.time_before, e.compared_bytes / e.time_after)
                               : xstrdup("No aligned transfer of their size shows what that costs.");
        p->summary = xprintf("%.0f%% of the transfers are no multiple of %d bytes. %s", percent_changed(&e),
                             ALIGNMENT, comparison);
        p->advice = xprintf("Pad the tensors%s, so that each rank's part is a multiple of %d bytes.",
                            in->is_serving ? "" : " or buckets", ALIGNMENT);
        save_transfers(&e, in, p);
        xfree(comparison);
    }
    map_free(&e.by_name);
}

static bool is_small(const struct packet_sum *sum)
{
    return sum->is_small;
}

static void propose_merging(void *state, const struct advice_input *in, struct proposal *p)
{
    struct estimate e = estimate_fix(state, (struct packet_fix){is_small});
    if (e.time_before - e.time_after > MIN_SHARE_SAVED_BY_MERGING * (double)e.all.dur) {
        p->summary =
            xprintf("%.0f%% of the transfers are too small to fill their link. They run at %.3g GB/s; "
                    "large ones reach %.3g GB/s.",
                    percent_changed(&e), e.compared_bytes / e.time_before, e.compared_bytes / e.time_after);
        p->advice = xprintf("Send fewer and larger messages: %s.",
                            in->is_serving ? "larger batches, or fewer tensor-parallel ranks"
                                           : "larger gradient buckets, or a larger microbatch");
        save_transfers(&e, in, p);
    }
    map_free(&e.by_name);
}

const struct advice_rule unaligned_transfer_rule = {"unaligned_transfer", sizeof(struct packet_sums),
                                                    add_window, release, propose_alignment};
const struct advice_rule small_packets_rule = {"small_packets", sizeof(struct packet_sums), add_window,
                                               release, propose_merging};
