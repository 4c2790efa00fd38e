#include "report/report.h"

#include "base/message.h"
#include "record/pack.h"
#include "report/scene_data.h"

/* The build makes these of page.html, page.css and the modules in script/. */
extern const unsigned char page_html[], page_css[], page_js[];

/* A page must go through mail: it stays under 10 MB, with the style and the script. */
enum { MOST_BYTES = 9700000 };

static const struct part *const parts[] = {
    &comparison_part,  &verdict_part,       &timeline_part, &path_part,    &steps_part,
    &collectives_part, &communication_part, &tiers_part,    &follows_part, &efficiency_part,
    &memory_part,      &kernels_part,       &listings_part,
};

_Static_assert(COUNT_OF(parts) <= MOST_PARTS, "each part needs a state");

static void *state_of(struct report *report, size_t part)
{
    if (!report->states[part] && parts[part]->state_size)
        report->states[part] = xcalloc(1, parts[part]->state_size);
    return report->states[part];
}

int report_choose(struct report *report, const char *ranks, const char *steps)
{
    if (parse_ranges(&report->scene.wanted_ranks, ranks))
        return fail("the report's ranks: %s", failure());
    if (parse_ranges(&report->scene.wanted_steps, steps))
        return fail("the report's steps: %s", failure());
    return 0;
}

int report_add(struct report *report, struct record *r)
{
    bool is_span = record_is(r, "span") || is_pack_of(r, "span");
    if (scene_add(&report->scene, r) || (!is_span && facts_add(&report->facts, r)))
        return -1;

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->take && (!is_span || parts[i]->takes_spans))
            parts[i]->take(state_of(report, i), r);
    return record_check(r);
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

/* The end of a path: its file and that file's folder. */
static const char *end_of_path(const char *path)
{
    const char *end = path + strlen(path);
    for (int slashes = 0; end > path; end--)
        if (end[-1] == '/' && ++slashes == 2)
            break;
    return end;
}

static void put_title(struct buf *out, const struct report *report)
{
    if (report->title)
        markup(out, "%S", str_of(report->title));
    else if (report->facts.path)
        markup(out, "%S", str_of(end_of_path(report->facts.path)));
    else
        buf_text(out, "tracepipe report");
}

static void fill_slot(struct buf *out, struct report *report, struct str slot)
{
    if (str_is(slot, "title"))
        put_title(out, report);
    else if (str_is(slot, "style"))
        buf_text(out, (const char *)page_css);
    else if (str_is(slot, "script"))
        buf_text(out, (const char *)page_js);
    else if (str_is(slot, "contents"))
        buf_add(out, buf_str(&report->contents));
    else if (str_is(slot, "data"))
        scene_data_write(&report->scene, &report->facts,
                         MOST_BYTES - LEAST(report->body.n, (size_t)MOST_BYTES), out);
    else if (report->body.n)
        buf_add(out, buf_str(&report->body));
    else
        buf_text(out, "<p>The input held nothing to report on.</p>");
}

bool report_write(struct report *report, struct buf *out)
{
    facts_finish(&report->facts);
    scene_finish(&report->scene, &report->facts);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i]->write(report, state_of(report, i));

    /* Every second piece between the marks names what goes there. */
    struct str rest = str_of((const char *)page_html), piece;
    for (bool is_slot = false; str_split(&rest, "@@", &piece); is_slot = !is_slot) {
        if (is_slot)
            fill_slot(out, report, piece);
        else
            buf_add(out, piece);
    }
    return report->body.n > 0;
}
