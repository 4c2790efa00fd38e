/* Files of one rank or worker that follow each other in time are one process. Those that run side by side are
 * several. */
#include "base/sort.h"
#include "discover/planner.h"

/* A file with no known forerunner tries this many processes, so that thousands of rivals cost linear time. */
enum { MAX_TRIES = 64 };

/* What the files of a group have in common. */
enum bond { BY_CLAIM, BY_WORKER, BY_MERGING };

/* What a file may share with the one before it, surest first. */
enum trait { SAME_SERIES, SAME_HOME, SAME_WORKER, SAME_PID, TRAIT_COUNT };

/* Shares the files of one group among processes. */
struct joiner {
    process_list processes;
    MAP(size_t) holders; /* by trait: the index of the process that last had it */
    size_t next_try;
};

static int64_t start_of(const struct entry *entry)
{
    const struct survey *s = &entry->survey;
    return s->start == NONE || s->base == NONE ? s->start : s->start + s->base;
}

SORT_DEFINE(sort_by_start, struct entry *, start_of(*a) < start_of(*b))

/* The value of a trait, or NONE when the file has none. */
static int64_t trait_of(const struct entry *entry, enum trait trait)
{
    const struct whereabouts *where = &entry->where;
    bool is_timeline = entry->p.format->content == HOLDS_TIMELINE;

    if (trait == SAME_SERIES)
        return where->series ? where->series : NONE;
    if (trait == SAME_HOME)
        return where->home && (where->has_one_process || !is_timeline) ? where->home : NONE;
    if (trait == SAME_PID)
        return entry->survey.pid;
    return (int64_t)(hash_bytes(KEY(entry->worker, entry->survey.pid)) >> 1);
}

static bool can_follow(const struct job_process *process, const struct entry *entry)
{
    const struct entry *latest = process->latest[entry->p.format->content];
    return !latest || !entries_overlap(latest, entry);
}

/* Another role of an RL job is another process, which only the rank ties to the one before. */
static struct job_process *any_free_process(struct joiner *j, const struct entry *entry)
{
    if (entry->claim == NONE && entry->p.format->content == HOLDS_TIMELINE && !entry->where.has_one_process)
        return NULL;

    for (size_t tries = 0; tries < MIN(j->processes.n, (size_t)MAX_TRIES); tries++) {
        struct job_process *process = &j->processes.v[j->next_try++ % j->processes.n];
        if (can_follow(process, entry))
            return process;
    }
    return NULL;
}

static struct job_process *process_for(struct joiner *j, const struct entry *entry)
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const size_t *holder = map_find(&j->holders, KEY(trait, trait_of(entry, trait)));
        if (!holder)
            continue;

        /* Slices need not be cut by time. A recording's marks have no dates, but go where its timeline went.
         */
        struct job_process *process = &j->processes.v[*holder];
        const struct entry *latest = process->latest[entry->p.format->content];
        bool is_later_recording = trait == SAME_HOME && latest && latest->where.home != entry->where.home;
        if (trait == SAME_SERIES || is_later_recording || can_follow(process, entry))
            return process;
    }
    return any_free_process(j, entry);
}

static void add_file(struct job_process *process, struct entry *entry)
{
    const struct entry **latest = &process->latest[entry->p.format->content];

    if (!*latest || !entry->where.series || entry->survey.end > (*latest)->survey.end)
        *latest = entry;
    if (!process->first || entry < process->first)
        process->first = entry;

    process->is_merged |= entry->survey.several_ranks;
    vec_push(&process->files, entry);
}

static struct job_process *new_process(struct joiner *j)
{
    vec_push(&j->processes, (struct job_process){.rank = NONE});
    return vec_last(&j->processes);
}

static void join(struct joiner *j, struct job_process *process, struct entry *entry)
{
    add_file(process, entry);
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (trait_of(entry, trait) != NONE)
            *map_at(&j->holders, KEY(trait, trait_of(entry, trait))) = (size_t)(process - j->processes.v);
}

/* The usual case needs no survey: one process wrote these files, under names that differ only in their time
 * stamps, and each starts at another time. Sorts them. */
static bool are_cycles_of_one_worker(const entry_list *files)
{
    const struct entry *first = files->v[0];

    vec_each (file, files) {
        const struct entry *entry = *file;
        if (entry->survey.pid == NONE || entry->survey.pid != first->survey.pid ||
            entry->worker != first->worker || !entry->has_time_stamp || entry->survey.several_ranks)
            return false;
    }

    sort_by_start(files->v, files->n);
    for (size_t i = 1; i < files->n; i++)
        if (start_of(files->v[i]) == start_of(files->v[i - 1]))
            return false;
    return true;
}

static bool are_slices_of_one_export(const entry_list *files)
{
    for (size_t i = 0; i < files->n; i++) {
        const struct whereabouts *where = &files->v[i]->where;
        if (!where->series || where->series != files->v[0]->where.series ||
            (i > 0 && where->slice <= files->v[i - 1]->where.slice))
            return false;
    }
    return true;
}

