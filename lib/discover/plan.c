#include "discover/plan.h"

#include <ctype.h>
#include <glob.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/message.h"
#include "base/sort.h"
#include "discover/search.h"
#include "read/ascend/metadata.h"

struct entry {
    struct profile p;
    size_t operand;
    bool in_folder, dropped;
    uint32_t home; /* the same for the files of one recording; 0 for a file on its own */
};

/* The files that a rank has so far, as 1 + their places. */
struct holding {
    size_t by_content[HOLDS_UNREADABLE];
};

struct planner {
    VEC(struct entry) entries;
    struct intern homes;
    metadata_cache metadata;
    MAP(struct holding) ranks;
    MAP(int64_t) home_ranks; /* 1 + the rank */
    int64_t next_free;
};

/* N in the last "`word`N" of a path, with one separator allowed between them; else NONE. */
static int64_t number_after(const char *path, const char *word)
{
    int64_t number = NONE;
    for (const char *at = path; (at = strcasestr(at, word)); at++) {
        const char *digits = at + strlen(word);
        digits += *digits && strchr("-_ .=", *digits);
        int64_t found = at > path && isalpha((unsigned char)at[-1]) ? NONE : parse_leading(str_of(digits));
        number = found != NONE && found < UINT32_MAX ? found : number;
    }
    return number;
}

/* The one device folder of a PROF folder, or NULL. */
static char *only_device(struct str prof)
{
    struct buf pattern = {0};
    glob_t found = {0};
    for (size_t i = 0; i < prof.n; i++)
        buf_printf(&pattern, strchr("*?[\\", prof.p[i]) ? "\\%c" : "%c", prof.p[i]);
    buf_text(&pattern, "/device_[0-9]*");
    char *device = glob(buf_str(&pattern).p, 0, NULL, &found) == 0 && found.gl_pathc == 1
                       ? xstrdup(found.gl_pathv[0])
                       : NULL;
    globfree(&found);
    buf_free(&pattern);
    return device;
}

/* The folder whose files are one rank: a device folder, or one that the vendor's exports share. NULL for
 * none. */
static char *find_home(const struct profile *p, const char *folder)
{
    bool vendors = p->format->content != HOLDS_TABLE && p->format != &marks_csv_format &&
                   (p->format != &chrome_format || p->richness != RICH_TRACE ||
                    str_starts(str_of(path_base(p->path)), "trace_view"));
    for (struct str path = str_of(folder); path.n;) {
        const char *slash = memrchr(path.p, '/', path.n);
        struct str name = str_between(slash ? slash + 1 : path.p, path.p + path.n);
        char *device = str_starts(name, "PROF_") ? only_device(path) : NULL;
        if (device || (str_starts(name, "device_") && parse_int(str_after(name, strlen("device_"))) >= 0))
            return device ? device : str_copy(path);
        path.n = slash ? (size_t)(slash - path.p) : 0;
    }
    return vendors ? xstrdup(folder) : NULL;
}

/* Fills in what the folders around the file say. */
static void look_around(struct planner *plan, struct entry *entry)
{
    struct profile *p = &entry->p;
    char *given = path_folder(p->path), *folder = realpath(given, NULL);
    free(given);
    if (!folder || strcmp(p->path, "-") == 0 || str_starts(str_of(folder), "/proc/")) {
        free(folder);
        return;
    }
    char *home = find_home(p, folder);
    struct metadata near =
        metadata_near(&plan->metadata, home && !str_starts(str_of(folder), home) ? home : folder);
    int64_t in_path = number_after(p->path, "rank");
    p->rank = near.rank != NONE ? near.rank : in_path != NONE ? in_path : number_after(folder, "rank");
    p->device = number_after(home ? home : p->path, "device");
    p->world_size = near.world_size;
    p->tick_mhz = near.tick_mhz;
    p->metadata = near.groups_path ? xstrdup(near.groups_path) : NULL;
    entry->home = name_add(&plan->homes, str_of(home));
    free(home);
    free(folder);
}

