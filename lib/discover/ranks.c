/* Numbering the processes. */
#include <inttypes.h>

#include "base/message.h"
#include "base/sort.h"
#include "discover/planner.h"

typedef VEC(struct job_process *) rival_list;

struct numbering {
    struct planner *plan;
    MAP(bool) taken;
    MAP(rival_list) claims; /* by rank, each in the order of the paths */
    int64_t next_free;
    int64_t end; /* above all that are taken */
};

static void take(struct numbering *n, int64_t rank)
{
    *map_at(&n->taken, KEY(rank)) = true;
    n->end = MAX(n->end, rank + 1);
}

static void set_rank(struct numbering *n, struct job_process *process, int64_t rank)
{
    process->rank = rank;
    vec_each (file, &process->files)
        (*file)->p.rank = rank;
    take(n, rank);
}

static int64_t free_rank(struct numbering *n, int64_t preferred)
{
    if (preferred != NONE && !map_find(&n->taken, KEY(preferred)))
        return preferred;

    while (map_find(&n->taken, KEY(n->next_free)))
        n->next_free++;
    return n->next_free;
}

static void set_replica(struct job_process *process, int64_t replica, int64_t rank_offset)
{
    vec_each (file, &process->files) {
        (*file)->p.replica = replica;
        (*file)->p.rank_offset = rank_offset;
    }
}

/* Gives it another rank than it claims. */
static void move(struct numbering *n, struct job_process *process, int64_t claim, int64_t rank)
{
    set_rank(n, process, rank);
    vec_each (file, &process->files)
        (*file)->p.own_rank = claim;

    warning(1, "%s: read as rank %" PRId64 ", because %s rank %" PRId64 " too", process->first->p.path, rank,
            process->has_rival ? "another file is" : "it is of a further replica, and the first has a",
            claim);
}

/* Only such a process can be part of a replica, whose ranks communicate among themselves. */
static bool has_communication(const struct job_process *process)
{
    return process->latest[HOLDS_TIMELINE] || process->latest[HOLDS_RESULTS] || process->latest[HOLDS_TASKS];
}

/* The bytes that two paths share at their starts and their ends. */
static size_t likeness(const struct job_process *a, const struct job_process *b)
{
    struct str one = str_of(a->first->p.path), other = str_of(b->first->p.path);
    size_t length = MIN(one.n, other.n), head = 0, tail = 0;

    while (head < length && one.p[head] == other.p[head])
        head++;
    while (head + tail < length && one.p[one.n - 1 - tail] == other.p[other.n - 1 - tail])
        tail++;
    return head + tail;
}

/* Of the replicas from `first` to `last`, the one whose process in `model` has the most similar path. */
static size_t likeliest_replica(const struct job_process *process, const rival_list *model, size_t first,
                                size_t last)
{
    size_t best = first;

    for (size_t replica = first + 1; replica <= last; replica++)
        if (likeness(process, model->v[replica]) > likeness(process, model->v[best]))
            best = replica;
    return best;
}

/* Tells each of the processes that claim one rank its replica, and counts them in `sizes`. `model` holds a
 * process of each replica. */
static void choose_replicas(const rival_list *rivals, const rival_list *model, size_t *sizes)
{
    size_t next = 0;

    for (size_t i = 0; i < rivals->n; i++) {
        struct job_process *process = rivals->v[i];
        process->replica = likeliest_replica(process, model, next, model->n - (rivals->n - i));
        sizes[process->replica]++;
        next = process->replica + 1;
    }
}

/* Each replica is moved up as a whole, so that its groups stay together. The fullest keeps its numbers, so
 * that a stray file does not renumber the job. */
static void place_rivals(struct numbering *n, const rival_list *model, int64_t width)
{
    size_t *sizes = xcalloc(model->n, sizeof *sizes), fullest = 0;

    vec_each (rivals, &n->claims)
        choose_replicas(rivals, model, sizes);
    for (size_t replica = 1; replica < model->n; replica++)
        if (sizes[replica] > sizes[fullest])
            fullest = replica;
    xfree(sizes);

    vec_each (rivals, &n->claims) {
        vec_each (rival, rivals) {
            struct job_process *process = *rival;
            int64_t claim = process->first->claim;
            int64_t replica = (int64_t)((process->replica + model->n - fullest) % model->n);

            if (model->n > 1)
                set_replica(process, replica, replica * width);
            if (replica > 0)
                move(n, process, claim, claim + replica * width);
            else
                set_rank(n, process, claim);
        }
    }
}

static void place_replicas(struct numbering *n)
{
    const rival_list *model = NULL;
    int64_t width = 0;

    vec_each (process, &n->plan->processes) {
        int64_t claim = process->first->claim;
        if (!process->files.n || claim == NONE || process->is_merged || !has_communication(process))
            continue;

        rival_list *rivals = map_at(&n->claims, KEY(claim));
        vec_push(rivals, process);
        width = MAX(width, MAX(claim + 1, process->first->p.world_size));
    }

    /* Replicas of which one rank each is known have nothing to keep together. They take free numbers later.
     */
    if (n->claims.n == 1 && n->claims.v[0].n > 1) {
        vec_each (process, &n->claims.v[0])
            set_replica(*process, process - n->claims.v[0].v, 0);
        return;
    }

    vec_each (rivals, &n->claims)
        if (!model || rivals->n > model->n)
            model = rivals;
    if (model)
        place_rivals(n, model, width);
}

