#include "write/breakdown_records.h"

#include "base/sort.h"
#include "record/put.h"

struct named_time {
    const char *name;
    double time;
};

SORT_DEFINE(sort_longest_first, struct named_time, a->time > b->time)

static void put_part(struct buf *out, const char *by, struct named_time part, double total)
{
    if (!(part.time > 0))
        return;

    put_type(out, "kernel_time");
    put_text(out, "by", by);
    put_text(out, "name", part.name);
    put_int(out, "dur", round_to_int(part.time));
    put_ratio(out, "share", part.time, total);
    put_end(out);
}

void breakdown_write(struct breakdown sums, struct buf *out)
{
    struct named_time classes[CLASS_COUNT];
    for (size_t i = 0; i < CLASS_COUNT; i++)
        classes[i] = (struct named_time){i == CLASS_NONE ? NULL : class_names[i], sums.by_class[i]};

    sort_longest_first(classes, CLASS_COUNT);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        put_part(out, "class", classes[i], sums.total);

    if (sums.by_phase[PHASE_NONE] >= sums.total)
        return;
    for (size_t i = PHASE_NONE + 1; i < PHASE_COUNT; i++)
        put_part(out, "phase", (struct named_time){phase_names[i], sums.by_phase[i]}, sums.total);
    put_part(out, "phase", (struct named_time){NULL, sums.by_phase[PHASE_NONE]}, sums.total);
}

void kernel_times_write(const struct job_graph *g, const struct timing *timing, struct buf *out)
{
    enum { CALL_PLACES = 4 };
    kernel_time_list kernels = kernel_times_of(g, timing);
    double total = 0;
    vec_each (kernel, &kernels)
        total += kernel->time;

    vec_each (kernel, &kernels) {
        put_type(out, "kernel_time");
        put_text(out, "by", "kernel");
        put_name(out, "name", &g->job->names, kernel->name);
        put_int(out, "dur", round_to_int(kernel->time));
        put_ratio(out, "share", kernel->time, total);

        put_text(out, "class", kernel->work_class == CLASS_NONE ? NULL : class_names[kernel->work_class]);
        put_real(out, "calls", round_to_places(kernel->calls, CALL_PLACES));
        put_int(out, "call", kernel->calls > 0 ? round_to_int(kernel->time / kernel->calls) : NONE);
        put_int(out, "max_rank", kernel->max_rank);
        put_int(out, "max_dur", round_to_int(kernel->max_time));
        put_end(out);
    }
    vec_free(&kernels);
}
