#include "discover/plan.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/message.h"
#include "base/sort.h"
#include "discover/planner.h"
#include "read/unread.h"

/* A greater number is no rank, and sums of ranks must not overflow. */
#define RANK_LIMIT INT64_C(0xffffffff)

/* A unit, with what gives it its place in the plan. */
struct placed_unit {
    struct unit unit;
    size_t operand;
    int64_t rank;
};

typedef VEC(struct placed_unit) placed_list;

static int64_t own_rank(const struct entry *entry)
{
    int64_t rank = entry->survey.rank;
    if (rank == NONE || (rank >= 0 && rank < RANK_LIMIT))
        return rank;

    warning(1,
            "%s: it says that its rank is %" PRId64 ", which no rank can be; give it one with --as-rank, or "
            "with rankN in its name",
            entry->p.path, rank);
    return NONE;
}

/* Files that have no time stamps may be numbered by their steps. Ranks are numbered too, so then only the pid
 * tells a worker. */
static void name_worker(struct planner *plan, struct entry *entry)
{
    struct intern *names = &plan->layout.names;
    struct str path = str_of(entry->p.path);
    struct buf name = {0};

    if (str_ends(path, ".gz"))
        path.n -= strlen(".gz");
    entry->has_time_stamp = put_without_time_stamps(&name, path);
    if (!entry->has_time_stamp && entry->survey.pid != NONE) {
        name.n = 0;
        buf_add(&name, str_between(path.p, path_base(path.p)));
        put_without_digits(&name, str_of(path_base(path.p)));
    }
    entry->worker = name_add(names, buf_str(&name));

    name.n = 0;
    if (entry->where.home)
        put_without_time_stamps(&name, name_text(names, entry->where.home));
    else
        buf_add(&name, KEY(entry->worker, entry->survey.pid));
    entry->family = name_add(names, buf_str(&name));
    buf_free(&name);
}

/* A trace that is alone is not unpacked twice: its own word is met while reading it. */
static void find_claim(struct planner *plan, struct entry *entry, bool exact)
{
    struct profile *p = &entry->p;

    if (entry->survey.wants_whole && exact)
        entry_survey(entry);
    entry->claim = own_rank(entry);
    p->rank_is_guess = entry->survey.wants_whole && entry->survey.rank == NONE && plan->entries.n == 1;

    entry->where = layout_look(&plan->layout, p, entry->claim);
    if (entry->claim == NONE)
        entry->claim = entry->where.rank;

    /* Before it takes a free number, it must be known to need only one. */
    if (entry->claim == NONE && !entry->where.home && plan->entries.n > 1)
        entry_survey(entry);

    if (entry->survey.world_size > 0 && entry->survey.world_size < RANK_LIMIT)
        p->world_size = entry->survey.world_size;
    name_worker(plan, entry);
}

/* A file with no rank takes that of its recording, or of its worker's other files. */
static void spread_claims(struct planner *plan)
{
    MAP(int64_t) claims = {0};

    vec_each (entry, &plan->entries)
        if (entry->claim != NONE && !entry->survey.several_ranks && !map_find(&claims, KEY(entry->family)))
            *map_at(&claims, KEY(entry->family)) = entry->claim;

    vec_each (entry, &plan->entries) {
        const int64_t *claim = map_find(&claims, KEY(entry->family));
        if (claim && entry->claim == NONE && (entry->where.home || entry->has_time_stamp))
            entry->claim = *claim;
    }
    map_free(&claims);
}

/* Results that belong to no rank or recording were made from the profiles around them. */
static void drop_stray_results(struct planner *plan)
{
    bool has_profile = false;

    vec_each (entry, &plan->entries)
        has_profile |= entry->p.format->content != HOLDS_RESULTS && entry->p.format->content != HOLDS_TABLE;

    vec_each (entry, &plan->entries)
        if (has_profile && entry->p.format->content == HOLDS_RESULTS && entry->in_folder)
            entry->is_dropped |= entry->claim == NONE && !entry->where.has_one_process;
}

/* A recording that has been parsed still holds its raw files. */
static void drop_needless_notes(struct planner *plan)
{
    MAP(bool) homes = {0};
    size_t kept = 0;

    vec_each (entry, &plan->entries)
        if (entry->where.has_one_process && entry->p.format->content != HOLDS_MARKS)
            *map_at(&homes, KEY(entry->where.home)) = true;

    vec_each (item, &plan->left_out) {
        struct profile p = profile_new(item->path);
        bool is_needless = unread_format_is_raw(item->format) && !item->alone &&
                           map_find(&homes, KEY(layout_look(&plan->layout, &p, NONE).home));

        if (is_needless)
            left_out_free(item);
        else
            plan->left_out.v[kept++] = *item;
        profile_free(&p);
    }

    plan->left_out.n = kept;
    map_free(&homes);
}

