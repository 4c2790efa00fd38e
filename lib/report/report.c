#include "report/report.h"

/* The build makes these of page.html, page.css and page.js. */
extern const unsigned char page_html[], page_css[], page_js[];

static const struct part *const parts[] = {&verdict_part, &steps_part,   &timeline_part, &communication_part,
                                           &tiers_part,   &follows_part, &kernels_part,  &listings_part};

static void *state_of(struct report *report, size_t part)
{
    if (!report->states[part])
        report->states[part] = xcalloc(1, parts[part]->state_size);
    return report->states[part];
}

int report_add(struct report *report, struct record *r)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->take(report, state_of(report, i), r))
            return -1;
    return 0;
}

void section_begin(struct report *report, const char *id, const char *title, const char *explanation)
{
    markup(&report->contents, "<a href=\"#%s\">%s</a>\n", id, title);
    markup(&report->body, "<section id=\"%s\">\n<h2>%s</h2>\n", id, title);
    if (explanation)
        markup(&report->body, "<p class=\"hint\">%s</p>\n", explanation);
}

void section_end(struct report *report, const char *pipeline)
{
    markup(&report->body, "<p class=\"pipeline\">Made by <code>%s</code></p>\n</section>\n", pipeline);
}

bool is_named(const struct report *report, int64_t rank)
{
    vec_each (named, &report->named)
        if (*named == rank)
            return true;
    return false;
}

bool report_write(struct report *report, struct buf *out)
{
    struct str rest = str_of((const char *)page_html), piece;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i]->write(report, state_of(report, i));
    /* Every second piece between the marks names what goes there. */
    for (bool slot = false; str_split(&rest, "@@", &piece); slot = !slot) {
        if (!slot)
            buf_add(out, piece);
        else if (str_is(piece, "title"))
            markup_text(out, str_of(report->title));
        else if (str_is(piece, "contents"))
            buf_add(out, buf_str(&report->contents));
        else if (str_is(piece, "body"))
            buf_add(out, report->body.n ? buf_str(&report->body)
                                        : STR("<p>The input held nothing to report on.</p>"));
        else
            buf_text(out, (const char *)(str_is(piece, "style") ? page_css : page_js));
    }
    return report->body.n > 0;
}
