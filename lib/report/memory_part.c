/* What fills the device: the curve of one rank, what is live at its peak, and all ranks' peaks. */
#include <math.h>

#include "report/bars.h"
#include "report/kept.h"
#include "report/plot.h"
#include "report/report.h"

enum { MAX_ROWS = 100, PLOT_HEIGHT = 200, OP_CHARS = 32 };

/* The curve's axis reaches so far above its peak. */
#define MARGIN 1.08

struct memory_records {
    struct kept peaks;
    MAP(struct kept) live; /* by rank and device */
};

static const struct html_column peak_columns[] = {
    {"rank"},
    {"device", "none for the host's memory."},
    {"allocated", "the most in tensors."},
    {"reserved", "the most that the allocator held."},
    {"capacity"},
    {"step"},
    {"op", .is_text = true},
    {"site", .is_text = true},
    {0},
};

static const struct html_column live_columns[] = {{"op", .is_text = true},
                                                  {"site", .is_text = true},
                                                  {"bytes", "the rows add up to the peak."},
                                                  {"count"},
                                                  {0}};

static void take(void *state, struct record *r)
{
    struct memory_records *s = state;

    if (record_is(r, "memory_peak"))
        kept_add(&s->peaks, r, record_real(r, "allocated"), MAX_ROWS);
    else if (record_is(r, "memory_live"))
        kept_add(map_at(&s->live, KEY(record_rank(r), record_int(r, F_device))), r, record_real(r, "bytes"),
                 MAX_ROWS);
}

static struct sample highest_sample(const sample_list *curve)
{
    struct sample highest = {0};
    vec_each (sample, curve)
        if (sample->value > highest.value)
            highest = *sample;
    return highest;
}

/* The rank whose curve goes highest, or NULL. */
static const struct rank_facts *fullest_rank(const struct facts *facts)
{
    const struct rank_facts *fullest = NULL;
    double max = 0;

    vec_each (rank, &facts->ranks) {
        double top = highest_sample(&rank->curves[CURVE_ALLOCATED]).value;
        if (top > max) {
            max = top;
            fullest = rank;
        }
    }
    return fullest;
}

static void put_stairs(struct buf *out, const struct plot *plot, const char *style, const sample_list *curve,
                       int64_t start)
{
    if (!curve->n)
        return;

    markup(out, "<path class=\"curve %s\" d=\"M%f %f", style, plot_x(plot, (double)(curve->v->ts - start)),
           plot_y(plot, curve->v->value));
    vec_each (sample, curve)
        markup(out, "H%fV%f", plot_x(plot, (double)(sample->ts - start)), plot_y(plot, sample->value));
    markup(out, "H%f\"/>\n", plot_x(plot, plot->x.range.to));
}

/* The record of the peak that the rank's curve has, or NULL. */
static struct record *peak_of(const struct memory_records *s, const struct rank_facts *rank)
{
    vec_each (row, &s->peaks.rows)
        if (record_rank(&row->record) == rank->rank &&
            record_int(&row->record, F_device) == rank->memory_device)
            return &row->record;
    return NULL;
}

/* `r` is the peak's record, or NULL. The label stands above the plot, on the side with more room. */
static void put_peak(struct report *report, const struct plot *plot, const sample_list *curve,
                     struct record *r)
{
    struct buf *out = &report->body;
    struct sample peak = highest_sample(curve);
    if (r && record_int(r, F_ts) != NONE && record_real(r, "allocated") >= 0)
        peak = (struct sample){record_int(r, F_ts), record_real(r, "allocated")};

    double since = (double)peak.ts - (double)curve->v->ts, x = plot_x(plot, since);
    double y = plot_y(plot, peak.value), top = plot_y(plot, plot->y.range.to) - 8;
    markup(out, "<path class=\"leader\" d=\"M%f %fV%f\"/><circle class=\"peak\" cx=\"%f\" cy=\"%f\" r=\"5\"",
           x, y, top + 3, x, y);
    put_jump(out, r ? link_to_record(&report->scene, r) : NO_JUMP);

