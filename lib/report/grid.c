#include "report/grid.h"

#include <math.h>

#include "base/sort.h"

enum {
    MAX_ROWS = 20,
    MAX_COLUMNS = 18,

    /* The picture of all cells. Beyond this many rows or columns, several share a pixel, and the hottest
     * shows.
     */
    MAX_BINS = 128,
    HEAT_LEVELS = 8,
    PICTURE_LEFT = 80,
    PICTURE_TOP = 20,
    PICTURE_WIDTH = 768,
    PICTURE_HEIGHT = 256,
};

/* A spread of a few percent is noise, and must not look hot: the colours span at least this share of
 * the greatest value. */
#define MIN_RANGE 0.25

/* The opacity of the coldest and the hottest cell. Text must stay legible on both. */
#define COLDEST 0.06
#define HOTTEST 0.7

static const char *const axis_nouns[] = {"rank", "step", "stage", "replica"};

struct painter {
    struct report *report;
    const struct grid *grid;
    const struct grid_style *style;
    double min, max;

    line_list rows, columns;
    size_t shown_rows, shown_columns;
};

SORT_DEFINE(sort_by_heat, struct line, a->heat > b->heat)
SORT_DEFINE(sort_by_key, struct line, a->key < b->key)

struct cell *grid_at(struct grid *grid, int64_t row, int64_t column)
{
    struct cell *cell = map_at(&grid->cells, KEY(row, column));
    cell->row = row;
    cell->column = column;
    return cell;
}

size_t keep_hottest(const struct facts *facts, line_list *lines, size_t max, enum grid_axis axis)
{
    if (axis == AXIS_RANK && facts->has_verdict)
        vec_each (line, lines)
            if (line->key == facts->focus || line->key == facts->peer)
                line->heat = INFINITY;

    size_t count = MIN(lines->n, max);
    sort_by_heat(lines->v, lines->n);
    sort_by_key(lines->v, count);
    return count;
}

static void put_key_label(struct report *report, enum grid_axis axis, int64_t key, bool with_noun)
{
    struct buf *out = &report->body;
    bool named = axis == AXIS_RANK && is_named(&report->facts, key);

    if (named)
        buf_text(out, "<span class=\"named\">▶ ");
    if (key == NONE)
        buf_text(out, axis == AXIS_STEP ? "no step" : "unknown");
    else if (key == OTHER_RANKS)
        buf_text(out, "others");
    else if (with_noun)
        markup(out, "%s %d", axis_nouns[axis], key);
    else
        markup(out, "%d", key);
    if (named)
        buf_text(out, "</span>");
}

void put_line_label(struct report *report, enum grid_axis axis, int64_t key)
{
    put_key_label(report, axis, key, true);
}

static bool is_known(const struct cell *cell)
{
    return cell && cell->weight > 0 && isfinite(cell->sum / cell->weight);
}

static double value_of(const struct cell *cell)
{
    return cell->sum / cell->weight;
}

/* From 0 to 1. */
static double heat_of(const struct painter *p, double value)
{
    double range = fmax(p->max - p->min, MIN_RANGE * fabs(p->max));
    double heat = (p->style->low_is_hot ? p->max - value : value - p->min) / range;
    return fmin(fmax(heat, 0), 1);
}

static void find_range(struct painter *p)
{
    p->min = p->style->missing_is_zero ? 0 : INFINITY;
    p->max = -INFINITY;

    vec_each (cell, &p->grid->cells) {
        if (is_known(cell)) {
            p->min = fmin(p->min, value_of(cell));
            p->max = fmax(p->max, value_of(cell));
        }
    }
}

typedef MAP(struct line) line_map;

static void warm_line(line_map *lines, int64_t key, double heat)
{
    struct line *line = map_at(lines, KEY(key));
    *line = (struct line){key, fmax(line->heat, heat)};
}

/* In order of key. It frees the map. */
static line_list list_lines(line_map *lines)
{
    line_list list = {0};
    vec_each (line, lines)
        vec_push(&list, *line);
    sort_by_key(list.v, list.n);
    map_free(lines);
    return list;
}

