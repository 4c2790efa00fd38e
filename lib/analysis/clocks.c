#include "analysis/clocks.h"

#include "analysis/wait.h"
#include "base/sort.h"

struct ending {
    size_t collective;
    int64_t end;
};

typedef VEC(struct ending) ending_list;
typedef MAP(int64_t) end_map; /* by series and ordinal: the end on the common clock, or NONE */

static bool ends_together(struct str name)
{
    return str_find_nocase(name, "allreduce") || str_find_nocase(name, "all_reduce") ||
           str_find_nocase(name, "allgather") || str_find_nocase(name, "all_gather");
}

static ending_list endings_of(const struct job *job, const struct rank *rank, end_map *ends)
{
    ending_list list = {0};
    MAP(int64_t) counts = {0};
    vec_each (work, &rank->work) {
        if (work->kind != KIND_COMM ||
            !ends_together(job_text(job, work->collective ? work->collective : work->name)))
            continue;
        struct series_key key = series_key(job, work);
        int64_t ordinal = (*map_at(&counts, KEY(key.name, key.step, key.group, key.ranks)))++;
        int64_t *end = map_at(ends, KEY(key.name, key.step, key.group, key.ranks, ordinal));
        *end = NONE;
        vec_push(&list, (struct ending){(size_t)(end - ends->v), work->ts + work->dur});
    }
    map_free(&counts);
    return list;
}

/* Goes by the median of the collectives that are placed already, and places the rest. With none, only a
 * `root` does. */
static bool place(const ending_list *list, end_map *ends, int64_t *shift, bool root)
{
    int_vec differences = {0};
    vec_each (ending, list)
        if (ends->v[ending->collective] != NONE)
            vec_push(&differences, ends->v[ending->collective] - ending->end);
    sort_ints(differences.v, differences.n);
    bool placed = differences.n || root;
    *shift = differences.n ? differences.v[differences.n / 2] : *shift;
    vec_each (ending, list)
        if (placed && ends->v[ending->collective] == NONE)
            ends->v[ending->collective] = ending->end + *shift;
    vec_free(&differences);
    return placed;
}

size_t align_clocks(const struct job *job, int64_t *shifts)
{
    size_t count = job->ranks.n, roots = 0;
    ending_list *lists = xcalloc(count, sizeof *lists);
    bool *placed = xcalloc(count, sizeof *placed);
    end_map ends = {0};
    for (size_t i = 0; i < count; i++)
        lists[i] = endings_of(job, &job->ranks.v[i], &ends);
    for (size_t root = 0; root < count; root++) {
        if (placed[root])
            continue;
        roots++;
        placed[root] = place(&lists[root], &ends, &shifts[root], true);
        for (bool more = lists[root].n > 0; more;) {
            more = false;
            for (size_t i = root + 1; i < count; i++)
                if (!placed[i] && place(&lists[i], &ends, &shifts[i], false))
                    more = placed[i] = true;
        }
    }
    for (size_t i = 0; i < count; i++)
        vec_free(&lists[i]);
    free(lists);
    free(placed);
    map_free(&ends);
    return roots;
}
