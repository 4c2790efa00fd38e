#include "report/grid.h"

#include <math.h>

#include "base/sort.h"
#include "report/grid_picture.h"

enum { MAX_ROWS = 20, MAX_COLUMNS = 18, COLUMNS_IN_SIGHT = 10 };

/* A spread of a few percent is noise, and must not look hot: the colours span at least this share of
 * the greatest value. */
#define MIN_RANGE 0.25

/* The opacity of the coldest and the hottest cell. Text must stay legible on both. */
#define COLDEST 0.06
#define HOTTEST 0.7

struct painter {
    struct report *report;
    const struct grid *grid;
    const struct grid_style *style;
    double min, max;

    line_list rows, columns; /* without the unknown rank and the other ranks */
    size_t shown_rows, shown_columns;
    line_list column_order; /* the shown ones, from left to right */
    bool has_unknown, has_others;
};

struct cell *grid_at(struct grid *grid, int64_t row, int64_t column)
{
    struct cell *cell = map_at(&grid->cells, KEY(row, column));
    cell->row = row;
    cell->column = column;
    return cell;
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

static bool holds(const int_vec *keys, int64_t key)
{
    size_t index;
    FIRST_WHERE(index, keys->n, keys->v[index] >= key);
    return index < keys->n && keys->v[index] == key;
}

static bool is_counted_column(const struct painter *p, int64_t column)
{
    return !holds(&p->grid->uncounted_columns, column);
}

/* Whether a column is one rank, step or replica, and not a sum over unknown or other ranks. */
static bool is_single(const struct painter *p, int64_t column)
{
    return p->style->columns != AXIS_RANK || column > OTHER_RANKS;
}

/* Only like can be compared with like, so sums and steps that do not count get no colour. */
static bool has_colour(const struct painter *p, const struct cell *cell)
{
    return is_known(cell) && is_single(p, cell->column) && is_counted_column(p, cell->column);
}

static void find_range(struct painter *p)
{
    p->min = p->style->adds_up ? 0 : INFINITY;
    p->max = -INFINITY;

    vec_each (cell, &p->grid->cells) {
        if (has_colour(p, cell)) {
            p->min = fmin(p->min, value_of(cell));
            p->max = fmax(p->max, value_of(cell));
        }
    }
}

typedef MAP(struct line) line_map;

/* Adds the line of a cell, which is about `rank`, or about none. */
static void warm_line(const struct painter *p, line_map *lines, int64_t key, double heat, int64_t rank)
{
    struct line *line = map_at(lines, KEY(key));
    line->key = key;
    line->heat = fmax(line->heat, heat);
    if (rank == NONE)
        return;

    enum priority priority = priority_of_rank(&p->report->facts, rank);
    if (holds(&p->grid->faulty_ranks, rank))
        priority = PRIORITY_FIRST;
    if (priority > line->priority)
        line->priority = priority;
}

/* It frees the map. */
static line_list list_lines(line_map *lines)
{
    line_list list = {0};
    vec_each (line, lines)
        vec_push(&list, *line);
    map_free(lines);
    return list;
}

static int64_t rank_of_row(const struct painter *p, const struct cell *cell)
{
    return p->style->of_ranks ? cell->rank : cell->row;
}

static int64_t rank_of_column(const struct painter *p, const struct cell *cell)
{
    if (p->style->of_ranks)
        return cell->rank;
    return p->style->columns == AXIS_RANK ? cell->column : NONE;
}

/* A line is as hot as its hottest cell. */
static void find_lines(struct painter *p)
{
    line_map rows = {0}, columns = {0};
    vec_each (row, &p->grid->empty_rows)
        warm_line(p, &rows, *row, 0, *row);

    vec_each (cell, &p->grid->cells) {
        if (!is_known(cell))
            continue;

        double heat = is_counted_column(p, cell->column) ? heat_of(p, value_of(cell)) : 0;
        warm_line(p, &rows, cell->row, heat, rank_of_row(p, cell));
        if (is_single(p, cell->column))
            warm_line(p, &columns, cell->column, heat, rank_of_column(p, cell));
        else if (cell->column == NONE)
            p->has_unknown = true;
        else
            p->has_others = true;
    }
    p->rows = list_lines(&rows);
    p->columns = list_lines(&columns);
}

static void put_picture(const struct painter *p)
{
    struct grid_picture picture = {.style = p->style};
    vec_each (row, &p->rows)
        vec_push(&picture.rows, row->key);
    vec_each (column, &p->columns)
        vec_push(&picture.columns, column->key);

    vec_each (cell, &p->grid->cells)
        if (has_colour(p, cell))
            vec_push(&picture.cells, (struct hot_cell){cell->row, cell->column, heat_of(p, value_of(cell))});
    grid_picture_draw(p->report, &picture);
}

/* Three significant digits. */
static int decimals_for(double value)
{
    if (value >= 100)
        return 0;
    return value >= 10 ? 1 : 2;
}

static void put_number(const struct painter *p, double value)
{
    double shown = value * p->style->scale;
    buf_printf(&p->report->body, "%.*f", decimals_for(shown), shown);
}

/* A cell whose rank is NONE is of several ranks, and leads nowhere. */
static void put_cell(const struct painter *p, const struct cell *cell)
{
    struct buf *out = &p->report->body;
    if (!is_known(cell)) {
        buf_text(out, "<td>");
        return;
    }

    int64_t rank = rank_of_row(p, cell), step = p->style->columns == AXIS_STEP ? cell->column : NONE;
    buf_text(out, "<td");
    if (has_colour(p, cell))
        buf_printf(out, " style=\"--heat:%.2f\"", COLDEST + (HOTTEST - COLDEST) * heat_of(p, value_of(cell)));
    if (rank != NONE)
        put_jump(out, link_to_step(&p->report->scene, rank, step));
    buf_char(out, '>');

    if (p->style->of_ranks && rank != NONE) {
        buf_text(out, "<small>");
        put_line_label(p->report, AXIS_RANK, rank);
        buf_text(out, "</small>");
    }
    put_number(p, value_of(cell));
}

/* One row of the table. Each cell is a mean over the rows of the grid that it stands for. */
struct table_row {
    struct cell total, unknown, others;
    struct cell *shown; /* by column */
};

static void add_value(struct cell *mean, double value)
{
    mean->sum += value;
    mean->weight++;
}

/* The index of a key among the first `shown` lines; `shown` for any other. */
static size_t shown_index(const line_list *lines, size_t shown, int64_t key)
{
    size_t index;
    FIRST_WHERE(index, shown, lines->v[index].key >= key);
    return index < shown && lines->v[index].key == key ? index : shown;
}

static void add_to_row(const struct painter *p, struct table_row *row, const struct cell *cell)
{
    size_t column = shown_index(&p->columns, p->shown_columns, cell->column);
    add_value(&row->total, value_of(cell));

    if (column < p->shown_columns) {
        add_value(&row->shown[column], value_of(cell));
        row->shown[column].rank = cell->rank;
    } else if (cell->column == NONE && !is_single(p, NONE)) {
        add_value(&row->unknown, value_of(cell));
    } else if (is_counted_column(p, cell->column)) {
        add_value(&row->others, value_of(cell));
    }
}

/* Where cells add up, a missing one is 0, so the mean is over all `rows`. */
static struct cell mean_over(const struct painter *p, struct cell cell, size_t rows)
{
    if (p->style->adds_up && cell.weight > 0)
        cell.weight = (double)rows;
    return cell;
}

static void put_sum(const struct painter *p, struct cell sum)
{
    buf_text(&p->report->body, "<td class=\"sum\">");
    if (is_known(&sum))
        put_number(p, value_of(&sum));
}

static void put_row(const struct painter *p, const struct table_row *row, size_t index)
{
    bool is_others = index == p->shown_rows;
    size_t rows = is_others ? p->rows.n - p->shown_rows : 1;
    int64_t key = is_others ? NONE : p->rows.v[index].key;

    buf_text(&p->report->body, is_others ? "\n<tr class=\"others\"><th>" : "\n<tr><th>");
    if (is_others)
        put_others_label(&p->report->body, &p->rows, p->shown_rows);
    else
        put_line_label(p->report, p->style->rows, key);

    if (p->style->adds_up)
        put_sum(p, mean_over(p, row->total, rows));
    if (p->has_unknown)
        put_sum(p, mean_over(p, row->unknown, rows));
    if (p->has_others)
        put_sum(p, mean_over(p, row->others, rows));

    vec_each (column, &p->column_order) {
        struct cell cell =
            mean_over(p, row->shown[shown_index(&p->columns, p->shown_columns, column->key)], rows);
        cell.row = key;
        cell.column = column->key;
        if (is_others)
            cell.rank = NONE;
        put_cell(p, &cell);
    }
}

static void put_rows(const struct painter *p)
{
    size_t count = p->shown_rows + (p->shown_rows < p->rows.n);
    struct table_row *rows = xcalloc(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i].shown = xcalloc(p->shown_columns, sizeof *rows[i].shown);

    vec_each (cell, &p->grid->cells)
        if (is_known(cell))
            add_to_row(p, &rows[shown_index(&p->rows, p->shown_rows, cell->row)], cell);

    for (size_t i = 0; i < count; i++) {
        put_row(p, &rows[i], i);
        xfree(rows[i].shown);
    }
    xfree(rows);
}

/* The sums come first, where a wide table does not scroll them out of sight. */
static void put_head(const struct painter *p)
{
    struct buf *out = &p->report->body;
    markup(out, "<tr><th>%s", p->style->columns_title);
    if (p->style->adds_up)
        buf_text(out, "<th>total");
    if (p->has_unknown)
        buf_text(out, "<th>unknown");
    if (p->has_others)
        buf_text(out, p->style->adds_up ? "<th>others" : "<th>others, mean");

    vec_each (column, &p->column_order) {
        buf_text(out, "<th>");
        put_line_key(p->report, p->style->columns, column->key);
        if (!is_counted_column(p, column->key))
            buf_char(out, '*');
    }
}

static bool is_in_order_of_heat(const struct painter *p)
{
    return p->style->adds_up && p->shown_columns > COLUMNS_IN_SIGHT;
}

static void put_legend(const struct painter *p)
{
    struct buf *out = &p->report->body;
    markup(out, "<p class=\"legend\">%s; stronger colour is %s.", p->style->legend,
           p->style->low_is_hot ? "less" : "more");

    if (is_in_order_of_heat(p))
        buf_text(out, " The columns with the largest cells come first.");
    if (p->has_unknown)
        buf_text(out, " <b>unknown</b>: a rank that the profiles do not identify.");
    if (p->has_others && p->style->adds_up)
        buf_text(out, " <b>others</b>: the ranks with no column, and a row's smaller peers.");
    if (p->grid->uncounted_columns.n)
        buf_text(out, " * marks a step that is not counted.");
    if (p->report->facts.named.n)
        buf_text(out, " ▶ marks a rank that the verdict names.");
    buf_text(out, "</p>\n");
}

/* In a wide table of parts, the largest must not be the ones that are scrolled out of sight. */
static void choose_lines(struct painter *p)
{
    p->shown_rows = keep_hottest(&p->rows, MAX_ROWS);
    p->shown_columns = keep_hottest(&p->columns, MAX_COLUMNS);
    p->has_others |= p->shown_columns < p->columns.n;

    for (size_t i = 0; i < p->shown_columns; i++)
        vec_push(&p->column_order, p->columns.v[i]);
    if (is_in_order_of_heat(p))
        sort_hottest_first(&p->column_order);
}

void grid_draw(struct report *report, struct grid *grid, const struct grid_style *style)
{
    struct painter p = {.report = report, .grid = grid, .style = style};
    sort_ints(grid->uncounted_columns.v, grid->uncounted_columns.n);
    sort_ints(grid->faulty_ranks.v, grid->faulty_ranks.n);
    find_range(&p);
    find_lines(&p);
    choose_lines(&p);
    if (p.shown_rows < p.rows.n || p.shown_columns < p.columns.n)
        put_picture(&p);

    markup(&report->body, "<div class=\"chart\"><table class=\"grid\" role=\"grid\" aria-label=\"%s\">",
           style->title);
    put_head(&p);
    put_rows(&p);
    buf_text(&report->body, "\n</table></div>\n");
    put_legend(&p);

    vec_free(&p.rows);
    vec_free(&p.columns);
    vec_free(&p.column_order);
    grid_free(grid);
}

void grid_free(struct grid *grid)
{
    map_free(&grid->cells);
    vec_free(&grid->empty_rows);
    vec_free(&grid->uncounted_columns);
    vec_free(&grid->faulty_ranks);
}
