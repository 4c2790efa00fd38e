#include "report/labels.h"

/* In pixels. The width is that of a wide character, since the font is not known. */
enum { CHAR_WIDTH = 7, HEIGHT = 14, GAP = 9, ABOVE_PLOT = 10 };

/* How many lines above or below its point a label may stand. */
enum { NEAR_LINES = 3, FAR_LINES = 24 };

struct labels labels_in(const struct plot *plot)
{
    return (struct labels){{plot_x(plot, plot->x.range.from), plot_y(plot, plot->y.range.to) - ABOVE_PLOT,
                            plot_x(plot, plot->x.range.to), plot_y(plot, plot->y.range.from)}};
}

void labels_free(struct labels *labels)
{
    vec_free(&labels->taken);
}

void labels_avoid(struct labels *labels, struct area area)
{
    vec_push(&labels->taken, area);
}

static bool is_free(const struct labels *labels, struct area area)
{
    const struct area *frame = &labels->frame;
    if (area.left < frame->left || area.right > frame->right || area.top < frame->top ||
        area.bottom > frame->bottom)
        return false;

    vec_each (other, &labels->taken)
        if (area.left < other->right && other->left < area.right && area.top < other->bottom &&
            other->top < area.bottom)
            return false;
    return true;
}

/* The places for a label in the order in which they are tried: right and left of the point, then a line
 * below, a line above, two lines below, and so on. */
static struct area place_of(const struct label_spot *spot, int attempt)
{
    int lines = (attempt / 2 + 1) / 2;
    double top = spot->y - HEIGHT / 2.0 + HEIGHT * (attempt / 2 % 2 ? lines : -lines);
    double width = CHAR_WIDTH * (double)spot->text.n, gap = spot->radius + GAP;
    double left = attempt % 2 ? spot->x - gap - width : spot->x + gap;
    return (struct area){left, top, left + width, top + HEIGHT};
}

static void put_label(struct buf *out, const struct label_spot *spot, struct area area)
{
    bool is_left = area.left < spot->x;
    double x = is_left ? area.right : area.left, y = (area.top + area.bottom) / 2;

    if (spot->radius > 0)
        markup(out, "<path class=\"leader\" d=\"M%f %fL%f %f\"/>", spot->x, spot->y, is_left ? x + 2 : x - 2,
               y);
    markup(out, "<text class=\"label %s\" x=\"%f\" y=\"%f\" text-anchor=\"%s\">%S</text>\n", spot->style, x,
           y + 4, is_left ? "end" : "start", spot->text);
}

bool labels_put(struct labels *labels, struct buf *out, struct label_spot spot)
{
    int attempts = 2 * (1 + 2 * (spot.is_required ? FAR_LINES : NEAR_LINES)), attempt = 0;
    while (attempt < attempts && !is_free(labels, place_of(&spot, attempt)))
        attempt++;

    if (attempt == attempts && !spot.is_required)
        return false;
    if (attempt == attempts)
        attempt = spot.x > (labels->frame.left + labels->frame.right) / 2;

    put_label(out, &spot, place_of(&spot, attempt));
    labels_avoid(labels, place_of(&spot, attempt));
    return true;
}
