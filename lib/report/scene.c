#include "report/scene.h"

#include <stdio.h>

#include "base/sort.h"
#include "base/thread.h"
#include "load/from_records.h"
#include "read/meaning.h"
#include "report/markup.h"
#include "report/scene_choice.h"
#include "report/span_search.h"

enum { SPOOL_BUDGET = 8 << 20, MIN_SPANS_FOR_THREAD = 20000 };

/* A `comm_wait` record. */
struct op_wait {
    int64_t rank, ts;
    int64_t peer; /* NONE unless it is a rank of the job */
    int64_t wait;
};

static int add_subtask(struct scene *scene, struct record *r)
{
    struct job *job = &scene->job;
    struct subtask task;
    if (subtask_of(r, &job->names, &task))
        return -1;

    char plane[sizeof "plane " + NUMBER_SIZE];
    snprintf(plane, sizeof plane, "plane %lld", (long long)MAX(task.plane, 0));
    subtask_complete(&job->span_rules, &job->names, &task);
    bool waits = task.role == TASK_WAIT;
    struct span span = {.ts = task.ts,
                        .dur = task.dur,
                        .step = task.step,
                        .launch = NONE,
                        .issue = NONE,
                        .name = task.name,
                        .tid = name_add(&job->names, str_of(plane)),
                        .kind = KIND_OTHER,
                        .role = waits ? ROLE_WAIT : ROLE_TRANSFER};

    job_add_span(job, job_rank_at(job, record_rank(r)), &span);
    return record_check(r);
}

/* Returns whether the record has them. */
static bool read_percentages(struct record *r, const char *field, uint8_t percentages[EXCERPT_SLICES])
{
    struct str list = record_field(r, field)->text, item;
    if (!str_starts(list, "["))
        return false;

    list = str_after(list, 1);
    for (size_t i = 0; i < EXCERPT_SLICES && str_split(&list, ",", &item); i++) {
        int64_t value = parse_leading(str_trim(item));
        percentages[i] = (uint8_t)MIN(MAX(value, 0), 100);
    }
    return true;
}

static void add_excerpt(struct scene *scene, struct record *r)
{
    struct excerpt_step step = {.number = record_int(r, F_step)};
    int64_t dur;
    record_times(r, &step.time.start, &dur);
    step.time.end = step.time.start + dur;
    step.left_out = MAX(record_int_named(r, "left_out"), 0);
    step.longest_left_out = MAX(record_int_named(r, "longest_left_out"), 0);
    step.lacks_kernels =
        read_percentages(r, "computing", step.computing) && read_percentages(r, "busy", step.busy);

    /* A stored timeline says it twice: of its outline, and of all that it holds. */
    const struct excerpt_step *known = map_find(&scene->thinned, KEY(record_rank(r), step.number));
    if (!known || step.left_out <= known->left_out)
        *map_at(&scene->thinned, KEY(record_rank(r), step.number)) = step;
}

static void add_to_spool(struct spool **spool, const void *item, size_t size)
{
    if (!*spool)
        *spool = spool_new(size, SPOOL_BUDGET);
    spool_add(*spool, item, 1);
}

/* The index of a text among the words, of which the first stands for none. */
static uint8_t word_in(struct str text, const char *const *words, uint8_t count)
{
    for (uint8_t word = 1; word < count; word++)
        if (str_is(text, words[word]))
            return word;
    return 0;
}

