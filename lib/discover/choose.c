/* Each stretch of a rank's time is read once, from its richest profile. */
#include "discover/planner.h"

static bool may_be_dropped(const struct entry *entry)
{
    return entry->in_folder && !entry->is_dropped && entry->p.format->content != HOLDS_TABLE;
}

#define HOME_KEY(entry) \
    KEY((int64_t)(entry)->operand, (entry)->where.home, (entry)->claim, (entry)->p.format->content)

void choose_within_homes(struct planner *plan)
{
    MAP(int) richest = {0};

    vec_each (entry, &plan->entries) {
        if (entry->where.home && may_be_dropped(entry)) {
            int *richness = map_at(&richest, HOME_KEY(entry));
            *richness = MAX(*richness, entry->p.richness);
        }
    }

    vec_each (entry, &plan->entries)
        if (entry->where.home && may_be_dropped(entry))
            entry->is_dropped = entry->p.richness < *map_at(&richest, HOME_KEY(entry));
    map_free(&richest);
}

void choose_contents(const entry_list *files)
{
    bool has_profile = false;
    MAP(bool) has_tasks = {0}; /* by operand and home; home 0 is any */

    vec_each (file, files) {
        const struct entry *entry = *file;
        enum content content = entry->p.format->content;

        has_profile |= content != HOLDS_RESULTS && content != HOLDS_TABLE;
        if (content == HOLDS_TIMELINE && entry->p.richness >= RICH_WITH_TASKS)
            *map_at(&has_tasks, KEY((int64_t)entry->operand,
                                    entry->where.has_one_process ? entry->where.home : 0)) = true;
    }

    vec_each (file, files) {
        struct entry *entry = *file;
        int64_t operand = (int64_t)entry->operand;

        if (entry->p.format->content == HOLDS_RESULTS && has_profile)
            entry->is_dropped = true;
        if (entry->p.format->content == HOLDS_TASKS && may_be_dropped(entry))
            entry->is_dropped = map_find(&has_tasks, KEY(operand, 0)) ||
                                map_find(&has_tasks, KEY(operand, entry->where.home));
    }
    map_free(&has_tasks);
}

static bool are_other_processes(const struct entry *a, const struct entry *b)
{
    if (a->where.has_one_process && b->where.has_one_process && a->where.home != b->where.home)
        return true;
    return a->survey.pid != NONE && b->survey.pid != NONE && a->survey.pid != b->survey.pid;
}

static bool covers(const struct entry *richer, const struct entry *entry)
{
    return richer->p.richness > entry->p.richness && richer->operand == entry->operand &&
           !are_other_processes(richer, entry) && entries_overlap(richer, entry);
}

static void drop_poorer(const entry_list *files)
{
    int richest = 0;
    vec_each (file, files)
        richest = MAX(richest, (*file)->p.richness);

    vec_each (file, files) {
        if ((*file)->p.richness == richest || !may_be_dropped(*file))
            continue;
        vec_each (other, files)
            (*file)->is_dropped |= covers(*other, *file);
    }
}

/* The ways in which a file can repeat another. */
enum likeness { SAME_CONTENT, SAME_NAME, SAME_SLICE, SAME_HOME };

typedef MAP(const struct entry *) original_map;

/* The file that came with this key before, else NULL. */
static const struct entry *met_before(original_map *originals, struct str key, const struct entry *entry)
{
    const struct entry **original = map_at(originals, key);
    const struct entry *before = *original;

    *original = entry;
    return before;
}

/* One process does not record twice at once, so that is an export made again. */
static const struct entry *earlier_export(original_map *originals, const struct entry *entry)
{
    const struct whereabouts *where = &entry->where;
    int64_t operand = (int64_t)entry->operand;

    if (where->series)
        return met_before(originals, KEY(SAME_SLICE, operand, where->series, where->slice), entry);
    if (!where->has_one_process)
        return NULL;

    const struct entry *before =
        met_before(originals, KEY(SAME_HOME, operand, where->home, entry->p.device), entry);
    return before && entries_overlap(before, entry) ? before : NULL;
}

static const struct entry *original_of(original_map *originals, const struct entry *entry)
{
    int64_t operand = (int64_t)entry->operand, fingerprint = (int64_t)entry->survey.fingerprint;
    const struct entry *original = NULL;

    /* Without a rank, only the name says that two files are of one process. */
    if (fingerprint && entry->claim != NONE)
        original = met_before(originals, KEY(SAME_CONTENT, operand, fingerprint), entry);
    if (fingerprint && entry->claim == NONE) {
        struct str path = str_of(entry->p.path);
        if (str_ends(path, ".gz"))
            path.n -= strlen(".gz");
        original =
            met_before(originals, KEY(SAME_NAME, operand, fingerprint, (int64_t)hash_bytes(path)), entry);
    }
    return original ? original : earlier_export(originals, entry);
}

void choose_by_time(struct planner *plan, const entry_list *files)
{
    original_map originals = {0};

    drop_poorer(files);
    vec_each (file, files) {
        struct entry *entry = *file;
        const struct entry *original = may_be_dropped(entry) ? original_of(&originals, entry) : NULL;

        if (original)
            entry_drop(
                plan, entry, LEFT_DUPLICATE,
                xprintf(
                    "%s: left out, because it holds the same recording as %s; name it on its own to read it",
                    entry->p.path, original->p.path));
    }
    map_free(&originals);
}
