#include "report/bars.h"

#include <math.h>
#include <stdio.h>

void bars_open(struct buf *out)
{
    buf_text(out, "<div class=\"bars\">\n");
}

void bars_close(struct buf *out)
{
    buf_text(out, "</div>\n");
}

void bar_begin(struct buf *out, struct jump jump)
{
    buf_text(out, "<div class=\"bar\"");
    put_jump(out, jump);
    buf_text(out, "><span>");
}

void bar_track(struct buf *out)
{
    buf_text(out, "</span><span class=\"track\">");
}

void bar_piece(struct buf *out, const char *style, const char *name, double time, double whole)
{
    if (time > 0)
        markup(out, "<i class=\"%s\" style=\"width:%f%%\" title=\"%s: %t\"></i>", style,
               fmin(100 * time / whole, 100), name, time);
}

void bar_figure(struct buf *out)
{
    buf_text(out, "</span><span>");
}

void bar_close(struct buf *out)
{
    buf_text(out, "</span></div>\n");
}

void bar_end(struct buf *out, double time)
{
    bar_figure(out);
    markup(out, "%t", time);
    bar_close(out);
}

struct human whole_percent(double share)
{
    struct human human = {"–"};
    if (share > 0 && 100 * share <= 0.5)
        human = (struct human){"<1%"};
    else if (!isnan(share))
        snprintf(human.text, sizeof human.text, "%.0f%%", 100 * share);
    return human;
}

void put_swatch(struct buf *out, const char *style, const char *name)
{
    markup(out, "<span class=\"swatch\"><i class=\"%s\"></i>%s</span> ", style, name);
}
