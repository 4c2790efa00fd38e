/* Reduces a rank's ring to what the verdict needs: where it is blocked, and how far it has come in each
 * group. */
#include "base/sort.h"
#include "hang/state.h"

/* Keeps a digest small whatever the ring holds. Calls behind so many unfinished ones decide nothing. */
enum { MAX_OPEN_CALLS = 64, MAX_CHANNELS = 64 };

/* What the members of a collective must agree on. An operation that is not here may differ in size and type.
 */
static const struct operation {
    const char *name;
    bool same_input, same_output, rooted;
} operations[] = {
    {"all_reduce", .same_input = true},
    {"allreduce_coalesced", .same_input = true},
    {"all_reduce_coalesced", .same_input = true},
    {"all_gather", .same_output = true},
    {"_all_gather_base", .same_input = true},
    {"all_gather_base", .same_input = true},
    {"all_gather_into_tensor", .same_input = true},
    {"all_gather_into_tensor_coalesced", .same_input = true},
    {"reduce_scatter", .same_input = true},
    {"_reduce_scatter_base", .same_input = true},
    {"reduce_scatter_base", .same_input = true},
    {"reduce_scatter_tensor", .same_input = true},
    {"reduce_scatter_tensor_coalesced", .same_input = true},
    {"broadcast", .same_input = true, .rooted = true},
    {"reduce", .same_input = true, .rooted = true},
    {"_broadcast_oop", .rooted = true},
    {"_reduce_oop", .rooted = true},
    {"gather", .rooted = true},
    {"scatter", .rooted = true},
};

struct hang *hang_new(const struct intern *names)
{
    struct hang *hang = xcalloc(1, sizeof *hang);
    hang->names = names;
    hang->last_time = NONE;
    return hang;
}

void grow_ranks(struct hang *hang, int64_t count)
{
    while ((int64_t)hang->ranks.n < count)
        vec_push(&hang->ranks, (struct rank){0});
}

struct progress *progress_in(const struct rank *rank, uint32_t group)
{
    vec_each (progress, &rank->progress)
        if (progress->group == group)
            return progress;
    return NULL;
}

/* The elements of all tensors in a list of shapes, such as [[2,3],[4]]. NONE if it has no tensor. */
static int64_t count_elements(struct str shapes)
{
    uint64_t total = 0, product = 1, number = 0;
    int64_t depth = 0;
    bool any = false;

    for (size_t i = 0; i < shapes.n; i++) {
        char c = shapes.p[i];
        if (is_digit(c)) {
            number = number * 10 + (uint64_t)(c - '0');
            continue;
        }

        if (i && is_digit(shapes.p[i - 1]))
            product *= number;
        number = 0;
        if (c == '[') {
            depth++;
            product = 1;
        } else if (c == ']' && depth-- == 2) {
            total += product;
            any = true;
        }
    }
    return any ? (int64_t)(total & INT64_MAX) : NONE;
}

static struct call call_of(const struct hang *hang, const struct dump_call *entry)
{
    struct call call = {
        .id = {entry->operation, entry->group, entry->group_desc, entry->site,
               entry->direction ? entry->p2p_seq : entry->seq},
        .direction = entry->direction,
        .self = entry->self,
        .peer = entry->peer,
        .local_group = entry->local_group,
        .created = entry->created,
        .timeout = entry->timeout,
        .elements = NONE,
        .sizes = entry->input_sizes,
        .mixed_count = entry->p2p_seq > 0,
    };

    for (const struct operation *op = operations; op < operations + COUNT_OF(operations); op++) {
        if (!str_is(name_text(hang->names, entry->operation), op->name))
            continue;

        call.rooted = op->rooted;
        if (op->same_output)
            call.sizes = entry->output_sizes;
        if (op->same_input || op->same_output) {
            call.elements = count_elements(name_text(hang->names, call.sizes));
            call.dtypes = entry->input_dtypes;
        }
    }
    return call;
}

static const struct dump_status *status_of(const struct dump *dump, int64_t local_group)
{
    vec_each (status, &dump->statuses)
        if (status->local_group == local_group)
            return status;
    return NULL;
}

/* What is derived for each entry of the ring. */
struct mark {
    bool finished;
    bool closes_batch; /* of sends and receives; it is no call of its own */
    size_t batch;      /* the index of the entry that closes its batch, else its own */
};

