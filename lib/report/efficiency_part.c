/* How well the device is used: a roofline, and the operators that take the most time. */
#include "report/kernel_classes.h"
#include "report/roofline.h"

enum { MAX_RANKS = 64 };

struct efficiency_records {
    struct operators operators;
    struct kept utilization;
    struct kernel_classes classes;
    bool has_rates; /* with no shapes in the profile there are none, and nothing to show */
};

static const struct html_column operator_columns[] = {
    {"op", .is_text = true},
    {"class", .is_text = true},
    {"dur", "in the whole profile."},
    {"headroom", "what a step would gain if it ran as well as the best large call with the same bound."},
    {"bound", "what limits it on the roofline.", .is_text = true},
    {"of_peak", "the share of that limit that it reached."},
    {"tflops"},
    {"gbps"},
    {"count"},
    {"rank", "the one on which it takes the most time; the row is that rank's."},
    {"dtype", .is_text = true},
    {"shapes", .is_text = true},
    {"kernel", .is_text = true},
    {0},
};

static const struct html_column utilization_columns[] = {
    {"rank"},
    {"hardware", .is_text = true},
    {"tflops", "over the whole step."},
    {"of_peak"},
    {"no_flops_share", "the device time of work whose FLOP are not known."},
    {"peak_tflops"},
    {"peak_gbps"},
    {0},
};

static void take(void *state, struct record *r)
{
    struct efficiency_records *s = state;

    operators_add(&s->operators, r);
    kernel_classes_add(&s->classes, r);

    if (record_is(r, "efficiency")) {
        s->has_rates |= record_real(r, "tflops") > 0 || record_real(r, "gbps") > 0;
    } else if (record_is(r, "utilization")) {
        kept_add(&s->utilization, r, 0, MAX_RANKS);
    }
}

static struct row_extras describe_operator(const struct report *report, struct record *r, const void *classes)
{
    return (struct row_extras){link_to_record(&report->scene, r),
                               class_of_kernel(classes, field_text(r, "kernel")),
                               field_text(r, "op").n ? NULL : "(no operator)"};
}

static void write_efficiency(struct report *report, void *state)
{
    struct efficiency_records *s = state;
    if (!s->has_rates)
        return;

    operators_finish(&s->operators);
    kept_finish(&s->utilization, MAX_RANKS, AS_THEY_CAME);

    section_begin(report, "efficiency", "Efficiency",
                  "Is an operator slow, or only large? Its FLOPs are computed from its shapes.");
    roofline_draw(report, &s->operators);
    kept_table_describe(&s->operators.shown, operator_columns, report, describe_operator, &s->classes);
    if (s->utilization.seen)
        buf_text(&report->body, "<h3>Each rank</h3>\n");
    kept_table_write(&s->utilization, utilization_columns, report);
    section_end(report, "trace-read PROFILES | trace-efficiency | trace-write --type efficiency");
}

const struct part efficiency_part = {
    .state_size = sizeof(struct efficiency_records), .take = take, .write = write_efficiency};