static void add_path_piece(struct scene *scene, struct record *r)
{
    struct intern *names = &scene->job.names;
    struct held_piece piece = {.rank = record_rank(r), .step = record_int(r, F_step)};

    record_times(r, &piece.ts, &piece.dur);
    piece.kind = record_name(r, record_get(r, F_kind), names);
    piece.name = record_name(r, record_get(r, F_name), names);
    piece.op = record_name(r, record_get(r, F_op), names);
    piece.site = record_name(r, record_get(r, F_site), names);
    piece.work_class = word_in(field_text(r, "class"), class_names, CLASS_COUNT);
    piece.phase = word_in(field_text(r, "phase"), phase_names, PHASE_COUNT);
    piece.run = record_int_named(r, "run");
    piece.calls = record_int_named(r, "calls");

    int64_t absent = record_int(r, F_peer);
    if (absent != NONE) {
        char *name = xprintf("waits for rank %lld, which has no profile", (long long)absent);
        piece.name = name_add(names, str_of(name));
        xfree(name);
    }
    add_to_spool(&scene->all_path_pieces, &piece, sizeof piece);
}

static void add_wait(struct scene *scene, struct record *r)
{
    struct op_wait wait = {.rank = record_rank(r),
                           .ts = record_int(r, F_ts),
                           .peer = record_int(r, F_peer),
                           .wait = MAX(record_int_named(r, "wait"), 0)};
    if (str_is(field_text(r, "peer_scope"), "group"))
        wait.peer = NONE;

    add_to_spool(&scene->all_waits, &wait, sizeof wait);
}

int scene_add(struct scene *scene, struct record *r)
{
    scene->job.wants = WANT_WORK | WANT_HOST | WANT_COMM_OPS;

    bool is_span = record_is(r, "span");
    if (is_span || record_is(r, "comm_task")) {
        if (!ranges_hold(&scene->wanted_ranks, record_rank(r)))
            return record_check(r);
        scene->span_count++;
        if (is_span && str_is(record_get(r, F_core)->text, HOST_CORE))
            intern_add(&scene->host_operations, KEY(record_rank(r), record_int(r, F_ts)));
        return is_span ? job_add_record(&scene->job, r) : add_subtask(scene, r);
    }

    if (record_is(r, "path"))
        add_path_piece(scene, r);
    else if (record_is(r, "comm_wait"))
        add_wait(scene, r);
    else if (record_is(r, "excerpt"))
        add_excerpt(scene, r);
    return record_check(r);
}

const struct held_rank *scene_rank(const struct scene *scene, int64_t number)
{
    vec_each (held, &scene->ranks)
        if (held->rank->rank == number)
            return held;
    return NULL;
}

/* Steps that are worked out from the longest spans alone would end too early. But a step that is known only
 * by its sums has no true start, and lies where no span does. */
static void restore_steps(struct rank *rank, const struct scene *scene)
{
    vec_each (step, &rank->steps) {
        const struct excerpt_step *given = map_find(&scene->thinned, KEY(rank->rank, step->number));
        if (given && interval_overlap(given->time, step_time(step)) > 0) {
            step->ts = given->time.start;
            step->wall = given->time.end - given->time.start;
        }
    }
}

/* The clock shift of a rank that shares no collective with the first rank. It is 0 if their first common step
 * overlaps by half or more; otherwise it makes that step end at the same time on both. */
static int64_t guess_shift(const struct rank *first, const struct rank *rank)
{
    vec_each (step, &first->steps) {
        const struct rank_step *same = step_numbered(rank, step->number);
        if (!same)
            continue;

        if (interval_overlap(step_time(step), step_time(same)) >= step->wall / 2)
            return 0;
        return step_end(step) - step_end(same);
    }
    return 0;
}

static void align_ranks(struct scene *scene, const struct matching *matching)
{
    const struct rank *first = scene->ranks.v->rank;
    const struct matched_rank *base = &matching->ranks[rank_index(&scene->job, first)];
    MAP(int64_t) offsets = {0}; /* by clock, so that ranks which are aligned with each other stay so */
    *map_at(&offsets, KEY((int64_t)base->clock)) = -base->shift;

    vec_each (held, &scene->ranks) {
        const struct matched_rank *matched = &matching->ranks[rank_index(&scene->job, held->rank)];
        if (!map_find(&offsets, KEY((int64_t)matched->clock)))
            *map_at(&offsets, KEY((int64_t)matched->clock)) = guess_shift(first, held->rank) - matched->shift;

        held->shift = matched->shift + *map_at(&offsets, KEY((int64_t)matched->clock));
        held->aligned = matched->clock == base->clock;
    }
    map_free(&offsets);
}