/* The calls of a batch are never updated. The entry that follows them and closes the batch has their state.
 */
static void mark_batch(const struct dump *dump, struct mark *marks, size_t closer)
{
    const struct dump_call *calls = dump->calls.v, *last = &calls[closer - 1];

    if (!last->direction && (calls[closer].is_p2p || last->seq != calls[closer].seq))
        return;

    for (size_t i = closer; i--;) {
        if (calls[i].group != calls[closer].group || calls[i].seq != last->seq ||
            calls[i].p2p_seq != last->p2p_seq || !calls[i].direction != !last->direction ||
            marks[i].batch != i)
            break;

        marks[i].finished = marks[closer].finished;
        marks[i].batch = closer;
        marks[closer].closes_batch = last->direction != CALL_COLLECTIVE;
    }
}

/* A dump of unfinished calls alone keeps the calls of old batches, without the entries that closed them. */
static bool status_shows_finished(const struct dump *dump, const struct dump_call *entry)
{
    const struct dump_status *status = status_of(dump, entry->local_group);
    int64_t seq = entry->direction ? entry->p2p_seq : entry->seq;

    if (!status || (!entry->direction && entry->p2p_seq > 0))
        return false;
    return seq != NONE && seq <= status->completed && status->completed <= status->enqueued;
}

static struct mark *mark_entries(const struct hang *hang, const struct dump *dump, struct rank *rank)
{
    struct mark *marks = xcalloc(dump->calls.n + 1, sizeof *marks);
    uint32_t coalesced = intern_find(hang->names, STR("coalesced"));
    bool any_retired = false;

    vec_each (entry, &dump->calls) {
        rank->has_device |= entry->state != CALL_SCHEDULED;
        any_retired |= entry->retired;
    }

    for (size_t i = 0; i < dump->calls.n; i++) {
        const struct dump_call *entry = &dump->calls.v[i];
        marks[i].batch = i;
        marks[i].finished = entry->state == CALL_COMPLETED || (entry->retired && !rank->has_device);
        if (!marks[i].finished && (entry->retired || !any_retired))
            marks[i].finished = status_shows_finished(dump, entry);

        if (entry->operation == coalesced && !entry->direction) {
            marks[i].closes_batch = entry->is_p2p;
            if (i)
                mark_batch(dump, marks, i);
            rank->has_batches |= marks[i].closes_batch;
        }
    }
    return marks;
}

static struct channel *channel_of(struct rank *rank, const struct dump_call *entry)
{
    vec_each (channel, &rank->channels)
        if (channel->group == entry->group && channel->peer == entry->peer &&
            channel->direction == entry->direction)
            return channel;

    if (rank->channels.n == MAX_CHANNELS)
        return NULL;
    vec_push(&rank->channels, (struct channel){entry->group, entry->direction, entry->peer, 0, 0, NONE});
    return vec_last(&rank->channels);
}

static void count_entry(struct rank *rank, const struct dump_call *entry, const struct mark *mark)
{
    struct progress *progress = progress_in(rank, entry->group);
    if (!progress) {
        vec_push(&rank->progress,
                 (struct progress){.group = entry->group, .local_group = entry->local_group});
        progress = vec_last(&rank->progress);
    }

    progress->issued = MAX(progress->issued, entry->seq);
    if (mark->finished && !entry->direction && !mark->closes_batch)
        progress->finished = MAX(progress->finished, entry->seq);

    struct channel *channel = entry->direction ? channel_of(rank, entry) : NULL;
    if (channel) {
        progress->transfers = MAX(progress->transfers, entry->p2p_seq);
        progress->open_transfers += !mark->finished;
        channel->calls++;
        if (mark->finished) {
            channel->finished = channel->calls;
            channel->last_finished_seq = entry->p2p_seq;
        }
    }

    rank->last_time = MAX(rank->last_time, MAX(entry->created, MAX(entry->started, entry->completed)));
}

static bool is_first_open(const struct rank *rank, const struct dump_call *entry)
{
    vec_each (call, &rank->open)
        if (call->id.group == entry->group && call->direction == entry->direction &&
            (!entry->direction || call->peer == entry->peer))
            return false;
    return rank->open.n < MAX_OPEN_CALLS;
}