    markup(out, "/><text class=\"named\" x=\"%f\" y=\"%f\" text-anchor=\"%s\">peak: %s", x, top,
           since > plot->x.range.to / 2 ? "end" : "start", human_value(peak.value, UNIT_BYTES).text);
    if (r && field_text(r, "op").n) {
        buf_text(out, ", in ");
        markup_short(out, field_text(r, "op"), OP_CHARS);
    }
    buf_text(out, "</text>\n");
}

static void put_curve(struct report *report, const struct memory_records *s, const struct rank_facts *rank)
{
    struct buf *out = &report->body;
    const sample_list *allocated = &rank->curves[CURVE_ALLOCATED], *reserved = &rank->curves[CURVE_RESERVED];
    int64_t start = allocated->v->ts;
    double length = fmax((double)(vec_last(allocated)->ts - start), 1);
    double top = fmax(highest_sample(allocated).value, highest_sample(reserved).value);
    struct plot plot = {.title = "Memory over time",
                        .x = {{.to = length}, "since the first allocation", UNIT_NS},
                        .y = {{.to = top * MARGIN}, "", UNIT_BYTES},
                        .height = PLOT_HEIGHT};

    markup(out, "<h3>Rank %d%s</h3>\n", rank->rank, rank->memory_device == NONE ? ", the host's memory" : "");
    plot_open(out, &plot);
    put_stairs(out, &plot, "idle", reserved, start);
    put_stairs(out, &plot, "compute", allocated, start);
    put_peak(report, &plot, allocated, peak_of(s, rank));
    chart_close(out);

    buf_text(out, "<p class=\"legend\">");
    put_swatch(out, "compute", "allocated");
    if (reserved->n)
        put_swatch(out, "idle", "reserved");
    buf_text(out, "</p>\n");
}

static struct row_extras describe_live(const struct report *report, struct record *r, const void *context)
{
    (void)context;
    if (record_true(record_field(r, "before_recording")))
        return (struct row_extras){NO_JUMP, .name = "(allocated before the recording began)"};
    if (!field_text(r, "op").n)
        return (struct row_extras){link_to_record(&report->scene, r), .name = "(outside any operator)"};
    return (struct row_extras){link_to_record(&report->scene, r)};
}

static void put_live(struct report *report, struct memory_records *s, int64_t rank, int64_t device)
{
    struct kept *live = map_find(&s->live, KEY(rank, device));
    if (!live)
        return;

    kept_finish(live, MAX_ROWS, HEAVIEST_FIRST);
    markup(&report->body, "<h3>What is live at the peak of rank %d</h3>\n", rank);
    kept_table_describe(live, live_columns, report, describe_live, NULL);
}

static void write_memory(struct report *report, void *state)
{
    struct memory_records *s = state;
    struct buf *out = &report->body;
    const struct rank_facts *fullest = fullest_rank(&report->facts);
    if (!s->peaks.seen && !fullest)
        return;

    kept_finish(&s->peaks, MAX_ROWS, HEAVIEST_FIRST);
    section_begin(report, "memory", "Memory", "As the framework's allocator sees it.");
    if (fullest) {
        put_curve(report, s, fullest);
        put_live(report, s, fullest->rank, fullest->memory_device);
    } else {
        struct record *highest = &s->peaks.rows.v->record;
        put_live(report, s, record_rank(highest), record_int(highest, F_device));
    }

    if (s->peaks.seen)
        buf_text(out, "<h3>The peaks</h3>\n");
    kept_table_write(&s->peaks, peak_columns, report);
    section_end(report, "trace-read PROFILES | trace-memory | trace-write --type memory_live");
}

const struct part memory_part = {
    .state_size = sizeof(struct memory_records), .take = take, .write = write_memory};
