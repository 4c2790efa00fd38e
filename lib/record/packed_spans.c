#include "record/packed_spans.h"

#include "record/pack.h"

/* The first span of a form. The others differ from it only in their holes. */
struct model {
    struct span span;
    int64_t rank;
    bool is_known;
};

/* NULL for a field that only span_of can read. */
static int64_t *member_of(struct span *span, enum field field)
{
    switch (field) {
    case F_ts:
        return &span->ts;
    case F_dur:
        return &span->dur;
    case F_step:
        return &span->step;
    case F_launch:
        return &span->launch;
    case F_issue:
        return &span->issue;
    case F_seq:
        return &span->seq;
    default:
        return NULL;
    }
}

/* False if the row holds anything but plain times and numbers. */
static bool fill_holes(struct span *span, const struct unpacker *u)
{
    for (size_t i = 0; i < u->numbers.n; i++) {
        const struct hole *hole = &u->holes.v[u->form->first_hole + i];
        int64_t *member = member_of(span, hole->field);
        int64_t number = parse_int(u->numbers.v[hole->number]);
        if (!member || number == NONE)
            return false;
        *member = number;
    }

    if (span->issue == NONE)
        span->issue = span->launch;
    int64_t end;
    return span->dur >= 0 && !__builtin_add_overflow(span->ts, span->dur, &end);
}

static int read_in_full(struct unpacker *u, struct record *r, struct intern *names, struct model *model,
                        struct span *span)
{
    if (record_parse(r, unpack_line(u)))
        return -1;

    model->rank = record_rank(r);
    if (span_of(r, names, span))
        return -1;

    model->is_known = true;
    model->span = *span;
    model->span.issue = record_int(r, F_issue); /* span_of has put this row's launch for a missing one */
    return 0;
}

int packed_spans_each(const struct record *pack, struct intern *names,
                      void (*take)(void *context, int64_t rank, struct span *span), void *context)
{
    struct unpacker u = {0};
    struct record record = {0};
    unpack_begin(&u, pack);
    struct model *models = xcalloc(u.forms.n, sizeof *models);

    int got;
    while ((got = unpack_row(&u)) > 0) {
        struct model *model = &models[u.form - u.forms.v];
        struct span span = model->span;
        bool is_filled = model->is_known && fill_holes(&span, &u);
        if (!is_filled && read_in_full(&u, &record, names, model, &span))
            break;
        take(context, model->rank, &span);
    }

    xfree(models);
    record_free(&record);
    unpacker_free(&u);
    return got ? -1 : 0;
}