/* A device runs the calls of a group, or of a channel, in order. So a later finished call vouches for this
 * one. */
static bool overtaken(struct rank *rank, const struct dump_call *entry)
{
    if (!rank->has_device)
        return false;
    if (!entry->direction)
        return entry->seq <= progress_in(rank, entry->group)->finished;

    const struct channel *channel = channel_of(rank, entry);
    return channel && entry->p2p_seq < channel->last_finished_seq;
}

static bool same_step_of_program(const struct dump_call *a, const struct dump_call *b)
{
    return a->group == b->group && a->operation == b->operation && a->site == b->site && a->peer == b->peer;
}

static bool is_unusual(const struct dump *dump, size_t index)
{
    const struct dump_call *calls = dump->calls.v;
    bool comparable = false;

    for (size_t i = 1; i < index; i++) {
        if (!same_step_of_program(&calls[i - 1], &calls[index - 1]))
            continue;
        if (same_step_of_program(&calls[i], &calls[index]))
            return false;
        comparable = true;
    }
    return comparable;
}

static void keep_open_calls(const struct hang *hang, const struct dump *dump, const struct mark *marks,
                            struct rank *rank)
{
    size_t blocking_batch = 0;

    for (size_t i = 0; i < dump->calls.n; i++) {
        const struct dump_call *entry = &dump->calls.v[i];
        if (marks[i].finished || marks[i].closes_batch || !is_first_open(rank, entry) ||
            overtaken(rank, entry))
            continue;

        if (!rank->open.n) {
            blocking_batch = marks[i].batch;
            rank->unusual_call = is_unusual(dump, i);
        }

        struct call call = call_of(hang, entry);
        const struct channel *channel = entry->direction ? channel_of(rank, entry) : NULL;
        call.blocks = marks[i].batch == blocking_batch;
        call.ordinal = channel ? channel->finished + 1 : NONE;
        vec_push(&rank->open, call);
    }
}

static bool is_overrun(const struct dump *dump, const struct mark *marks, const struct rank *rank)
{
    if (!rank->open.n || marks[0].finished || dump->calls.v[0].index <= 0)
        return false;

    vec_each (call, &rank->open) {
        const struct dump_status *status = status_of(dump, call->local_group);
        if (status && status->completed > 0 && call->id.seq > 0 && status->completed < call->id.seq - 1 &&
            (call->direction || !call->mixed_count))
            return true;
    }
    return false;
}

static int64_t backlog_of(const struct dump_status *status)
{
    return MAX(status->enqueued, 0) - MAX(status->completed, 0);
}

static bool shows_backlog(const struct dump *dump, const struct mark *marks)
{
    vec_each (status, &dump->statuses) {
        int64_t backlog = backlog_of(status);
        for (size_t i = 0; i < dump->calls.n && backlog > 0; i++)
            backlog -= !marks[i].finished && dump->calls.v[i].local_group == status->local_group;
        if (backlog > 0)
            return false;
    }
    return dump->statuses.n || marks[0].finished;
}

/* Every collective before a group's first unfinished one is finished, unless the ring has lost some: a host
 * can be further ahead of its device than the ring is long. */
static void settle_progress(const struct dump *dump, struct rank *rank)
{
    vec_each (progress, &rank->progress) {
        const struct dump_status *status = status_of(dump, progress->local_group);
        if (!rank->shows_backlog) {
            bool counts_transfers = status && !progress->issued && status->enqueued == progress->transfers;
            progress->open_transfers = counts_transfers ? backlog_of(status) : NONE;
        }

        struct call *call = (struct call *)open_collective(rank, progress->group);
        if (!call) {
            progress->finished = progress->issued;
            continue;
        }

        if (status && !progress->finished && !call->mixed_count && rank->overrun && status->completed > 0 &&
            status->completed < call->id.seq - 1) {
            call->id = (struct hang_call){0, call->id.group, call->id.description, 0, status->completed + 1};
            call->elements = NONE;
            call->dtypes = call->sizes = 0;
            call->rooted = false;
        }
        progress->finished = MAX(call->id.seq, 1) - 1;
    }
}