/* A trace that is alone is not searched twice: its own word is met while reading it. */
static void ask_file(struct profile *p, bool exact)
{
    p->rank_is_guess = !exact && p->format == &chrome_format;
    if (!p->format->own_rank || p->rank_is_guess)
        return;
    int64_t own = profile_open(p) ? NONE : p->format->own_rank(p);
    p->rank = own >= 0 ? own : p->rank;
    profile_rest(p);
}

static int64_t free_rank(struct planner *plan, int64_t preferred)
{
    if (preferred != NONE && !map_find(&plan->ranks, KEY(preferred)))
        return preferred;
    while (map_find(&plan->ranks, KEY(plan->next_free)))
        plan->next_free++;
    return plan->next_free;
}

/* Gives the entry its place in its rank. Returns the entry that it cannot be told from, if that has the
 * place. */
static struct entry *claim(struct planner *plan, struct entry *entry)
{
    enum content content = entry->p.format->content;
    struct holding *holding = map_at(&plan->ranks, KEY(entry->p.rank));
    if (content == HOLDS_UNREADABLE)
        return NULL;
    struct entry *holder =
        holding->by_content[content] ? &plan->entries.v[holding->by_content[content] - 1] : NULL;
    if (holder && (holder->operand != entry->operand || holder->p.richness == entry->p.richness))
        return holder;
    if (holder)
        (holder->p.richness > entry->p.richness ? entry : holder)->dropped = true;
    if (!entry->dropped)
        holding->by_content[content] = (size_t)(entry - plan->entries.v) + 1;
    return NULL;
}

static void take_free_rank(struct planner *plan, struct entry *entry)
{
    entry->p.rank = free_rank(plan, entry->p.device);
    entry->p.rank_is_guess &= plan->entries.n == 1;
    claim(plan, entry);
}

static void place_claimed(struct planner *plan, struct entry *entry, id_vec *displaced)
{
    const struct entry *rival = claim(plan, entry);
    if (entry->home && !map_find(&plan->home_ranks, KEY(entry->home)))
        *map_at(&plan->home_ranks, KEY(entry->home)) = entry->p.rank + 1;
    if (rival && rival->operand == entry->operand && entry->p.format->content != HOLDS_TABLE) {
        warning(1, "%s: left out, because %s is rank %" PRId64 " too; name it on its own to read it",
                entry->p.path, rival->p.path, entry->p.rank);
        entry->dropped = true;
    } else if (rival) {
        vec_push(displaced, (uint32_t)(entry - plan->entries.v));
    }
}

static void place_unclaimed(struct planner *plan, struct entry *entry)
{
    int64_t *home_rank = entry->home ? map_at(&plan->home_ranks, KEY(entry->home)) : NULL;
    entry->p.rank = home_rank && *home_rank ? *home_rank - 1 : NONE;
    if (entry->p.rank == NONE || claim(plan, entry))
        take_free_rank(plan, entry);
    if (home_rank && !*home_rank)
        *home_rank = entry->p.rank + 1;
}

static bool needs_rank(const struct entry *entry)
{
    return !entry->p.format->has_ranks && (entry->home || entry->p.format->content != HOLDS_UNREADABLE);
}

static void assign_ranks(struct planner *plan)
{
    id_vec displaced = {0};
    vec_each (entry, &plan->entries)
        if (entry->p.rank != NONE)
            place_claimed(plan, entry, &displaced);
    /* Device folders first, so that a loose file does not take their numbers. */
    for (int loose = 0; loose < 2; loose++)
        vec_each (entry, &plan->entries)
            if (entry->p.rank == NONE && needs_rank(entry) && (loose || entry->p.device != NONE))
                place_unclaimed(plan, entry);
    vec_each (place, &displaced) {
        struct entry *entry = &plan->entries.v[*place];
        int64_t claimed = entry->p.rank;
        take_free_rank(plan, entry);
        warning(1, "%s: read as rank %" PRId64 ", because another file is rank %" PRId64 " too",
                entry->p.path, entry->p.rank, claimed);
    }
    vec_free(&displaced);
}

