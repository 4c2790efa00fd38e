/* Keeps a summary small when a rank's kernels have very many names, as generated ones may. */
#include "analysis/summarize.h"
#include "base/sort.h"

/* Real jobs have hundreds, and a few thousand with compiled kernels. */
enum { MOST_KERNEL_NAMES = 20000 };

SORT_DEFINE_WITH(sort_longest_first, uint32_t, int64_t, context[*a] > context[*b])

void summarize_names(struct job *job, struct rank *rank)
{
    size_t count = job->names.items.n;
    if (count <= MOST_KERNEL_NAMES || rank->work.n <= MOST_KERNEL_NAMES)
        return;

    /* By name. One more than the time, so that 0 is a name that no kernel has. */
    int64_t *times = xcalloc(count, sizeof *times);
    id_vec names = {0};
    vec_each (work, &rank->work) {
        if (work->kind == KIND_COMM || !work->name)
            continue;
        if (!times[work->name]) {
            times[work->name] = 1;
            vec_push(&names, work->name);
        }
        times[work->name] += work->dur;
    }

    if (names.n > MOST_KERNEL_NAMES) {
        rank->other_kernels = name_add(&job->names, STR("(other kernels)"));
        rank->is_minor_name = xcalloc(count, sizeof *rank->is_minor_name);
        sort_longest_first(names.v, names.n, times);
        for (size_t i = MOST_KERNEL_NAMES; i < names.n; i++)
            rank->is_minor_name[names.v[i]] = true;
    }

    xfree(times);
    vec_free(&names);
}
