/* The part of a summary that lets a rank's kernels be held against their like. */
#include <math.h>

#include "analysis/summarize.h"
#include "base/sort.h"

/* With shapes that change all the time, the lesser ones of each name are taken together, under the shapes
 * "*". */
enum { MOST_KERNELS_WITH_SHAPES = 500 };
/* Keeps a volume finite, whatever the shapes. */
#define LARGEST_VOLUME 1e30

struct shaped_kernel {
    struct kernel_sum sum;
    double volume_of_call;
};

SORT_DEFINE(sort_longest_first, struct shaped_kernel, a->sum.total > b->sum.total)

/* The elements of all inputs: numbers multiply until a bracket or a semicolon ends their tensor. */
static double volume_of(struct str shapes)
{
    double sum = 0, product = 0;
    for (size_t i = 0; i < shapes.n; i++) {
        bool starts_number = is_digit(shapes.p[i]) && (!i || !is_digit(shapes.p[i - 1]));
        if (starts_number) {
            product = fmax(product, 1) * fmax((double)parse_leading(str_after(shapes, i)), 1);
        } else if (shapes.p[i] == ']' || shapes.p[i] == ';') {
            sum += product;
            product = 0;
        }
    }
    return fmin(sum + product, LARGEST_VOLUME);
}

void summarize_kernels(struct job *job, struct rank *rank)
{
    MAP(struct shaped_kernel) all = {0};
    vec_each (work, &rank->work) {
        struct rank_step *step =
            work->kind == KIND_COMPUTE && !is_fetch(work) ? step_holding(rank, work->ts) : NULL;
        if (!step)
            continue;

        uint32_t name = summary_name(rank, work->name);
        struct shaped_kernel *kernel = map_at(&all, KEY(name, work->shapes));
        if (!kernel->sum.count)
            *kernel = (struct shaped_kernel){{name, work->shapes}, volume_of(job_text(job, work->shapes))};
        if (!kernel->sum.site)
            kernel->sum.site = work->site;
        kernel->sum.count++;
        kernel->sum.total += (double)work->dur;
        step->volume += kernel->volume_of_call;
    }

    MAP(struct kernel_sum) kept = {0};
    sort_longest_first(all.v, all.n);
    vec_each (kernel, &all) {
        if (kernel - all.v >= MOST_KERNELS_WITH_SHAPES)
            kernel->sum.shapes = name_add(&job->names, STR("*"));

        struct kernel_sum *sum = map_at(&kept, KEY(kernel->sum.name, kernel->sum.shapes));
        if (!sum->count)
            *sum = (struct kernel_sum){kernel->sum.name, kernel->sum.shapes, kernel->sum.site};
        sum->count += kernel->sum.count;
        sum->total += kernel->sum.total;
        sum->volume += kernel->volume_of_call * kernel->sum.count;
    }

    vec_each (sum, &kept)
        vec_push(&rank->summary.kernels, *sum);
    map_free(&all);
    map_free(&kept);
}
