#include "report/report.h"

#include "base/message.h"
#include "report/scene_data.h"

/* The build makes these of page.html, page.css and the modules in script/. */
extern const unsigned char page_html[], page_css[], page_js[];

/* A page must fit in an email: it stays under 10 MB, with the style and the script. */
enum { MAX_BYTES = 9700000 };

static const struct part *const parts[] = {
    &comparison_part,    &hang_part,          &verdict_part, &serving_part,
    &opportunities_part, &timeline_part,      &path_part,    &steps_part,
    &collectives_part,   &communication_part, &tiers_part,   &follows_part,
    &efficiency_part,    &memory_part,        &kernels_part, &listings_part,
};

_Static_assert(COUNT_OF(parts) <= MAX_PARTS, "each part needs a state");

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
    if (scene_add(&report->scene, r))
        return -1;
    if (record_is(r, "span"))
        return 0;
    if (facts_add(&report->facts, r))
        return -1;

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->take)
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

static void fill_placeholder(struct buf *out, struct report *report, struct str name)
{
    if (str_is(name, "title"))
        put_title(out, report);
    else if (str_is(name, "style"))
        buf_text(out, (const char *)page_css);
    else if (str_is(name, "script"))
        buf_text(out, (const char *)page_js);
    else if (str_is(name, "contents"))
        buf_add(out, buf_str(&report->contents));
    else if (str_is(name, "data"))
        scene_data_write(&report->scene, &report->facts, MAX_BYTES - MIN(report->body.n, (size_t)MAX_BYTES),
                         out);
    else if (report->body.n)
        buf_add(out, buf_str(&report->body));
    else
        buf_text(out, "<p>The input held nothing to report on.</p>");
}

int report_write(struct report *report, struct buf *out)
{
    facts_finish(&report->facts);
    if (scene_finish(&report->scene, &report->facts))
        return -1;

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i]->write(report, state_of(report, i));

    /* The template has placeholders such as @@title@@, so every second piece is a name. */
    struct str rest = str_of((const char *)page_html), piece;
    for (bool is_placeholder = false; str_split(&rest, "@@", &piece); is_placeholder = !is_placeholder) {
        if (is_placeholder)
            fill_placeholder(out, report, piece);
        else
            buf_add(out, piece);
    }
    return 0;
}