/* A line is as hot as its hottest cell. */
static void find_lines(struct painter *p)
{
    line_map rows = {0}, columns = {0};
    vec_each (row, &p->grid->empty_rows)
        warm_line(&rows, *row, 0);

    vec_each (cell, &p->grid->cells) {
        if (is_known(cell)) {
            warm_line(&rows, cell->row, heat_of(p, value_of(cell)));
            warm_line(&columns, cell->column, heat_of(p, value_of(cell)));
        }
    }
    p->rows = list_lines(&rows);
    p->columns = list_lines(&columns);
}

/* The lines must be in order of key. */
static size_t bin_of(const line_list *lines, int64_t key)
{
    size_t index;
    FIRST_WHERE(index, lines->n, lines->v[index].key >= key);
    return index * MIN(lines->n, (size_t)MAX_BINS) / lines->n;
}

static void put_picture_labels(const struct painter *p)
{
    static const char label[] = "<text x=\"%f\" y=\"%f\" text-anchor=\"%s\">%s %d</text>";
    struct buf *out = &p->report->body;
    const char *rows = axis_nouns[p->style->rows], *columns = p->style->columns_title;
    const struct line *first_column = p->columns.v;
    while (first_column < vec_last(&p->columns) && first_column->key <= OTHER_RANKS)
        first_column++;

    markup(out, label, PICTURE_LEFT - 6.0, PICTURE_TOP + 10.0, "end", rows, p->rows.v->key);
    markup(out, label, PICTURE_LEFT - 6.0, PICTURE_TOP + PICTURE_HEIGHT - 2.0, "end", rows,
           vec_last(&p->rows)->key);
    if (first_column->key <= OTHER_RANKS)
        return;

    markup(out, label, (double)PICTURE_LEFT, PICTURE_TOP - 6.0, "start", columns, first_column->key);
    markup(out, label, (double)PICTURE_LEFT + PICTURE_WIDTH, PICTURE_TOP - 6.0, "end", columns,
           vec_last(&p->columns)->key);
}

/* All cells with no numbers, as one path for each level of heat. */
static void put_picture(const struct painter *p)
{
    struct buf *out = &p->report->body;
    size_t height = MIN(p->rows.n, (size_t)MAX_BINS), width = MIN(p->columns.n, (size_t)MAX_BINS);
    uint8_t *levels = xcalloc(height * width, 1); /* 0 for no cell */

    vec_each (cell, &p->grid->cells) {
        if (!is_known(cell))
            continue;
        uint8_t *level = &levels[bin_of(&p->rows, cell->row) * width + bin_of(&p->columns, cell->column)];
        *level = (uint8_t)fmax(*level, 1 + round(heat_of(p, value_of(cell)) * (HEAT_LEVELS - 1)));
    }

    chart_open(out, PICTURE_LEFT + PICTURE_WIDTH + 2, PICTURE_TOP + PICTURE_HEIGHT + 2, p->style->title);
    put_picture_labels(p);
    buf_printf(out,
               "<g class=\"picture\" transform=\"translate(%d %d) scale(%.4f %.4f)\"><rect width=\"%zu\" "
               "height=\"%zu\"/>",
               PICTURE_LEFT, PICTURE_TOP, PICTURE_WIDTH / (double)width, PICTURE_HEIGHT / (double)height,
               width, height);

    for (int level = 1; level <= HEAT_LEVELS; level++) {
        buf_printf(out, "\n<path stroke-opacity=\"%.2f\" d=\"M0 0",
                   COLDEST + (1 - COLDEST) * (level - 1) / (HEAT_LEVELS - 1));
        for (size_t i = 0; i < height * width; i++)
            if (levels[i] == level)
                buf_printf(out, "M%zu %zu.5h1", i % width, i / width);
        buf_text(out, "\"/>");
    }

    buf_text(out, "</g>");
    chart_close(out);
    markup(out,
           "<p class=\"legend\">Above, all %d rows and %d columns. Below, those that stand out most.</p>\n",
           (int64_t)p->rows.n, (int64_t)p->columns.n);
    xfree(levels);
}