SORT_DEFINE(sort_members, struct collective_member, a->held->rank->rank < b->held->rank->rank)
SORT_DEFINE(sort_collectives, struct collective, a->longest_waiter->wait > b->longest_waiter->wait)

/* Frees the spool too. */
static int finish_reading(struct spool **spool, struct spool_reader *reader)
{
    spool_close(reader);
    int status = spool_check(*spool);
    spool_free(*spool);
    *spool = NULL;
    return status;
}

/* The pieces of a run follow each other. */
static void find_times_of_runs(struct scene *scene)
{
    struct held_piece *pieces = scene->path.v;

    for (size_t first = 0, end = 1; first < scene->path.n; first = end++) {
        while (end < scene->path.n && is_same_run(&pieces[first], &pieces[end]))
            end++;

        struct interval time = {pieces[first].ts, pieces[end - 1].ts + pieces[end - 1].dur};
        for (size_t i = first; i < end; i++)
            pieces[i].within = time;
    }
}

static int read_path_of_held_steps(struct scene *scene)
{
    if (!scene->all_path_pieces)
        return 0;

    MAP(bool) steps = {0};
    vec_each (held, &scene->ranks)
        vec_each (step, &held->rank->steps)
            *map_at(&steps, KEY(step->number)) = true;

    struct spool_reader *reader = spool_open(scene->all_path_pieces);
    for (struct held_piece piece; spool_read(reader, &piece, 1, INT64_MAX);)
        if (piece.step == NONE || map_find(&steps, KEY(piece.step)))
            vec_push(&scene->path, piece);

    find_times_of_runs(scene);
    map_free(&steps);
    return finish_reading(&scene->all_path_pieces, reader);
}

/* The longest wait in each operation. Its `wait` is NONE where no record has it. */
struct wait_table {
    const struct job *job;
    struct op_wait **by_rank; /* by the rank's index, and then by operation */
};

/* That of the first operation which starts at `ts`, or NULL. */
static struct op_wait *wait_at(const struct wait_table *waits, const struct rank *rank, int64_t ts)
{
    if (!rank || !rank->comm_ops.n || ts < rank->comm_ops.v[0].ts)
        return NULL;

    size_t op;
    FIRST_WHERE_NEAR(op, &rank->comm_ops, rank->comm_ops.v[op].ts >= ts);
    if (op == rank->comm_ops.n || rank->comm_ops.v[op].ts != ts)
        return NULL;
    return &waits->by_rank[rank_index(waits->job, rank)][op];
}

/* Free the table whether or not this fails. */
static int read_waits(struct scene *scene, struct wait_table *waits)
{
    const struct job *job = &scene->job;
    *waits = (struct wait_table){job, xcalloc(job->ranks.n, sizeof *waits->by_rank)};
    vec_each (rank, &job->ranks) {
        struct op_wait *own = waits->by_rank[rank_index(job, rank)] = xcalloc(rank->comm_ops.n, sizeof *own);
        for (size_t op = 0; op < rank->comm_ops.n; op++)
            own[op].peer = own[op].wait = NONE;
    }
    if (!scene->all_waits)
        return 0;

    struct spool_reader *reader = spool_open(scene->all_waits);
    for (struct op_wait wait; spool_read(reader, &wait, 1, INT64_MAX);) {
        struct op_wait *longest = wait_at(waits, job_rank(job, wait.rank), wait.ts);
        if (longest && (longest->wait == NONE || wait.wait > longest->wait))
            *longest = wait;
    }
    return finish_reading(&scene->all_waits, reader);
}

static void wait_table_free(struct wait_table *waits)
{
    for (size_t rank = 0; rank < waits->job->ranks.n; rank++)
        xfree(waits->by_rank[rank]);
    xfree(waits->by_rank);
}

