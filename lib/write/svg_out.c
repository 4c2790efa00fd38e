/* Tiers as box plots in an SVG file. */
#include "report/box_plot.h"
#include "write/export.h"

/* More would not fit a page. */
enum { MAX_BOXES = 50 };

static int take(struct export *e, struct record *r)
{
    if (!record_is(r, "tier"))
        return 0;
    return boxes_add(export_state(e, sizeof(struct boxes)), r);
}

static int finish(struct export *e)
{
    const struct boxes *boxes = e->state;
    if (!boxes || !boxes->all.n)
        return 0;

    box_plot(e->out, boxes, MAX_BOXES, NULL, true);
    return 1;
}

const struct exporter svg_exporter = {
    .name = "svg", .take = take, .finish = finish, .needs = "tiers of rank-partial"};