/* Three significant digits. */
static int decimals_for(double value)
{
    if (value >= 100)
        return 0;
    return value >= 10 ? 1 : 2;
}

static void put_cell(const struct painter *p, const struct cell *cell, struct jump jump)
{
    struct buf *out = &p->report->body;
    if (!is_known(cell)) {
        buf_text(out, "<td>");
        return;
    }

    double shown = value_of(cell) * p->style->scale;
    buf_printf(out, "<td style=\"--heat:%.2f\"", COLDEST + (HOTTEST - COLDEST) * heat_of(p, value_of(cell)));
    put_jump(out, jump);
    buf_char(out, '>');

    if (p->style->of_ranks && jump.rank != NONE) {
        buf_text(out, "<small>");
        put_line_label(p->report, AXIS_RANK, jump.rank);
        buf_text(out, "</small>");
    }
    buf_printf(out, "%.*f", decimals_for(shown), shown);
}

static struct jump jump_of(const struct grid_style *style, const struct cell *cell)
{
    struct jump jump = NO_JUMP;
    if (!cell)
        return jump;

    jump.rank = style->of_ranks ? cell->rank : cell->row;
    if (style->columns == AXIS_STEP)
        jump.step = cell->column;
    return jump;
}

static const struct cell *cell_in(const struct painter *p, size_t row, size_t column)
{
    return map_find(&p->grid->cells, KEY(p->rows.v[row].key, p->columns.v[column].key));
}

static void put_row(const struct painter *p, size_t row)
{
    buf_text(&p->report->body, "\n<tr><th>");
    put_line_label(p->report, p->style->rows, p->rows.v[row].key);

    for (size_t column = 0; column < p->shown_columns; column++)
        put_cell(p, cell_in(p, row, column), jump_of(p->style, cell_in(p, row, column)));
}

/* The mean of the rows that are not shown. */
static void put_other_rows(const struct painter *p)
{
    markup(&p->report->body, "\n<tr class=\"others\"><th>%d others, mean",
           (int64_t)(p->rows.n - p->shown_rows));

    for (size_t column = 0; column < p->shown_columns; column++) {
        struct cell mean = {0};
        for (size_t row = p->shown_rows; row < p->rows.n; row++) {
            const struct cell *cell = cell_in(p, row, column);
            if (is_known(cell))
                mean.sum += value_of(cell);
            mean.weight += is_known(cell) || p->style->missing_is_zero;
        }
        put_cell(p, &mean, NO_JUMP);
    }
}

static void put_numbers(const struct painter *p)
{
    struct buf *out = &p->report->body;

    markup(out, "<div class=\"chart\"><table class=\"grid\" aria-label=\"%s\"><tr><th>%s", p->style->title,
           p->style->columns_title);
    for (size_t column = 0; column < p->shown_columns; column++) {
        buf_text(out, "<th>");
        put_key_label(p->report, p->style->columns, p->columns.v[column].key, false);
    }

    for (size_t row = 0; row < p->shown_rows; row++)
        put_row(p, row);
    if (p->shown_rows < p->rows.n)
        put_other_rows(p);
    buf_text(out, "\n</table></div>\n");
}

void grid_draw(struct report *report, struct grid *grid, const struct grid_style *style)
{
    struct painter p = {.report = report, .grid = grid, .style = style};
    find_range(&p);
    find_lines(&p);
    if (p.columns.n && (p.rows.n > MAX_ROWS || p.columns.n > MAX_COLUMNS))
        put_picture(&p);

    p.shown_rows = keep_hottest(&report->facts, &p.rows, MAX_ROWS, style->rows);
    p.shown_columns = keep_hottest(&report->facts, &p.columns, MAX_COLUMNS, style->columns);
    put_numbers(&p);

    markup(&report->body, "<p class=\"legend\">%s; stronger colour is %s.%s</p>\n", style->legend,
           style->low_is_hot ? "less" : "more",
           report->facts.named.n ? " ▶ marks a rank that the verdict names." : "");

    vec_free(&p.rows);
    vec_free(&p.columns);
    map_free(&grid->cells);
    vec_free(&grid->empty_rows);
}
