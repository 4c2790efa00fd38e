#include "write/comparison_text.h"

#include <math.h>

#include "record/units.h"

enum { MAX_ROWS = 8 };

static struct str text_of(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

static void add_comparison(struct comparison_text *text, struct record *r)
{
    struct json_value note;
    text->is_slower = str_is(text_of(r, "change"), "slower");
    document_add(&text->headline, BLOCK_TEXT, "", text_of(r, "summary"));

    for (struct json_walk notes = json_walk(record_field(r, "notes")); json_step(&notes, NULL, &note);)
        document_add(&text->notes, BLOCK_NOTE, "", record_text(r, &note));
}

/* Else its summary describes a group of kernels, or some other time. */
static bool names_one_kernel(struct record *r)
{
    struct str name = record_field(r, "name")->text;
    return name.n && !str_compare(name, record_field(r, "summary")->text);
}

static void add_row(document *out, double delta, struct str what)
{
    char *label = xprintf("%c%s", delta < 0 ? '-' : '+', human_time(fabs(delta)).text);
    document_add(out, BLOCK_CHANGE, label, what);
    xfree(label);
}

static void add_times(struct buf *line, struct record *r, const char *before, const char *after)
{
    buf_printf(line, "%s -> %s", human_time(record_real(r, before)).text,
               human_time(record_real(r, after)).text);
}

/* A claim about each call is followed by a call's times. The host's time has no calls to divide by. */
static void add_cause(struct buf *line, struct record *r)
{
    struct str why = record_field(r, "why")->text;
    bool has_calls = !isnan(record_real(r, "call_before")) && !isnan(record_real(r, "call_after"));

    if (!str_starts(why, "each call")) {
        buf_printf(line, "%.*s: ", STR_ARG(why));
    } else if (has_calls) {
        buf_printf(line, "%.*s: ", STR_ARG(why));
        add_times(line, r, "call_before", "call_after");
        buf_text(line, "; in all ");
    } else {
        buf_text(line, record_real(r, "delta") > 0 ? "takes longer: " : "takes less time: ");
    }
}

/* Such as "more calls: 12.0 ms -> 24.1 ms a step, 8 -> 16 calls; on rank 3". */
static void add_reason(document *out, struct record *r)
{
    double calls_before = record_real(r, "calls_before"), calls_after = record_real(r, "calls_after");
    struct buf line = {0};

    if (!str_is(text_of(r, "kind"), "idle"))
        add_cause(&line, r);
    add_times(&line, r, "before", "after");
    buf_text(&line, " a step");
    if (calls_before != calls_after && !isnan(calls_before) && !isnan(calls_after))
        buf_printf(&line, ", %g -> %g calls", calls_before, calls_after);

    struct str work_class = record_field(r, "class")->text;
    if (names_one_kernel(r) && record_field(r, "class")->type != JSON_NULL)
        buf_printf(&line, "; class %.*s", STR_ARG(work_class));

    struct str ranks = text_of(r, "ranks");
    if (ranks.n)
        buf_printf(&line, "; on rank%s %.*s", parse_int(ranks) == NONE ? "s" : "", STR_ARG(ranks));

    document_add(out, BLOCK_DETAIL, "", buf_str(&line));
    buf_free(&line);
}

/* A line of the form "in: TEXT", unless the row's summary says that already. */
static void add_detail(document *out, struct record *r, const char *field, const char *label,
                       enum text_type type)
{
    char *detail = str_copy(text_of(r, field));

    if (*detail && !str_find(text_of(r, "summary"), detail))
        document_add(out, BLOCK_DETAIL, label, str_of(detail))->text_type = type;
    xfree(detail);
}

static void add_rest(struct comparison_text *text, struct record *r)
{
    if (text->named > MAX_ROWS) {
        char *more = xprintf("%zu more, in the difference records", text->named - MAX_ROWS);
        add_row(&text->rows, text->unshown_change, str_of(more));
        xfree(more);
    }

    double delta = record_real(r, "delta");
    if (text->named)
        add_row(&text->rows, delta, text_of(r, "summary"));
}

static void add_difference(struct comparison_text *text, struct record *r)
{
    double delta = record_real(r, "delta");
    if (++text->named > MAX_ROWS) {
        text->unshown_change += delta;
        return;
    }

    add_row(&text->rows, delta, text_of(r, "summary"));
    if (names_one_kernel(r))
        vec_last(&text->rows)->text_type = TEXT_NAME;

    add_reason(&text->rows, r);
    add_detail(&text->rows, r, "name_before", "was", TEXT_NAME);
    add_detail(&text->rows, r, "site", "at", TEXT_PATH);
}

void comparison_text_add(struct comparison_text *text, struct record *r)
{
    if (record_is(r, "comparison"))
        add_comparison(text, r);
    else if (record_is(r, "difference") && str_is(text_of(r, "kind"), "rest"))
        add_rest(text, r);
    else if (record_is(r, "difference"))
        add_difference(text, r);
}

void comparison_text_describe(const struct comparison_text *text, document *d)
{
    const document *parts[] = {&text->headline, &text->rows, &text->notes};

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]->n)
            document_break(d);
        document_append(d, parts[i]);
    }
}
