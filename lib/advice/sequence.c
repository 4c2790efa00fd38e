#include "advice/sequence.h"

#include "advice/advice.h"
#include "base/sort.h"

/* Enough for the forward and the backward pass of a model with a hundred layers. */
enum { MAX_SAMPLED_KERNELS = 30000 };

SORT_DEFINE(sort_by_stretch, struct sampled_kernel,
            a->stretch != b->stretch ? a->stretch < b->stretch : a->ts < b->ts)

void sequence_add(struct sequence *s, const struct rank *rank)
{
    if (rank->on_host)
        return;

    started_each (work, rank) {
        if (s->kernels.n == MAX_SAMPLED_KERNELS)
            return;

        const struct rank_step *step = step_holding(rank, work->ts);
        if (!step || work->kind != KIND_COMPUTE || work->role == ROLE_DATA)
            continue;

        uint32_t *stretch = map_at(&s->stretches, KEY(work->pid, work->tid, step->ts));
        vec_push(&s->kernels, (struct sampled_kernel){.key = row_key_of(work),
                                                      .module = work->module,
                                                      .stretch = (uint32_t)(stretch - s->stretches.v),
                                                      .ts = work->ts,
                                                      .dur = work->dur,
                                                      .op_ts = work->op_ts,
                                                      .in_graph = work->in_graph});
    }
}

static void find_row_traits(struct sequence *s, const struct job *job)
{
    vec_each (row, &s->table->rows)
        if (row->kind == KIND_COMPUTE)
            s->row_traits[row - s->table->rows.v] =
                kernel_traits(job_text(job, row->name)) | operator_traits(job_text(job, row->op));
}

void sequence_finish(struct sequence *s, const struct job *job, const struct kernel_table *table)
{
    s->table = table;
    s->row_sums = xcalloc(table->rows.n + 1, sizeof *s->row_sums);
    s->row_traits = xcalloc(table->rows.n + 1, sizeof *s->row_traits);
    find_row_traits(s, job);

    size_t kept = 0;
    vec_each (kernel, &s->kernels) {
        kernel->row = find_row(table, &kernel->key);
        if (!kernel->row) /* a temporary file failed in the pass that made the table */
            continue;

        size_t row = (size_t)(kernel->row - table->rows.v);
        kernel->traits = s->row_traits[row];
        s->row_sums[row].count++;
        s->row_sums[row].total += kernel->dur;
        s->time += (double)kernel->dur;
        s->kernels.v[kept++] = *kernel;
    }

    s->kernels.n = kept;
    sort_by_stretch(s->kernels.v, s->kernels.n);
}

void sequence_free(struct sequence *s)
{
    vec_free(&s->kernels);
    map_free(&s->stretches);
    xfree(s->row_sums);
    xfree(s->row_traits);
}

bool run_together(const struct sampled_kernel *a, const struct sampled_kernel *b)
{
    return a->stretch == b->stretch && a->row->phase == b->row->phase;
}

double run_time(struct kernel_run run)
{
    double time = 0;
    for (const struct sampled_kernel *kernel = run.first; kernel < run.end; kernel++)
        time += (double)kernel->dur;
    return time;
}

void claim_kernel(const struct sequence *s, struct proposal *p, struct sampled_kernel *kernel, double time,
                  double launch)
{
    const struct call_sum *sum = &s->row_sums[kernel->row - s->table->rows.v];
    kernel->is_claimed = true;

    if (sum->total)
        save_time(p, kernel->row, time * (double)kernel->dur / (double)sum->total);
    if (!kernel->in_graph)
        save_launches(p, kernel->row, launch / (double)sum->count);
}
