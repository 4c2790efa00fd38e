#include "write/step_text.h"

#include <math.h>

#include "record/units.h"

/* A smaller part of the critical path is not worth a line, and a smaller class or phase not a word. */
#define MIN_PATH_SHARE 0.02
#define MIN_KERNEL_SHARE 0.01
/* Less waiting than this share of a step is shown with the transfers. */
#define MIN_SHOWN_WAIT 0.005

static struct str text_of(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

static void add_part(document *d, const char *label, double time, double wall)
{
    if (isnan(time))
        return;

    struct block *bar = document_add(d, BLOCK_BAR, label, STR(""));
    bar->time = time;
    bar->share = fmin(fmax(time / wall, 0), 1);
}

static void add_job(struct step_text *step, struct record *r)
{
    document *d = &step->parts;
    int64_t steps = record_int_named(r, "steps"), ranks = record_int_named(r, "ranks");
    double wall = record_real(r, "wall"), exposed = record_real(r, "exposed");
    if (!(wall > 0))
        return;

    step->has_many_ranks = ranks > 1;
    document_printf(d, BLOCK_TEXT, "", "A step takes %s (%lld rank%s, %lld step%s)%s:", human_time(wall).text,
                    (long long)ranks, ranks == 1 ? "" : "s", (long long)steps, steps == 1 ? "" : "s",
                    ranks == 1 ? "" : ". On a typical rank");

    add_part(d, "computing", record_real(r, "computing"), wall);
    if (record_real(r, "waiting") >= MIN_SHOWN_WAIT * wall) {
        add_part(d, "transfer, not overlapped", record_real(r, "transfer"), wall);
        add_part(d, "waiting for other ranks", record_real(r, "waiting"), wall);
    } else if (exposed > 0 || ranks > 1) {
        add_part(d, "communication, not overlapped", exposed, wall);
    }
    add_part(d, "idle", record_real(r, "idle"), wall);
}

static void add_kernel_time(struct step_text *step, struct record *r)
{
    struct buf *list = str_is(text_of(r, "by"), "phase") ? &step->phases : &step->classes;
    double share = record_real(r, "share");
    if (!(share >= MIN_KERNEL_SHARE) || str_is(text_of(r, "by"), "kernel"))
        return;

    struct str name = text_of(r, "name");
    buf_text(list, list->n ? ", " : "");
    if (!name.n)
        name = STR("unknown");
    buf_add(list, name);
    buf_printf(list, " %.0f%%", share * 100);
}

void utilization_add(struct utilization_sums *sums, struct record *r)
{
    double mfu = record_real(r, "of_peak");
    sums->ranks++;
    sums->ranks_with_mfu += mfu >= 0;

    /* fmax takes a figure that is not known as 0. */
    sums->mfu += fmax(mfu, 0);
    sums->tflops += fmax(record_real(r, "tflops"), 0);
    sums->kernel_time += fmax(record_real(r, "dur"), 0);
    sums->uncounted_time += fmax(record_real(r, "no_flops"), 0);
}

/* In a job with no device, the kernels are the operators. */
static bool has_row(const document *path, struct str name, double time)
{
    vec_each (row, path)
        if (str_is(name, row->text) && row->time == time)
            return true;
    return false;
}

static void add_path_part(document *path, struct record *r)
{
    double share = record_real(r, "share");
    /* The step's own line of classes says nearly the same. */
    if (!(share >= MIN_PATH_SHARE) || str_is(text_of(r, "by"), "class"))
        return;

    /* A server has a path for each phase, and the screen has room for their kernels alone. */
    struct str phase = text_of(r, "phase");
    if (phase.n && !str_is(text_of(r, "by"), "kernel"))
        return;

    if (!phase.n && has_row(path, text_of(r, "name"), record_real(r, "dur")))
        return;

    bool is_line = str_is(text_of(r, "by"), "line");
    struct str by = text_of(r, "by");
    char *label = phase.n ? str_copy(phase) : xprintf("by %.*s", STR_ARG(by));
    struct block *row = document_add(path, BLOCK_ROW, label, text_of(r, "name"));
    xfree(label);

    row->text_type = is_line ? TEXT_PATH : TEXT_NAME;
    row->time = record_real(r, "dur");
    row->share = share;
}

void step_text_add(struct step_text *step, struct record *r)
{
    if (record_is(r, "job"))
        add_job(step, r);
    else if (record_is(r, "kernel_time"))
        add_kernel_time(step, r);
    else if (record_is(r, "utilization"))
        utilization_add(&step->utilization, r);
    else if (record_is(r, "serving"))
        step->is_serving = true;
    else if (record_is(r, "path_part"))
        add_path_part(&step->path, r);
}

double utilization_mfu(const struct utilization_sums *sums)
{
    if (!(sums->tflops > 0) || sums->ranks_with_mfu < sums->ranks)
        return NAN;
    return sums->mfu / (double)sums->ranks;
}

void utilization_describe(const struct utilization_sums *sums, document *d)
{
    if (!(sums->kernel_time > 0))
        return;

    double ranks = (double)sums->ranks, uncounted = 100 * sums->uncounted_time / sums->kernel_time;
    if (!(sums->tflops > 0))
        document_printf(
            d, BLOCK_NOTE, "",
            "MFU: not known; next to no FLOPs could be counted (GEMMs get theirs from recorded shapes)");
    else if (isnan(utilization_mfu(sums)))
        document_printf(
            d, BLOCK_NOTE, "",
            "MFU: not known without the peak (%.3g TFLOP/s); %.0f%% of kernel time has no FLOP count",
            sums->tflops / ranks, uncounted);
    else
        document_printf(d, BLOCK_NOTE, "", "MFU: %s (%.3g TFLOP/s); %.0f%% of kernel time has no FLOP count",
                        human_value(utilization_mfu(sums), UNIT_SHARE).text, sums->tflops / ranks, uncounted);
}

static void describe_path(const document *path, size_t max_rows, document *d)
{
    size_t rows = 0;
    if (!path->n)
        return;

    document_break(d);
    document_add(d, BLOCK_TEXT, "", STR("The largest parts of the critical path:"));
    vec_each (part, path) {
        if (part > path->v && strcmp(part[-1].label, part->label) != 0)
            rows = 0;
        if (++rows > max_rows)
            continue;

        struct block *row = document_add(d, BLOCK_ROW, rows == 1 ? part->label : "", str_of(part->text));
        row->text_type = part->text_type;
        row->time = part->time;
        row->share = part->share;
    }
}

void step_text_describe(struct step_text *step, size_t path_rows, document *d)
{
    const char *whose = step->has_many_ranks ? "All ranks' computing" : "Computing";
    if (step->parts.n) {
        document_break(d);
        document_append(d, &step->parts);
        if (step->classes.n)
            document_printf(d, BLOCK_NOTE, "", "%s by class: %s", whose, buf_str(&step->classes).p);
        if (step->phases.n && !step->is_serving)
            document_printf(d, BLOCK_NOTE, "", "%s by phase: %s", whose, buf_str(&step->phases).p);
        if (!step->is_serving)
            utilization_describe(&step->utilization, d);
    }
    describe_path(&step->path, path_rows, d);
}
