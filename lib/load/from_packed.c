#include "load/from_packed.h"

#include <stddef.h>

#include "base/input.h"
#include "load/from_records.h"
#include "read/meaning.h"
#include "record/packed.h"

/* The fields that may be holes. span_of copies them as they are, and nothing is derived from them. */
static const struct {
    enum field field;
    size_t offset;
} varying[] = {
    {F_ts, offsetof(struct span, ts)},       {F_dur, offsetof(struct span, dur)},
    {F_step, offsetof(struct span, step)},   {F_launch, offsetof(struct span, launch)},
    {F_issue, offsetof(struct span, issue)}, {F_seq, offsetof(struct span, seq)},
};

struct span_form {
    struct span span;
    int64_t rank;
    size_t holes, offsets[COUNT_OF(varying)]; /* in `span`, by the hole's number */
};

struct unpacking {
    struct job *job;
    struct unpacker text;
    struct record record;
    VEC(struct span_form) forms;
    int_vec numbers; /* of all rows */
};

/* Notes the record's holes, and puts 0 into each. Returns false unless they are numbered in this order. */
static bool take_holes(struct record *r, struct span_form *form)
{
    for (size_t i = 0; i < COUNT_OF(varying); i++) {
        struct json_value hole = json_member(record_get(r, varying[i].field), "hole");
        if (hole.type == JSON_NULL)
            continue;
        if (parse_int(hole.text) != (int64_t)form->holes)
            return false;

        form->offsets[form->holes++] = varying[i].offset;
        r->members.v[r->index[varying[i].field]].value = (struct json_value){STR("0"), JSON_NUMBER, 0};
    }
    return true;
}

static bool read_form(struct unpacking *u, const struct packed_form *given)
{
    struct record *r = &u->record;
    struct buf *line = &u->text.line;
    struct span_form form = {0};

    line->n = 0;
    buf_add(line, given->text);
    pad_for_parsing(line);
    if (record_parse(r, (struct str){line->p, line->n}) || !record_is(r, "span") || !take_holes(r, &form))
        return false;

    /* A span with no role may take its `seq` from its name. */
    form.rank = record_rank(r);
    if (form.holes != given->holes || span_of(r, &u->job->names, &form.span) || !form.span.role)
        return false;

    form.span.issue = record_int(r, F_issue); /* else it is the launch of each row */
    span_complete(&u->job->span_rules, &u->job->names, &form.span);
    vec_push(&u->forms, form);
    return true;
}

/* Fills in the form of the row at `*at`, and moves on. Returns NULL for a row that does not fit. */
HOT_INLINE struct span_form *next_row(struct unpacking *u, size_t *at)
{
    const int64_t *row = &u->numbers.v[*at];
    if ((uint64_t)row[0] >= u->forms.n || u->numbers.n - *at <= u->forms.v[row[0]].holes)
        return NULL;

    struct span_form *form = &u->forms.v[row[0]];
    for (size_t i = 0; i < form->holes; i++)
        memcpy((char *)&form->span + form->offsets[i], &row[i + 1], sizeof *row);
    *at += form->holes + 1;
    return form;
}

/* Whether it is as our writer makes them: whole numbers in the usual holes, and no fault. */
static bool read_regular(struct unpacking *u, const struct json_value *rows)
{
    if (rows->type != JSON_ARRAY)
        return false;

    vec_each (form, &u->text.forms)
        if (!read_form(u, form))
            return false;

    json_ints(rows, &u->numbers);
    vec_each (number, &u->numbers)
        if (*number == NONE)
            return false;

    for (size_t at = 0; at < u->numbers.n;) {
        const struct span_form *form = next_row(u, &at);
        int64_t end;
        if (!form || form->span.dur < 0 || __builtin_add_overflow(form->span.ts, form->span.dur, &end))
            return false;
    }
    return true;
}

static int64_t add_regular(struct unpacking *u)
{
    int64_t count = 0;
    for (size_t at = 0; at < u->numbers.n; count++) {
        const struct span_form *form = next_row(u, &at);
        struct rank *rank = job_rank_at(u->job, form->rank);
        struct span span = form->span;
        if (job_wants_span(u->job, rank, span.kind))
            job_add_span(u->job, rank, &span);
    }
    return count;
}

static int64_t add_by_text(struct unpacking *u)
{
    int64_t count = 0;
    for (struct str line; u->text.rows.n; count++)
        if (unpack_line(&u->text, &line) || record_parse(&u->record, line) ||
            job_add_record(u->job, &u->record))
            return -1;
    return count;
}

int64_t job_add_packed_spans(struct job *job, const struct record *packed)
{
    struct unpacking u = {job};
    unpack_begin(&u.text, packed);
    int64_t count = read_regular(&u, record_field(packed, "rows")) ? add_regular(&u) : add_by_text(&u);

    unpacker_free(&u.text);
    record_free(&u.record);
    vec_free(&u.forms);
    vec_free(&u.numbers);
    return count;
}
