/* Operators that fell back from the device's main cores to its general processor, Ascend's AI CPU. */
#include "advice/advice.h"
#include "model/window.h"
#include "read/hints.h"

/* The time that ran there, by FALLBACK_KEY: one kernel may run on either, by its data types. */
struct fallbacks {
    MAP(int64_t) times;
};

/* Of a span or a kernel_row. */
#define FALLBACK_KEY(work, name) KEY(name, (work)->op, (work)->shapes, (work)->operands, (work)->site)

static void add(void *state, struct job *job, const struct rank *rank)
{
    struct fallbacks *fallbacks = state;

    started_each (work, rank)
        if (work->core && work->kind == KIND_COMPUTE && !is_fetch(work) &&
            core_is_fallback(job_text(job, work->core)))
            *map_at(&fallbacks->times, FALLBACK_KEY(work, lasting_name(work))) += work->dur;
}

static void release(void *state)
{
    map_free(&((struct fallbacks *)state)->times);
}

static void describe(struct proposal *p, const struct advice_input *in, const struct kernel_row *row,
                     double calls)
{
    const struct operator_use *use = use_of_row(in, row);
    struct str name = job_text(in->job, use && use->op ? use->op : row->name);
    const char *dtype = fallback_dtype(job_text(in->job, row->operands));

    /* A graph's kernels have the whole path of their modules in their names. */
    for (struct str part, rest = name; str_split(&rest, "/", &part);)
        name = part;

    char *inputs = dtype ? xprintf(", on %s", dtype) : xprintf("%s", "");
    p->summary = xprintf("Operators run on the AI CPU (%.0f a step); most time goes to %.*s%s.", calls,
                         (int)name.n, name.p, inputs);
    xfree(inputs);

    if (dtype)
        p->advice =
            xprintf("Use a 32-bit or 16-bit type in place of %s there, or an operator that the AI Core "
                    "supports.",
                    dtype);
    else
        p->advice = xprintf("Replace it with an operator that the AI Core supports.%s",
                            row->operands ? "" : " A profile with shapes would show its data types.");
}

static void propose(void *state, const struct advice_input *in, struct proposal *p)
{
    const struct fallbacks *fallbacks = state;
    const struct kernel_row *longest = NULL;
    double time = 0, calls = 0, max_time = 0;

    vec_each (row, &in->kernels->rows) {
        const int64_t *there = map_find(&fallbacks->times, FALLBACK_KEY(row, row->name));
        if (!there || row->kind != KIND_COMPUTE || !row->in_steps.total)
            continue;

        double share = MIN((double)*there / (double)row->all.total, 1.0);
        double row_time = share * (double)row->in_steps.total;
        save_time(p, row, share);
        time += row_time;
        calls += share * (double)row->in_steps.count;
        if (row_time > max_time) {
            longest = row;
            max_time = row_time;
        }
    }
    if (!longest)
        return;

    double steps = (double)in->efficiency->whole.steps;
    assume_time(p, "kernel_time", time / steps);
    assume_number(p, "calls", calls / steps);
    describe(p, in, longest, MAX(calls / steps, 1.0));
}

const struct advice_rule ai_cpu_rule = {.cause = "ai_cpu",
                                        .state_size = sizeof(struct fallbacks),
                                        .add = add,
                                        .release = release,
                                        .propose = propose};
