#include "write/comparison_text.h"

#include <math.h>

#include "write/terminal.h"

enum { WIDTH = 100, DELTA_WIDTH = 11, INDENT = DELTA_WIDTH + 2, MOST_ROWS = 8 };

static struct str text_of(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

static void add_comparison(struct comparison_text *text, struct record *r)
{
    struct json_value note;
    text->is_slower = str_is(text_of(r, "change"), "slower");
    text_wrap(&text->headline, "", text_of(r, "summary"), WIDTH);

    for (struct json_walk notes = json_walk(record_field(r, "notes")); json_step(&notes, NULL, &note);)
        text_wrap(&text->notes, "  - ", record_text(r, &note), WIDTH);
}

static void add_row(struct buf *out, double delta, struct str what)
{
    struct human time = human_time(fabs(delta));
    size_t width = 1 + text_width(str_of(time.text));

    buf_repeat(out, " ", DELTA_WIDTH - LEAST(width, (size_t)DELTA_WIDTH));
    buf_printf(out, "%c%s  ", delta < 0 ? '-' : '+', time.text);
    text_add(out, what, WIDTH - INDENT);
    buf_char(out, '\n');
}

/* Such as "more calls: 12.0 ms -> 24.1 ms, 8 -> 16 calls a step; on rank 3". */
static void add_reason(struct buf *out, struct record *r)
{
    double calls_before = record_real(r, "calls_before"), calls_after = record_real(r, "calls_after");
    struct buf line = {0};

    if (!str_is(text_of(r, "kind"), "idle"))
        buf_printf(&line, "%.*s: ", STR_ARG(record_field(r, "why")->text));
    buf_printf(&line, "%s -> %s", human_time(record_real(r, "before")).text,
               human_time(record_real(r, "after")).text);
    if (calls_before != calls_after && !isnan(calls_before) && !isnan(calls_after))
        buf_printf(&line, ", %g -> %g calls a step", calls_before, calls_after);

    struct str ranks = text_of(r, "ranks");
    if (ranks.n)
        buf_printf(&line, "; on rank%s %.*s", parse_int(ranks) == NONE ? "s" : "", STR_ARG(ranks));

    char *lead = xprintf("%*s", INDENT, "");
    text_wrap(out, lead, buf_str(&line), WIDTH);
    xfree(lead);
    buf_free(&line);
}

/* A line of the form "in: TEXT", unless the row's summary says that already. */
static void add_detail(struct buf *out, struct record *r, const char *field, const char *lead)
{
    char *detail = str_copy(text_of(r, field));

    if (*detail && !str_find(text_of(r, "summary"), detail)) {
        buf_printf(out, "%*s%s", INDENT, "", lead);
        text_add(out, str_of(detail), WIDTH - INDENT - strlen(lead));
        buf_char(out, '\n');
    }
    xfree(detail);
}

static void add_rest(struct comparison_text *text, struct record *r)
{
    if (text->named > MOST_ROWS) {
        char *more = xprintf("%zu more, in the difference records", text->named - MOST_ROWS);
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
    if (++text->named > MOST_ROWS) {
        text->unshown_change += delta;
        return;
    }

    add_row(&text->rows, delta, text_of(r, "summary"));
    add_reason(&text->rows, r);
    add_detail(&text->rows, r, "name_before", "was: ");
    add_detail(&text->rows, r, "site", "at: ");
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

void comparison_text_write(struct comparison_text *text, struct buf *out)
{
    struct buf *parts[] = {&text->rows, &text->notes};

    buf_add(out, buf_str(&text->headline));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]->n)
            buf_char(out, '\n');
        buf_add(out, buf_str(parts[i]));
    }
}
