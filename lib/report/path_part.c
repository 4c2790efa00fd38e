/* The largest parts of the critical path of a mean step. */
#include "report/kept.h"
#include "report/kernel_classes.h"

enum { MAX_ROWS = 40 };

static const struct grouping {
    const char *by, *title;
} groupings[] = {
    {"kernel", "By kernel"}, {"operator", "By operator"}, {"line", "By Python line"}, {"class", "By class"}};

struct path {
    struct kept parts[COUNT_OF(groupings)];
    struct kernel_classes classes;
};

static void take(void *state, struct record *r)
{
    struct path *s = state;
    kernel_classes_add(&s->classes, r);
    if (!record_is(r, "path_part"))
        return;

    for (size_t i = 0; i < COUNT_OF(groupings); i++)
        if (str_is(field_text(r, "by"), groupings[i].by))
            kept_add(&s->parts[i], r, record_real(r, "dur"), MAX_ROWS);
}

static struct row_extras describe_part(const struct report *report, struct record *r, const void *classes)
{
    struct row_extras extras = {link_to_record(&report->scene, r)};
    if (str_is(field_text(r, "by"), "class"))
        extras.work_class = class_in(r, "name");
    else if (str_is(field_text(r, "kind"), "compute"))
        extras.work_class = class_of_kernel(classes, field_text(r, "name"));
    return extras;
}

static void write_path(struct report *report, void *state)
{
    static const struct html_column columns[] = {{"name", .is_text = true},
                                                 {"kind", .is_text = true},
                                                 {"class", .is_text = true},
                                                 {"phase", .is_text = true},
                                                 {"dur"},
                                                 {"share"},
                                                 {0}};
    struct path *s = state;
    if (!s->parts[0].seen)
        return;

    section_begin(report, "path", "Critical path",
                  "The chain of work, across ranks, that sets the length of a step. Only what is on it can "
                  "make the step shorter. The tables give its largest parts in a mean step.");

    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        if (!s->parts[i].seen)
            continue;

        kept_finish(&s->parts[i], MAX_ROWS, HEAVIEST_FIRST);
        markup(&report->body, "<details%s><summary>%s</summary>\n", i ? "" : " open", groupings[i].title);

        /* A class has its name in the column of classes. */
        bool shows_name = strcmp(groupings[i].by, "class") != 0;
        kept_table_describe(&s->parts[i], shows_name ? columns : columns + 1, report, describe_part,
                            &s->classes);
        buf_text(&report->body, "</details>\n");
    }
    section_end(report,
                "trace-read PROFILES | trace-summarize | trace-diagnose | trace-write --type path_part");
}

const struct part path_part = {.state_size = sizeof(struct path), .take = take, .write = write_path};
