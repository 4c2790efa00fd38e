/* What fills the device: the curve of one rank, what is live at its peak, and all ranks' peaks. */
#include <math.h>

#include "report/bars.h"
#include "report/kept.h"
#include "report/plot.h"
#include "report/report.h"

enum { MAX_ROWS = 100, PLOT_HEIGHT = 200 };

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

static const struct html_column live_columns[] = {
    {"op", .is_text = true},
    {"site", .is_text = true},
    {"bytes"},
    {"count"},
    {"before_recording", "it was there before the profile began.", .is_text = true},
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

static double top_of(const sample_list *curve)
{
    double top = 0;
    vec_each (sample, curve)
        top = fmax(top, sample->value);
    return top;
}

/* The rank whose curve goes highest, or NULL. */
static const struct rank_facts *fullest_rank(const struct facts *facts)
{
    const struct rank_facts *fullest = NULL;
    double max = 0;

    vec_each (rank, &facts->ranks) {
        double top = top_of(&rank->curves[CURVE_ALLOCATED]);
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

static void put_curve(struct buf *out, const struct rank_facts *rank)
{
    const sample_list *allocated = &rank->curves[CURVE_ALLOCATED], *reserved = &rank->curves[CURVE_RESERVED];
    int64_t start = allocated->v->ts;
    double length = fmax((double)(vec_last(allocated)->ts - start), 1);
    double top = fmax(top_of(allocated), top_of(reserved));
    struct plot plot = {.title = "Memory over time",
                        .x = {{.to = length}, "since the first allocation", UNIT_NS},
                        .y = {{.to = top * MARGIN}, "", UNIT_BYTES},
                        .height = PLOT_HEIGHT};

    markup(out, "<h3>Rank %d%s</h3>\n", rank->rank, rank->memory_device == NONE ? ", the host's memory" : "");
    plot_open(out, &plot);
    put_stairs(out, &plot, "idle", reserved, start);
    put_stairs(out, &plot, "compute", allocated, start);
    chart_close(out);

    buf_text(out, "<p class=\"legend\">");
    put_swatch(out, "compute", "allocated");
    if (reserved->n)
        put_swatch(out, "idle", "reserved");
    buf_text(out, "</p>\n");
}

static void put_live(struct report *report, struct memory_records *s, int64_t rank, int64_t device)
{
    struct kept *live = map_find(&s->live, KEY(rank, device));
    if (!live)
        return;

    kept_finish(live, MAX_ROWS, HEAVIEST_FIRST);
    markup(&report->body, "<h3>What is live at the peak of rank %d</h3>\n", rank);
    kept_table_write(live, live_columns, report);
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
        put_curve(out, fullest);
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
