#include "report/grid.h"

#include <math.h>

#include "base/sort.h"

enum { MOST_ROWS = 20, MOST_COLUMNS = 18, LEFT = 130, TOP = 40, CELL_WIDTH = 47, CELL_HEIGHT = 19 };

typedef MAP(struct line) line_map;

SORT_DEFINE(sort_by_heat, struct line, a->heat > b->heat)
SORT_DEFINE(sort_by_key, struct line, a->key < b->key)

size_t keep_hottest(const struct report *report, struct line *lines, size_t count, size_t most, bool ranks)
{
    for (size_t i = 0; ranks && i < count; i++)
        lines[i].heat = is_named(report, lines[i].key) ? INFINITY : lines[i].heat;
    sort_by_heat(lines, count);
    sort_by_key(lines, LEAST(count, most));
    return LEAST(count, most);
}

void put_line_label(struct report *report, double x, double y, const char *anchor, const char *noun,
                    int64_t key, bool is_rank)
{
    bool named = is_rank && is_named(report, key);
    markup(&report->body, "<text x=\"%f\" y=\"%f\" text-anchor=\"%s\" class=\"%s\">%s%s%s", x, y, anchor,
           named ? "named" : "", named ? "▶ " : "", noun, *noun ? " " : "");
    markup(&report->body, key == NONE ? "none</text>" : "%d</text>", key);
}

struct painter {
    struct report *report;
    const struct grid_look *look;
    double least, most;
};

static double heat_of(const struct painter *p, const struct cell *cell)
{
    /* A spread of a few percent is noise, and must not look like a fire. */
    double value = cell->sum / cell->weight, range = fmax(p->most - p->least, 0.25 * fabs(p->most));
    return range > 0 ? (p->look->low_is_hot ? p->most - value : value - p->least) / range : 0;
}

static void put_cell(const struct painter *p, size_t row, size_t column, const struct cell *cell)
{
    if (!cell || !(cell->weight > 0))
        return;
    double x = LEFT + (double)(column * CELL_WIDTH), y = TOP + (double)(row * CELL_HEIGHT),
           value = cell->sum / cell->weight * p->look->scale;
    buf_printf(
        &p->report->body,
        "<rect class=\"heat\" x=\"%.0f\" y=\"%.0f\" width=\"%d\" height=\"%d\" fill-opacity=\"%.2f\"/><text "
        "x=\"%.0f\" y=\"%.0f\" text-anchor=\"end\" font-size=\"11\">%.*f</text>\n",
        x, y, CELL_WIDTH - 1, CELL_HEIGHT - 1, 0.06 + 0.64 * heat_of(p, cell), x + CELL_WIDTH - 5, y + 13,
        value >= 100  ? 0
        : value >= 10 ? 1
                      : 2,
        value);
}

/* The mean of the rows that are not shown. */
static void put_rest(const struct painter *p, const grid *cells, const line_map *rows, size_t shown,
                     const struct line *columns, size_t column_count)
{
    markup(&p->report->body,
           "<text x=\"%f\" y=\"%f\" text-anchor=\"end\" font-style=\"italic\">%d others, mean</text>",
           LEFT - 8.0, TOP + (double)(shown * CELL_HEIGHT) + 13, (int64_t)(rows->n - shown));
    for (size_t c = 0; c < column_count; c++) {
        struct cell mean = {0};
        for (size_t r = shown; r < rows->n; r++) {
            const struct cell *cell = map_find(cells, KEY(rows->v[r].key, columns[c].key));
            mean = cell && cell->weight > 0
                       ? (struct cell){mean.sum + cell->sum / cell->weight, mean.weight + 1}
                       : mean;
        }
        put_cell(p, shown, c, &mean);
    }
}

static void measure(struct painter *p, const grid *cells, line_map lines[2])
{
    vec_each (cell, cells) {
        p->least = cell->weight > 0 ? fmin(p->least, cell->sum / cell->weight) : p->least;
        p->most = cell->weight > 0 ? fmax(p->most, cell->sum / cell->weight) : p->most;
    }
    vec_each (cell, cells) {
        for (size_t i = 0; i < 2 && cell->weight > 0; i++) {
            struct line *line = map_at(&lines[i], KEY(map_ints(cells, cell)[i]));
            *line = (struct line){map_ints(cells, cell)[i], p->look->from_zero
                                                                ? line->heat + heat_of(p, cell)
                                                                : fmax(line->heat, heat_of(p, cell))};
        }
    }
}

void grid_draw(struct report *report, const grid *cells, const struct grid_look *look)
{
    struct painter p = {report, look, look->from_zero ? 0 : INFINITY, -INFINITY};
    line_map lines[2] = {0};
    measure(&p, cells, lines);
    size_t rows = keep_hottest(report, lines[0].v, lines[0].n, MOST_ROWS, true),
           columns = keep_hottest(report, lines[1].v, lines[1].n, MOST_COLUMNS, look->columns_are_ranks);
    svg_open(&report->body, LEFT + (double)(MOST(columns, 4U) * CELL_WIDTH),
             TOP + (double)((rows + (rows < lines[0].n)) * CELL_HEIGHT), look->title);
    svg_label(&report->body, LEFT, 14, "start", str_of(look->columns), 40);
    for (size_t c = 0; c < columns; c++)
        put_line_label(report, LEFT + (double)((c + 1) * CELL_WIDTH) - 5, TOP - 7, "end", "",
                       lines[1].v[c].key, look->columns_are_ranks);
    for (size_t r = 0; r < rows; r++) {
        put_line_label(report, LEFT - 8, TOP + (double)(r * CELL_HEIGHT) + 13, "end", look->rows,
                       lines[0].v[r].key, true);
        for (size_t c = 0; c < columns; c++)
            put_cell(&p, r, c, map_find(cells, KEY(lines[0].v[r].key, lines[1].v[c].key)));
    }
    if (rows < lines[0].n)
        put_rest(&p, cells, &lines[0], rows, lines[1].v, columns);
    markup(&report->body, "</svg>\n<p class=\"legend\">%s; stronger colour is %s.%s", look->legend,
           look->low_is_hot ? "less" : "more",
           report->named.n ? " ▶ marks a rank that the verdict names." : "");
    markup(&report->body,
           columns < lines[1].n ? " Of %d columns, those that stand out most are shown.</p>\n" : "</p>\n",
           (int64_t)lines[1].n);
    map_free(&lines[0]);
    map_free(&lines[1]);
}
