/* The part of a summary that lets a rank's kernels, links and collectives be held against their like. */
#include <math.h>

#include "analysis/summary.h"
#include "analysis/transfers.h"
#include "base/sort.h"

enum { MOST_KERNELS = 500 };

struct kernel {
    uint32_t name, shapes, site;
    int64_t count, total;
    double volume;
};

typedef MAP(struct kernel) kernel_map;

/* The elements of all inputs: numbers multiply until a bracket or a semicolon ends their tensor. */
static double volume_of(struct str shapes)
{
    double sum = 0, product = 0;
    for (size_t i = 0; i <= shapes.n; i++) {
        if (i == shapes.n || shapes.p[i] == ']' || shapes.p[i] == ';') {
            sum += product;
            product = 0;
        } else if (is_digit(shapes.p[i]) && (!i || !is_digit(shapes.p[i - 1]))) {
            product = fmax(product, 1) * fmax((double)parse_leading(str_after(shapes, i)), 1);
        }
    }
    return fmin(sum, 1e30);
}

static void add_kernel(kernel_map *kernels, struct kernel more)
{
    struct kernel *sum = map_at(kernels, KEY(more.name, more.shapes));
    *sum = (struct kernel){more.name,
                           more.shapes,
                           sum->site ? sum->site : more.site,
                           sum->count + more.count,
                           sum->total + more.total,
                           sum->volume + more.volume};
}

SORT_DEFINE(sort_kernels, struct kernel, a->total > b->total)

/* With shapes that change all the time, the lesser ones of each name are taken together. */
static void put_kernels(const struct summarizer *s)
{
    kernel_map all = {0}, kept = {0};
    vec_each (work, &s->rank->work)
        if (work->kind == KIND_COMPUTE && !work->fetch && window_at(&s->time, work->ts))
            add_kernel(&all, (struct kernel){work->name, work->shapes, work->site, 1, work->dur, 0});
    sort_kernels(all.v, all.n);
    vec_each (kernel, &all) {
        kernel->volume = volume_of(job_text(s->job, kernel->shapes)) * (double)kernel->count;
        kernel->shapes = kernel - all.v < MOST_KERNELS ? kernel->shapes : NO_ID;
        add_kernel(&kept, *kernel);
    }
    vec_each (kernel, &kept) {
        put_begin(s->out, "rank_kernel", s->rank->rank);
        put_name(s->out, "name", &s->job->names, kernel->name);
        if (kernel->shapes == NO_ID)
            put_text(s->out, "shapes", "*");
        else
            put_name(s->out, "shapes", &s->job->names, kernel->shapes);
        put_int(s->out, "count", kernel->count);
        put_int(s->out, "total", kernel->total);
        put_real(s->out, "volume", kernel->volume);
        put_name(s->out, "site", &s->job->names, kernel->site);
        put_end(s->out);
    }
    map_free(&all);
    map_free(&kept);
}

struct link_sizes {
    const struct task *task;
    uint32_t group;
    int64_t bytes, total, exposed;
    double_vec paces; /* ns a byte */
};

/* Sizes within a factor of the square root of two are alike, but sends and receives are not like collectives.
 */
static void put_links(const struct summarizer *s)
{
    MAP(struct link_sizes) links = {0};
    for (struct operator_pass pass = {s->job, s->rank}; operator_next(&pass);) {
        vec_each (action, &pass.actions) {
            const struct task *task = action->task;
            if (!is_transfer(action) || task->transport == VIA_LOCAL || task->src == NONE ||
                task->dst == NONE || action->size <= 0)
                continue;
            bool known = task->global_dst != NONE && task->global_src != NONE;
            struct link_sizes *link =
                map_at(&links, KEY(known ? NONE : pass.op->group, known ? task->global_dst : task->dst,
                                   task->transport,
                                   2 * llround(2 * log2((double)action->size)) +
                                       is_point_to_point(job_text(s->job, pass.op->name))));
            *link = (struct link_sizes){
                task,
                pass.op->group,
                link->bytes + action->size,
                link->total + action->dur,
                link->exposed + action->dur -
                    cover_within(&s->time.computing, (struct interval){task->ts, task->ts + action->dur}),
                link->paces};
            vec_push(&link->paces, (double)action->dur / (double)action->size);
        }
    }
    vec_each (link, &links) {
        bool known = map_ints(&links, link)[0] == NONE;
        put_begin(s->out, "rank_link", s->rank->rank);
        put_int(s->out, "src_rank", known ? link->task->global_src : link->task->src);
        put_int(s->out, "dst_rank", map_ints(&links, link)[1]);
        put_name(s->out, "group_name", &s->job->names,
                 known || numbers_are_global(s->rank, link->task) ? 0 : link->group);
        put_text(s->out, "transport_type", transport_names[link->task->transport]);
        put_int(s->out, "size_class", map_ints(&links, link)[3]);
        put_int(s->out, "count", (int64_t)link->paces.n);
        put_int(s->out, "size", link->bytes);
        put_int(s->out, "total", link->total);
        put_int(s->out, "exposed", link->exposed);
        put_real(s->out, "pace", median(link->paces.v, link->paces.n));
        put_end(s->out);
        vec_free(&link->paces);
    }
    map_free(&links);
}

struct like_collectives {
    const struct work *first;
    double_vec durations;
};

static void put_collectives(const struct summarizer *s)
{
    MAP(struct like_collectives) sets = {0};
    vec_each (work, &s->rank->work) {
        if (work->kind != KIND_COMM || work->size <= 0 || work->group_size < 2 ||
            work_is_point_to_point(s->job, work) || !window_at(&s->time, work->ts))
            continue;
        struct like_collectives *set =
            map_at(&sets, KEY(work->group, work->group_ranks, work->collective, work->size));
        set->first = set->first ? set->first : work;
        vec_push(&set->durations, (double)work->dur);
    }
    vec_each (set, &sets) {
        sort_doubles(set->durations.v, set->durations.n);
        put_begin(s->out, "rank_collective", s->rank->rank);
        put_group(s->out, s->job, set->first);
        put_int(s->out, "size", set->first->size);
        put_int(s->out, "count", (int64_t)set->durations.n);
        put_int(s->out, "p25", round_to_int(quantile(set->durations.v, set->durations.n, 0.25)));
        put_end(s->out);
        vec_free(&set->durations);
    }
    map_free(&sets);
}

void summarize_work(const struct summarizer *s)
{
    put_kernels(s);
    put_links(s);
    put_collectives(s);
}