/* Groups are named by a count over the job, and numbered by a count on the rank, so both have one order.
 * Returns the groups' names in that order, or nothing if the statuses do not pair off with them. */
static int_vec groups_in_order(const struct hang *hang, const struct dump *dump)
{
    int_vec numbers = {0};

    vec_each (group, &dump->groups)
        vec_push(&numbers, parse_int(name_text(hang->names, group->name)));
    sort_unique(&numbers);

    if (numbers.n != dump->statuses.n || (numbers.n && numbers.v[0] == NONE))
        numbers.n = 0;
    return numbers;
}

static uint32_t group_by_order(const struct hang *hang, const struct dump *dump, const int_vec *order,
                               const struct dump_status *status)
{
    size_t position = 0;
    vec_each (other, &dump->statuses)
        position += other->local_group < status->local_group;

    vec_each (group, &dump->groups)
        if (order->n && parse_int(name_text(hang->names, group->name)) == order->v[position])
            return group->name;
    return 0;
}

/* The counters stand in for the groups of which the ring has no call. */
static void take_statuses(const struct hang *hang, const struct dump *dump, struct rank *rank)
{
    int_vec order = groups_in_order(hang, dump);
    vec_each (status, &dump->statuses)
        if (order.n && status->group && status->group != group_by_order(hang, dump, &order, status))
            order.n = 0;

    vec_each (status, &dump->statuses) {
        uint32_t group = status->group ? status->group : group_by_order(hang, dump, &order, status);
        if (!group || !progress_in(rank, group))
            vec_push(&rank->progress, (struct progress){.group = group,
                                                        .from_status = true,
                                                        .local_group = status->local_group,
                                                        .issued = MAX(status->enqueued, 0),
                                                        .finished = MAX(status->completed, 0),
                                                        .transfers = MAX(status->enqueued, 0),
                                                        .open_transfers = backlog_of(status)});
    }
    vec_free(&order);
}

static void digest(const struct hang *hang, const struct dump *dump, struct rank *rank)
{
    struct mark *marks = mark_entries(hang, dump, rank);
    size_t count = dump->calls.n, last = count;

    rank->last_time = NONE;
    for (size_t i = 0; i < count; i++) {
        count_entry(rank, &dump->calls.v[i], &marks[i]);
        if (!marks[i].closes_batch)
            last = i;
    }
    if (last < count)
        rank->last = call_of(hang, &dump->calls.v[last]);
    rank->whole_history = count && vec_last(&dump->calls)->index == (int64_t)count - 1;

    keep_open_calls(hang, dump, marks, rank);
    rank->overrun = is_overrun(dump, marks, rank);
    rank->shows_backlog = shows_backlog(dump, marks);
    settle_progress(dump, rank);
    take_statuses(hang, dump, rank);
    xfree(marks);
}

void hang_add(struct hang *hang, const struct dump *dump)
{
    if (dump->rank < 0 || dump->rank >= HANG_MAX_RANKS) {
        hang->ignored++;
        return;
    }

    grow_ranks(hang, dump->rank + 1);
    struct rank *rank = &hang->ranks.v[dump->rank];
    if (rank->has_dump) {
        vec_push(&hang->repeated, dump->rank);
        return;
    }

    rank->unreadable = dump->problem != 0;
    if (rank->unreadable)
        return;

    rank->has_dump = true;
    digest(hang, dump, rank);
    hang->last_time = MAX(hang->last_time, rank->last_time);
    hang->verdict.dumps++;
    hang_take_groups(hang, dump);
}

void hang_free(struct hang *hang)
{
    if (!hang)
        return;

    vec_each (rank, &hang->ranks) {
        vec_free(&rank->open);
        vec_free(&rank->progress);
        vec_free(&rank->channels);
    }
    vec_each (group, &hang->groups)
        vec_free(&group->members);
    vec_each (stall, &hang->stalls) {
        vec_free(&stall->waiters);
        vec_free(&stall->holders);
        vec_free(&stall->missing);
        vec_free(&stall->behind);
    }

    vec_free(&hang->ranks);
    map_free(&hang->groups);
    map_free(&hang->stalls);
    vec_free(&hang->missing);
    vec_free(&hang->repeated);
    vec_free(&hang->timed_out);
    vec_free(&hang->outdated);
    xfree(hang);
}
