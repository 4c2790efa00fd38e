/* Tiers as box plots in an SVG file. */
#include "report/box_plot.h"
#include "write/export.h"

static int take(struct export *e, struct record *r)
{
    if (!record_is(r, "tier"))
        return 0;
    e->state = e->state ? e->state : xcalloc(1, sizeof(struct boxes));
    return boxes_add(e->state, r);
}

static int finish(struct export *e)
{
    const struct boxes *boxes = e->state;
    if (!boxes || !boxes->all.n)
        return 0;
    box_plot(e->out, boxes, 50, true);
    return 1;
}

const struct exporter svg_exporter = {"svg", take, finish, NULL, "tiers of rank-partial"};