/* A communicator's members may be in several files, and each file is read on its own. */
static void share_members(struct planner *plan)
{
    struct memberships all = {0};
    entry_list files = {0};

    vec_each (entry, &plan->entries) {
        if (!entry->is_dropped && entry->survey.memberships.list.n) {
            memberships_add(&all, &entry->survey.memberships, entry->p.rank);
            vec_push(&files, entry);
        }
    }

    member_map members = members_find(&all);
    vec_each (file, &files)
        if (files.n > 1)
            (*file)->p.members = members_format(&members, &(*file)->survey.memberships);

    members_free(&members);
    vec_free(&all.list);
    vec_free(&files);
}

/* The unit takes the profile over. */
static void move_file(struct unit *unit, struct entry *entry)
{
    vec_push(&unit->files, entry->p);
    entry->p = (struct profile){0};
}

static bool unit_before(const struct placed_unit *a, const struct placed_unit *b)
{
    if (a->operand != b->operand)
        return a->operand < b->operand;
    return a->rank < b->rank;
}

SORT_DEFINE(sort_units, struct placed_unit, unit_before(a, b))

static void make_units(struct planner *plan, struct plan *result)
{
    placed_list units = {0};

    vec_each (entry, &plan->entries) {
        if (entry->p.format->has_ranks) {
            vec_push(&units, (struct placed_unit){{.rank = NONE}, entry->operand, NONE});
            move_file(&vec_last(&units)->unit, entry);
        }
    }

    vec_each (process, &plan->processes) {
        struct placed_unit placed = {.operand = process->first->operand, .rank = process->rank};
        placed.unit.rank = process->is_merged ? NONE : process->rank;

        vec_each (file, &process->files)
            move_file(&placed.unit, *file);
        if (placed.unit.files.n)
            vec_push(&units, placed);
    }

    vec_each (dump, &plan->dumps) {
        vec_push(&units, (struct placed_unit){{.rank = dump->p.rank}, dump->operand, dump->p.rank});
        vec_push(&vec_last(&units)->unit.files, dump->p);
    }

    sort_units(units.v, units.n);
    vec_each (placed, &units)
        vec_push(&result->units, placed->unit);
    vec_free(&units);
}

/* Makes one unit of all. */
static void force_rank(struct planner *plan, struct plan *result, int64_t rank)
{
    struct unit all = {.rank = rank};
    size_t timelines = 0;

    vec_each (process, &plan->processes)
        timelines += process->latest[HOLDS_TIMELINE] != NULL;
    warning(timelines > 1, "--as-rank makes one rank of %zu profiles", timelines);

    vec_each (unit, &result->units) {
        vec_each (file, &unit->files) {
            file->rank = rank;
            file->rank_is_guess = false;
            file->rank_is_forced = true;
            vec_push(&all.files, *file);
        }
        vec_free(&unit->files);
    }

    result->units.n = 0;
    if (all.files.n)
        vec_push(&result->units, all);
}

static void planner_free(struct planner *plan)
{
    vec_each (process, &plan->processes)
        vec_free(&process->files);
    vec_each (entry, &plan->entries) {
        profile_free(&entry->p);
        vec_free(&entry->survey.memberships.list);
    }

    vec_each (capture, &plan->captures) {
        xfree(capture->path);
        xfree(capture->home);
    }

    vec_free(&plan->captures);
    vec_free(&plan->dumps);
    path_list_free(&plan->possible_dumps);
    vec_free(&plan->processes);
    vec_free(&plan->entries);
    vec_free(&plan->reserved);
    intern_free(&plan->raw_families);
    layout_free(&plan->layout);
}

struct plan plan_make(char *const *operands, size_t count, int64_t as_rank, bool exact)
{
    struct planner plan = {0};
    struct plan result = {0};

    for (size_t i = 0; i < count; i++)
        search_operand(&plan, operands[i], i);
    find_damaged_dumps(&plan);

    vec_each (entry, &plan.entries) {
        entry->claim = NONE;
        if (as_rank != NONE && !entry->in_folder) {
            entry->survey.rank = NONE;
            entry->survey.wants_whole = false;
        }
        if (!entry->p.format->has_ranks)
            find_claim(&plan, entry, exact || plan.entries.n > 1);
    }
    spread_claims(&plan);

    choose_within_homes(&plan);
    drop_stray_results(&plan);
    drop_needless_notes(&plan);
    find_processes(&plan);

    if (as_rank == NONE) {
        drop_front_ends(&plan);
        assign_ranks(&plan);
        share_members(&plan);
    }
    give_captures(&plan);
    choose_dumps(&plan);
    make_units(&plan, &result);
    if (as_rank != NONE)
        force_rank(&plan, &result, as_rank);

    result.left_out = plan.left_out;
    planner_free(&plan);
    return result;
}

void plan_free(struct plan *plan)
{
    vec_each (unit, &plan->units)
        unit_free(unit);
    vec_each (item, &plan->left_out)
        left_out_free(item);

    vec_free(&plan->units);
    vec_free(&plan->left_out);
}