static void drop_repeated_tasks(struct planner *plan)
{
    vec_each (holding, &plan->ranks) {
        struct entry *timeline = holding->by_content[HOLDS_TIMELINE]
                                     ? &plan->entries.v[holding->by_content[HOLDS_TIMELINE] - 1]
                                     : NULL;
        struct entry *tasks =
            holding->by_content[HOLDS_TASKS] ? &plan->entries.v[holding->by_content[HOLDS_TASKS] - 1] : NULL;
        if (timeline && tasks && timeline->operand == tasks->operand &&
            timeline->p.richness >= RICH_MSPROF_DB)
            tasks->dropped = true;
    }
}

static void force_rank(struct planner *plan, int64_t rank)
{
    size_t timelines = 0;
    vec_each (entry, &plan->entries) {
        entry->p.rank = rank;
        entry->p.rank_is_guess = false;
        entry->p.rank_is_forced = true;
        timelines += !entry->dropped && entry->p.format->content == HOLDS_TIMELINE;
    }
    warning(timelines > 1, "--as-rank makes one rank of %zu profiles", timelines);
}

SORT_DEFINE(sort_entries, struct entry,
            a->operand != b->operand ? a->operand < b->operand : a->p.rank < b->p.rank)

static void gather(struct planner *plan, char *const *operands, size_t count)
{
    struct intern families = {0};
    for (size_t i = 0; i < count; i++) {
        profile_list found = {0};
        bool folder = search_operand(&found, operands[i]);
        vec_each (p, &found) {
            /* The first slice of a file stands for all of them. */
            size_t known = families.items.n, family = slice_family(p->path);
            if (family && intern_add(&families, (struct str){p->path, family}) < known)
                profile_free(p);
            else
                vec_push(&plan->entries, (struct entry){*p, i, folder});
        }
        vec_free(&found);
    }
    intern_free(&families);
}

static profile_list plan_profiles(char *const *operands, size_t count, int64_t as_rank, bool exact)
{
    struct planner plan = {0};
    profile_list list = {0};
    gather(&plan, operands, count);
    vec_each (entry, &plan.entries) {
        if (!entry->p.format->has_ranks && (entry->in_folder || !entry->p.problem))
            look_around(&plan, entry);
        if (as_rank == NONE || entry->in_folder)
            ask_file(&entry->p, exact || plan.entries.n > 1);
        else
            entry->p.rank = NONE;
    }
    assign_ranks(&plan);
    drop_repeated_tasks(&plan);
    sort_entries(plan.entries.v, plan.entries.n);
    if (as_rank != NONE)
        force_rank(&plan, as_rank);
    vec_each (entry, &plan.entries) {
        if (entry->dropped)
            profile_free(&entry->p);
        else
            vec_push(&list, entry->p);
    }
    vec_free(&plan.entries);
    intern_free(&plan.homes);
    metadata_cache_free(&plan.metadata);
    map_free(&plan.ranks);
    map_free(&plan.home_ranks);
    return list;
}

struct plan plan_make(char *const *operands, size_t count, int64_t as_rank, bool exact)
{
    struct plan plan = {0};
    MAP(struct unit) units = {0};
    profile_list profiles = plan_profiles(operands, count, as_rank, exact);

    vec_each (p, &profiles) {
        if (p->problem) {
            vec_push(&plan.left_out, (struct left_out){.path = xstrdup(p->path),
                                                       .rank = p->rank,
                                                       .cause = LEFT_UNREADABLE,
                                                       .problem = xstrdup(p->problem)});
            profile_free(p);
            continue;
        }
        struct unit *unit = map_at(&units, KEY(p->rank, p->rank == NONE ? p - profiles.v : 0));
        unit->rank = p->rank;
        vec_push(&unit->files, *p);
    }

    vec_each (unit, &units)
        vec_push(&plan.units, *unit);
    map_free(&units);
    vec_free(&profiles);
    return plan;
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
