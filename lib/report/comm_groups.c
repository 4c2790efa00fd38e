#include "report/comm_groups.h"

#include <math.h>

#include "report/bars.h"

enum { MAX_ROWS = 200, MAX_BARS = 10, NAME_CHARS = 24 };

static const struct html_column columns[] = {
    {"operation", .is_text = true},
    {"group_name", .is_text = true},
    {"group_size"},
    {"size", "of a call, rounded up to a power of two."},
    {"calls"},
    {"exposed", "the part of dur that no computing overlaps."},
    {"dur"},
    {"transfer"},
    {"waiting", "for the last member to arrive."},
    {"bus_bandwidth", "of the transfer alone."},
    {"best_bus_bandwidth"},
    {"ranks", "how many of the profiled ranks make such calls."},
    {"group_ranks", .is_text = true},
    {"site", .is_text = true},
    {"name", .is_text = true},
    {0},
};

void comm_groups_add(struct kept *groups, struct record *r)
{
    kept_add(groups, r, record_real(r, "exposed"), MAX_ROWS);
}

static void put_label(struct buf *out, struct record *r)
{
    markup_short(out, field_text(r, field_text(r, "operation").n ? "operation" : "name"), NAME_CHARS);
    if (record_real(r, "size") >= 0)
        markup(out, " ≤ %s", human_value(record_real(r, "size"), UNIT_BYTES).text);

    if (field_text(r, "group_name").n) {
        buf_text(out, " in group ");
        markup_short(out, field_text(r, "group_name"), NAME_CHARS);
    }
}

static void put_bar(struct report *report, struct record *r, double longest)
{
    struct buf *out = &report->body;
    double dur = record_real(r, "dur"), exposed = fmax(record_real(r, "exposed"), 0);
    double transfer = record_real(r, "exposed_transfer");

    bar_begin(out, link_to_record(&report->scene, r));
    put_label(out, r);
    bar_track(out);
    if (isnan(transfer)) {
        bar_piece(out, "comm", "not overlapped", exposed, longest);
    } else {
        bar_piece(out, "comm", "transfer, not overlapped", transfer, longest);
        bar_piece(out, "wait", "waiting, not overlapped", exposed - transfer, longest);
    }
    bar_piece(out, "overlapped", "overlapped", dur - exposed, longest);
    bar_end(out, fmax(dur, exposed));
}

static void put_bars(struct report *report, const struct kept *groups)
{
    struct buf *out = &report->body;
    size_t count = MIN(groups->rows.n, (size_t)MAX_BARS);
    double longest = 1;
    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, record_real(&groups->rows.v[i].record, "dur"));

    buf_text(out, "<p class=\"legend\">");
    put_swatch(out, "comm", "not overlapped");
    put_swatch(out, "wait", "the part of it that is seen to wait for other ranks");
    put_swatch(out, "overlapped", "overlapped by computing or by other calls");
    buf_text(out, "</p>\n");

    bars_open(out);
    for (size_t i = 0; i < count; i++)
        put_bar(report, &groups->rows.v[i].record, longest);
    bars_close(out);
    if (count < groups->seen)
        markup(out, "<p class=\"legend\">The %d with the most time that is not overlapped, of %d.</p>\n",
               (int64_t)count, (int64_t)groups->seen);
}

void comm_groups_draw(struct report *report, struct kept *groups)
{
    if (!groups->seen)
        return;

    kept_finish(groups, MAX_ROWS, HEAVIEST_FIRST);
    section_begin(report, "groups", "Communication",
                  "By group, operation and size, in a mean step of a rank that takes part.");
    put_bars(report, groups);
    kept_table_write(groups, columns, report);
    section_end(
        report,
        "trace-read PROFILES | trace-summarize | trace-diagnose --tables | trace-write --type comm_group");
}