/* `files` are of one content. Timelines come first, so the other contents find their processes made. */
static void join_content(struct planner *plan, struct joiner *j, const entry_list *files)
{
    if (!j->processes.n &&
        (files->n == 1 || are_slices_of_one_export(files) || are_cycles_of_one_worker(files))) {
        struct job_process *process = new_process(j);
        vec_each (file, files)
            join(j, process, *file);
        return;
    }

    if (files->n > 1) {
        vec_each (file, files)
            entry_survey(*file);
        sort_by_start(files->v, files->n);
        choose_by_time(plan, files);
    }

    vec_each (file, files) {
        if ((*file)->is_dropped)
            continue;
        struct job_process *process = process_for(j, *file);
        join(j, process ? process : new_process(j), *file);
    }
}

static void join_group(struct planner *plan, const entry_list *group)
{
    struct joiner j = {0};
    entry_list files = {0};

    choose_contents(group);
    for (enum content content = 0; content < CONTENT_COUNT; content++) {
        files.n = 0;
        vec_each (file, group)
            if ((*file)->p.format->content == content && !(*file)->is_dropped)
                vec_push(&files, *file);
        if (files.n)
            join_content(plan, &j, &files);
    }

    vec_each (process, &j.processes) {
        process->has_rival = j.processes.n > 1;
        vec_push(&plan->processes, *process);
    }
    vec_free(&j.processes);
    map_free(&j.holders);
    vec_free(&files);
}

typedef MAP(entry_list) group_map;

static void sort_into_groups(struct planner *plan, group_map *groups)
{
    vec_each (entry, &plan->entries) {
        if (entry->is_dropped || entry->p.format->has_ranks)
            continue;

        entry_list *group;
        if (entry->survey.several_ranks)
            group = map_at(groups, KEY(BY_MERGING, entry->claim));
        else if (entry->claim != NONE)
            group = map_at(groups, KEY(BY_CLAIM, entry->claim));
        else
            group = map_at(groups, KEY(BY_WORKER, entry->family));
        vec_push(group, entry);
    }
}

static void free_groups(group_map *groups)
{
    vec_each (group, groups)
        vec_free(group);
    map_free(groups);
}

SORT_DEFINE(sort_processes, struct job_process, a->first < b->first)

void find_processes(struct planner *plan)
{
    group_map groups = {0};

    sort_into_groups(plan, &groups);
    vec_each (group, &groups)
        join_group(plan, group);
    free_groups(&groups);

    sort_processes(plan->processes.v, plan->processes.n);
}

static bool lacks_device_work(const struct job_process *process)
{
    vec_each (file, &process->files) {
        if ((*file)->p.format->content != HOLDS_TIMELINE ||
            (*file)->survey.device_work == DEVICE_WORK_PRESENT)
            return false;
        entry_survey(*file);
        if ((*file)->survey.device_work != DEVICE_WORK_ABSENT)
            return false;
    }
    return true;
}

static bool job_has_device_work(struct planner *plan)
{
    vec_each (entry, &plan->entries)
        if (entry->survey.device_work == DEVICE_WORK_PRESENT)
            return true;

    vec_each (entry, &plan->entries) {
        if (entry->is_dropped)
            continue;
        entry_survey(entry);
        if (entry->survey.device_work == DEVICE_WORK_PRESENT)
            return true;
    }
    return false;
}

static void drop_front_end(struct planner *plan, struct job_process *process)
{
    vec_each (file, &process->files) {
        const char *path = (*file)->p.path;

        if ((*file)->survey.is_empty)
            entry_drop(
                plan, *file, LEFT_NOT_A_RANK,
                xprintf("%s: left out, because it holds no events; see that its profiler was active", path));
        else
            entry_drop(
                plan, *file, LEFT_NOT_A_RANK,
                xprintf("%s: left out as a front end or a driver, because it has no device work and others "
                        "have; name it on its own to read it",
                        path));
    }
    vec_free(&process->files);
}

void drop_front_ends(struct planner *plan)
{
    enum device_work in_job = DEVICE_WORK_UNKNOWN;

    if (plan->processes.n < 2)
        return;

    vec_each (process, &plan->processes) {
        /* One that alone claims a rank, or a device, is a rank that was recorded without its device. */
        const struct entry *first = process->first;
        bool is_vouched_for = (first->claim != NONE || first->p.device != NONE) && !process->has_rival;
        if (is_vouched_for || !lacks_device_work(process))
            continue;

        if (in_job == DEVICE_WORK_UNKNOWN)
            in_job = job_has_device_work(plan) ? DEVICE_WORK_PRESENT : DEVICE_WORK_ABSENT;
        if (in_job == DEVICE_WORK_ABSENT)
            return;
        drop_front_end(plan, process);
    }
}
