#include "report/grid_picture.h"

#include <math.h>

#include "base/sort.h"

enum {
    MAX_BINS = 128, /* beyond this many rows or columns, several share a bin, and the hottest shows */
    HEAT_LEVELS = 8,
    MAX_LABELS = 8, /* on an axis */
};

/* In pixels. */
enum { LEFT = 90, TOP = 30, RIGHT = 30, WIDTH = 620, HEIGHT = 256 };

/* The opacity of the coldest cell. */
#define COLDEST 0.06

static size_t bin_count(const int_vec *keys)
{
    return MIN(keys->n, (size_t)MAX_BINS);
}

static size_t bin_of(const int_vec *keys, int64_t key)
{
    size_t index;
    FIRST_WHERE(index, keys->n, keys->v[index] >= key);
    return keys->n > MAX_BINS ? index * MAX_BINS / keys->n : index;
}

/* The middle of a key's bin, from 0 to 1. */
static double place_of(const int_vec *keys, int64_t key)
{
    return ((double)bin_of(keys, key) + 0.5) / (double)bin_count(keys);
}

static void put_labels(struct buf *out, const struct grid_picture *p)
{
    static const char label[] = "<text x=\"%f\" y=\"%f\" text-anchor=\"%s\">%s %d</text>";

    for (size_t i = 0; i < p->rows.n; i += (p->rows.n + MAX_LABELS - 1) / MAX_LABELS)
        markup(out, label, LEFT - 12.0, TOP + 4 + HEIGHT * place_of(&p->rows, p->rows.v[i]), "end",
               axis_nouns[p->style->rows], p->rows.v[i]);

    for (size_t i = 0; i < p->columns.n; i += (p->columns.n + MAX_LABELS - 1) / MAX_LABELS)
        markup(out, label, LEFT + WIDTH * place_of(&p->columns, p->columns.v[i]), TOP - 12.0, "middle",
               axis_nouns[p->style->columns], p->columns.v[i]);
}

/* A small arrow at each bin that holds a named rank. */
static void put_named(struct report *report, const int_vec *ranks, bool is_row)
{
    size_t marked = SIZE_MAX;
    vec_each (rank, ranks) {
        if (!is_named(&report->facts, *rank) || bin_of(ranks, *rank) == marked)
            continue;

        marked = bin_of(ranks, *rank);
        if (is_row)
            markup(&report->body, "<path class=\"named\" d=\"M%f %fl-7 -3v6z\"/>", LEFT - 1.0,
                   TOP + HEIGHT * place_of(ranks, *rank));
        else
            markup(&report->body, "<path class=\"named\" d=\"M%f %fl-3 -7h6z\"/>",
                   LEFT + WIDTH * place_of(ranks, *rank), TOP - 1.0);
    }
}

/* One path for each level of heat. */
static void put_cells(struct buf *out, const struct grid_picture *p)
{
    size_t height = bin_count(&p->rows), width = bin_count(&p->columns);
    uint8_t *levels = xcalloc(height * width, 1); /* 0 for no cell */
    vec_each (cell, &p->cells) {
        uint8_t *level = &levels[bin_of(&p->rows, cell->row) * width + bin_of(&p->columns, cell->column)];
        *level = (uint8_t)fmax(*level, 1 + round(cell->heat * (HEAT_LEVELS - 1)));
    }

    buf_printf(out,
               "<g class=\"picture\" transform=\"translate(%d %d) scale(%.4f %.4f)\"><rect width=\"%zu\" "
               "height=\"%zu\"/>",
               LEFT, TOP, WIDTH / (double)width, HEIGHT / (double)height, width, height);
    for (int level = 1; level <= HEAT_LEVELS; level++) {
        buf_printf(out, "\n<path stroke-opacity=\"%.2f\" d=\"M0 0",
                   COLDEST + (1 - COLDEST) * (level - 1) / (HEAT_LEVELS - 1));
        for (size_t i = 0; i < height * width; i++)
            if (levels[i] == level)
                buf_printf(out, "M%zu %zu.5h1", i % width, i / width);
        buf_text(out, "\"/>");
    }
    buf_text(out, "</g>");
    xfree(levels);
}

static void put_picture(struct report *report, const struct grid_picture *p)
{
    struct buf *out = &report->body;
    chart_open(out, LEFT + WIDTH + RIGHT, TOP + HEIGHT + 2, p->style->title);
    put_labels(out, p);
    if (p->style->rows == AXIS_RANK)
        put_named(report, &p->rows, true);
    if (p->style->columns == AXIS_RANK)
        put_named(report, &p->columns, false);
    put_cells(out, p);
    chart_close(out);

    markup(out,
           "<p class=\"legend\">Above, all %d rows, with a column for each %s. Below, those that stand out "
           "most, and the others together.</p>\n",
           (int64_t)p->rows.n, p->style->columns == AXIS_RANK ? "known rank" : axis_nouns[p->style->columns]);
}

void grid_picture_draw(struct report *report, struct grid_picture *picture)
{
    /* With the same ranks on both axes, a rank's own cell lies on the diagonal. */
    if (picture->style->rows == picture->style->columns)
        vec_each (row, &picture->rows)
            vec_push(&picture->columns, *row);

    sort_unique(&picture->rows);
    sort_unique(&picture->columns);
    if (picture->cells.n)
        put_picture(report, picture);

    vec_free(&picture->rows);
    vec_free(&picture->columns);
    vec_free(&picture->cells);
}
