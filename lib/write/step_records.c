#include "write/step_records.h"

#include "record/put.h"

HOT_INLINE void put_tick(struct buf *out, const char *key, uint64_t time)
{
    if (time == UNMARKED)
        put_int(out, key, NONE);
    else
        put_id(out, key, time);
}

static int64_t ticks_between(uint64_t from, uint64_t to)
{
    if (from == UNMARKED || to == UNMARKED)
        return NONE;
    return (int64_t)(to - from);
}

HOT_INLINE void begin_row(struct buf *out, const char *type, const struct step_tables *tables, uint64_t model,
                          uint64_t index)
{
    put_begin(out, type, tables->rank);
    put_int_if(out, "device", tables->device);
    put_id(out, "model_id", model);
    put_id(out, "index_id", index);
}

static void put_iteration(struct buf *out, const struct step_tables *tables, size_t index)
{
    const struct iteration *it = &tables->iterations.v[index];

    begin_row(out, "iteration", tables, it->model, it->index);
    put_tick(out, "step_start", it->start);
    put_tick(out, "step_end", it->end);
    put_int(out, "iter_id", (int64_t)index + 1);
    put_tick(out, "fp_start", it->forward_start);
    put_tick(out, "bp_end", it->backward_end);

    put_int(out, "iteration_time", ticks_between(it->start, it->end));
    put_int(out, "fp_bp_time", ticks_between(it->forward_start, it->backward_end));
    put_int(out, "grad_refresh_bound", ticks_between(it->backward_end, it->end));
    put_int(out, "data_aug_bound", it->data_bound);
    put_end(out);
}

size_t tables_write(const struct step_tables *tables, struct buf *out)
{
    for (size_t i = 0; i < tables->iterations.n; i++)
        put_iteration(out, tables, i);

    vec_each (collective, &tables->collectives) {
        begin_row(out, "all_reduce", tables, collective->model, collective->index);
        put_tick(out, "iteration_end", collective->iteration_end);
        put_tick(out, "start", collective->start);
        put_tick(out, "end", collective->end);
        put_end(out);
    }

    vec_each (step, &tables->user_steps) {
        begin_row(out, "step_time", tables, step->model, step->index);
        put_tick(out, "step_start", step->start);
        put_tick(out, "step_end", step->end);
        put_end(out);
    }

    vec_each (fetch, &tables->fetches) {
        begin_row(out, "getnext", tables, fetch->model, fetch->index);
        put_tick(out, "start_time", fetch->start);
        put_tick(out, "end_time", fetch->end);
        put_end(out);
    }

    return tables->iterations.n + tables->collectives.n + tables->user_steps.n + tables->fetches.n;
}