static void take_merged_rank(void *context, const struct timeline *t, const struct emitting *how)
{
    (void)t;
    if (!how->continues)
        vec_push((int_vec *)context, how->rank);
}

/* Only reading tells which ranks a merged file holds. They come in ascending order. */
static int_vec read_ranks(struct entry *entry)
{
    int_vec ranks = {0};
    struct buf sources = {0};
    struct reading run = {.out = &sources,
                          .epoch = NONE,
                          .salvage = true,
                          .take_timeline = take_merged_rank,
                          .context = &ranks};

    bool is_pipe = entry->p.in.window != NULL;
    if (is_pipe || profile_read(&run, &entry->p) || !ranks.n)
        vec_push(&ranks, entry->p.rank);
    sort_ints(ranks.v, ranks.n);

    buf_free(&sources);
    return ranks;
}

/* Whether the files that it was merged from lie beside it. If so, returns one of them. */
static const struct entry *find_parts(struct planner *plan, const struct entry *merged, const int_vec *ranks)
{
    const struct entry *part = NULL;
    size_t count = 0;

    vec_each (entry, &plan->entries) {
        if (entry->is_dropped || entry->survey.several_ranks || entry->p.format != merged->p.format)
            continue;
        if (!entries_overlap(entry, merged) || entry->survey.start == NONE)
            continue;

        count++;
        if (!part && (entry->claim == NONE || entry->claim == ranks->v[0]))
            part = entry;
    }
    return count >= ranks->n ? part : NULL;
}

/* Returns the ranks that remain, as the file counts them. */
static int_vec drop_merged_copies(struct planner *plan, struct job_process *process)
{
    int_vec all = {0};
    size_t kept = 0;

    vec_each (file, &process->files) {
        struct entry *entry = *file;
        int_vec ranks = read_ranks(entry);
        const struct entry *part = find_parts(plan, entry, &ranks);

        if (part) {
            entry_drop(plan, entry, LEFT_DUPLICATE,
                       xprintf("%s: left out, because it merges %s and others that are read; name it on its "
                               "own to read it",
                               entry->p.path, part->p.path));
        } else {
            process->files.v[kept++] = entry;
            vec_each (rank, &ranks)
                vec_push(&all, *rank);
        }
        vec_free(&ranks);
    }

    process->files.n = kept;
    return all;
}

static void place_merged(struct numbering *n, struct job_process *process, int64_t *replicas)
{
    int64_t claim = process->first->claim == NONE ? 0 : process->first->claim, offset = 0;

    process->rank = claim;
    vec_each (file, &process->files)
        (*file)->p.rank = claim;
    if (n->plan->processes.n == 1)
        return;

    int_vec ranks = drop_merged_copies(n->plan, process);
    vec_each (rank, &ranks)
        if (map_find(&n->taken, KEY(*rank)))
            offset = n->end;
    vec_each (rank, &ranks)
        take(n, *rank + offset);

    if (offset) {
        process->has_rival = true;
        set_replica(process, ++*replicas, offset);
        move(n, process, claim, claim + offset);
    }
    vec_free(&ranks);
}

static void place_all_merged(struct numbering *n)
{
    int64_t replicas = 0;

    vec_each (entry, &n->plan->entries)
        replicas = MAX(replicas, entry->p.replica);
    vec_each (process, &n->plan->processes)
        if (process->is_merged && process->files.n)
            place_merged(n, process, &replicas);
}

static bool waits_for_rank(const struct job_process *process)
{
    return process->files.n && process->rank == NONE;
}

void assign_ranks(struct planner *plan)
{
    struct numbering n = {.plan = plan};

    place_replicas(&n);
    vec_each (process, &plan->processes) {
        int64_t claim = process->first->claim;
        if (waits_for_rank(process) && !process->is_merged && claim != NONE &&
            !map_find(&n.taken, KEY(claim)))
            set_rank(&n, process, claim);
    }
    place_all_merged(&n);
    vec_each (rank, &plan->reserved)
        take(&n, *rank);

    /* Device folders first, so that a loose file does not take their numbers. */
    vec_each (process, &plan->processes)
        if (waits_for_rank(process) && process->first->claim == NONE && process->first->p.device != NONE)
            set_rank(&n, process, free_rank(&n, process->first->p.device));
    vec_each (process, &plan->processes)
        if (waits_for_rank(process) && process->first->claim == NONE)
            set_rank(&n, process, free_rank(&n, NONE));

    vec_each (process, &plan->processes)
        if (waits_for_rank(process))
            move(&n, process, process->first->claim, free_rank(&n, process->first->p.device));

    vec_each (rivals, &n.claims)
        vec_free(rivals);
    map_free(&n.claims);
    map_free(&n.taken);
}
