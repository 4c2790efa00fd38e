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