static const struct op_wait *wait_of(const struct wait_table *waits, const struct collective_member *member)
{
    return wait_at(waits, member->held->rank, member->op->ts);
}

/* A `comm_wait` record is preferred, since it also knows the members that the scene does not hold. */
static void find_waits(struct collective *collective, const struct wait_table *waits, int64_t shortest)
{
    vec_each (member, &collective->members) {
        int64_t recorded = wait_of(waits, member)->wait;
        member->wait = recorded == NONE ? member->op->dur - shortest : MIN(recorded, member->op->dur);

        if (!collective->longest_waiter || member->wait > collective->longest_waiter->wait)
            collective->longest_waiter = member;
    }

    const struct op_wait *longest = wait_of(waits, collective->longest_waiter);
    if (longest->peer != NONE)
        collective->awaited = longest->peer;
}

/* On the host, a send or a receive lasts until the thread asks for it. Its length is neither waiting nor
 * transfer. */
static bool stays_open(const struct scene *scene, const struct rank *rank, const struct comm_op *op)
{
    return is_point_to_point_operation(kind_of(&scene->job, op)->operation) &&
           intern_find(&scene->host_operations, KEY(rank->rank, op->ts)) != NO_ID;
}

static void add_collective(struct scene *scene, const struct wait_table *waits,
                           const struct matching *matching, const struct meeting *meeting)
{
    const struct job *job = &scene->job;
    struct collective collective = {.awaited = NONE, .size = NONE};

    meeting_each (member, matching, meeting) {
        const struct held_rank *held = scene_rank(scene, job->ranks.v[member->rank].rank);
        const struct comm_op *op = op_of(job, member);
        if (held && ranges_hold(&scene->wanted_steps, op->step) && !stays_open(scene, held->rank, op))
            vec_push(&collective.members, (struct collective_member){.held = held, .op = op});
    }
    if (!collective.members.n)
        return;
    sort_members(collective.members.v, collective.members.n);

    const struct matched_member *last = last_to_arrive(job, matching, meeting);
    const struct comm_kind *kind = kind_of(job, op_of(job, last));
    if (is_point_to_point_operation(kind->operation))
        collective.size = 2;
    else if (kind->group_size > 0)
        collective.size = kind->group_size;
    if (meeting->count > 1 && meeting->count == collective.size)
        collective.awaited = job->ranks.v[last->rank].rank;

    find_waits(&collective, waits, op_of(job, last)->dur);
    vec_push(&scene->collectives, collective);
}

/* Two jobs that only read the ranks. */
struct finishing {
    struct scene *scene;
    struct matching matching;
    int status;
};

static void find_collectives_and_path(void *finishing)
{
    struct finishing *f = finishing;
    struct scene *scene = f->scene;
    struct wait_table waits;

    f->status = read_waits(scene, &waits) ? -1 : read_path_of_held_steps(scene);
    vec_each (meeting, &f->matching.meetings)
        add_collective(scene, &waits, &f->matching, meeting);
    sort_collectives(scene->collectives.v, scene->collectives.n);
    wait_table_free(&waits);
}

static void choose_and_index_spans(void *finishing)
{
    const struct finishing *f = finishing;
    choose_spans(f->scene, MAX_SCENE_SPANS);
    index_spans(f->scene);
}

int scene_finish(struct scene *scene, const struct facts *facts)
{
    scene->facts = facts;
    job_finish(&scene->job);
    vec_each (rank, &scene->job.ranks)
        restore_steps(rank, scene);

    choose_ranks(scene, facts);
    if (!scene->ranks.n)
        return 0;

    struct finishing f = {scene, match_job(&scene->job)};
    align_ranks(scene, &f.matching);
    scene->first_step = choose_first_step(scene, facts);

    both_at_once(find_collectives_and_path, choose_and_index_spans, &f,
                 scene->span_count >= MIN_SPANS_FOR_THREAD);
    matching_free(&f.matching);
    return f.status;
}
