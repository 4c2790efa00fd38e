#include "advice/advice.h"

#include <math.h>

#include "advice/savings.h"

/* Each rule's file defines one of these. */
extern const struct advice_rule unaligned_transfer_rule, small_packets_rule;
extern const struct advice_rule full_precision_rule, slow_kernel_rule, ai_cpu_rule, dynamic_shapes_rule;
extern const struct advice_rule recomputation_rule, unfused_attention_rule, unfused_kernels_rule,
    unfused_optimizer_rule;

static const struct advice_rule *const rules[] = {
    /* Of these four, the first that finds a kernel claims it. */
    &recomputation_rule,
    &unfused_attention_rule,
    &unfused_kernels_rule,
    &unfused_optimizer_rule,

    &full_precision_rule,
    &slow_kernel_rule,
    &ai_cpu_rule,
    &dynamic_shapes_rule,
    &unaligned_transfer_rule,
    &small_packets_rule,
    NULL,
};

static struct row_saving *saving_of(struct proposal *p, const struct kernel_row *row)
{
    if (!p->rows)
        p->rows = xcalloc(p->kernels->rows.n, sizeof *p->rows);
    return &p->rows[row - p->kernels->rows.v];
}

/* A share that is not known saves nothing. */
static double add_share(double sum, double share)
{
    return share > 0 ? fmin(sum + share, 1) : sum;
}

void save_time(struct proposal *p, const struct kernel_row *row, double share)
{
    struct row_saving *saving = saving_of(p, row);
    saving->time = add_share(saving->time, share);
}

void save_launches(struct proposal *p, const struct kernel_row *row, double share)
{
    struct row_saving *saving = saving_of(p, row);
    saving->launches = add_share(saving->launches, share);
}

void save_host_time(struct proposal *p, uint32_t op, double share)
{
    vec_push(&p->host, ((struct host_saving){op, add_share(0, share)}));
}

void assume_number(struct proposal *p, const char *name, double value)
{
    if (isfinite(value))
        vec_push(&p->evidence, ((struct assumption){name, value, false}));
}

void assume_time(struct proposal *p, const char *name, double time)
{
    if (isfinite(time))
        vec_push(&p->evidence, ((struct assumption){name, time, true}));
}

const struct operator_use *use_of_row(const struct advice_input *in, const struct kernel_row *row)
{
    struct span like = {.kind = row->kind,
                        .name = row->name,
                        .op = row->op,
                        .shapes = row->shapes,
                        .operands = row->operands};
    return row->kind == KIND_COMPUTE ? efficiency_use_of(in->efficiency, &like) : NULL;
}

static void *state_of(struct advisor *advisor, size_t rule)
{
    if (!advisor->states)
        advisor->states = xcalloc(sizeof rules / sizeof rules[0], sizeof *advisor->states);
    if (!advisor->states[rule] && rules[rule]->state_size)
        advisor->states[rule] = xcalloc(1, rules[rule]->state_size);
    return advisor->states[rule];
}

void advisor_add(struct advisor *advisor, struct job *job, const struct rank *rank)
{
    sequence_add(&advisor->sequence, rank);
    for (size_t i = 0; rules[i]; i++)
        if (rules[i]->add)
            rules[i]->add(state_of(advisor, i), job, rank);
}

static void proposal_free(struct proposal *p)
{
    xfree(p->summary);
    xfree(p->advice);
    xfree(p->rows);
    vec_free(&p->host);
    vec_free(&p->evidence);
}

void advisor_finish(struct advisor *advisor, const struct advice_input *in, struct rank_summary *summary)
{
    sequence_finish(&advisor->sequence, in->job, in->kernels);
    double *totals = label_totals(in->job, &summary->graph);

    for (size_t i = 0; rules[i]; i++) {
        void *state = state_of(advisor, i);
        struct proposal p = {.kernels = in->kernels};
        if (!in->is_serving || !rules[i]->is_for_training)
            rules[i]->propose(state, in, &p);
        if (p.summary)
            vec_push(&summary->opportunities, opportunity_of(rules[i]->cause, &p, in, totals));

        proposal_free(&p);
        if (rules[i]->release)
            rules[i]->release(state);
        xfree(state);
    }
    xfree(advisor->states);
    sequence_free(&advisor->sequence);
    xfree(totals);
}
