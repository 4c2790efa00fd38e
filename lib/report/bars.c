#include "report/bars.h"

#include <math.h>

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

void bar_end(struct buf *out, double time)
{
    markup(out, "</span><span>%t</span></div>\n", time);
}

void put_swatch(struct buf *out, const char *style, const char *name)
{
    markup(out, "<span class=\"swatch\"><i class=\"%s\"></i>%s</span> ", style, name);
}
