#include "analysis/selection.h"

#include "base/message.h"

/* The bit of a kind in a selection, or 0 when no kind has that name. */
static unsigned kind_bit(struct str name)
{
    static const char *const more_names[] = {"counter", "event", "host", "idle"};

    int kind = str_choose(name, kind_names, KIND_COUNT);
    if (kind >= 0)
        return 1U << kind;

    kind = str_choose(name, more_names, COUNT_OF(more_names));
    if (kind >= 0)
        return 1U << (SELECT_COUNTER + kind);
    return 0;
}

int select_kinds(struct selection *s, const char *list)
{
    if (!list)
        return 0;

    for (struct str rest = str_of(list), word; str_split(&rest, ",", &word);) {
        word = str_trim(word);
        unsigned bit = kind_bit(word);
        if (!bit)
            return fail("'%.*s' is not a kind of span, 'host', 'idle', 'counter' or 'event'", STR_ARG(word));
        s->kinds |= bit;
    }
    return 0;
}

int parse_ranges(range_list *ranges, const char *list)
{
    if (!list)
        return 0;

    for (struct str rest = str_of(list), range; str_split(&rest, ",", &range);) {
        struct str first = range, last = range;
        const char *dash = str_find(range, "-");
        if (dash) {
            first = str_between(range.p, dash);
            last = str_after(range, first.n + 1);
        }

        struct interval ends = {.start = parse_int(str_trim(first)), .end = parse_int(str_trim(last))};
        if (ends.start < 0 || ends.end < ends.start)
            return fail("'%.*s' is neither a number nor a range such as 8-15", STR_ARG(range));
        vec_push(ranges, ends);
    }
    return 0;
}

bool ranges_hold(const range_list *ranges, int64_t number)
{
    if (!ranges->n)
        return true;

    vec_each (range, ranges)
        if (number >= range->start && number <= range->end)
            return true;
    return false;
}

static bool matches(struct pattern *pattern, struct record *r, enum field field)
{
    if (!pattern->set)
        return true;

    const struct json_value *value = record_get(r, field);
    struct str text = record_text(r, value);
    return value->type != JSON_NULL && pattern_cut(pattern, &text);
}

/* The bit of the record's kind, or 0 for a type that cannot be chosen. */
static unsigned record_kind_bit(const struct selection *s, const struct record *r)
{
    if (record_is(r, "span"))
        return 1U << record_kind(r);
    if (record_is(r, "counter"))
        return 1U << SELECT_COUNTER;
    if (record_is(r, "event"))
        return 1U << SELECT_EVENT;
    if (record_is(r, "comm_task") && s->subtasks)
        return 1U << KIND_COMM;
    if (!record_is(r, "path"))
        return 0;

    unsigned bit = kind_bit(record_get(r, F_kind)->text);
    return bit ? bit : 1U << KIND_OTHER;
}

void selection_measure(struct selection *s, struct record *r)
{
    if (record_kind_bit(s, r))
        starts_add(&s->starts, r);
}

static bool in_chosen_time(const struct selection *s, struct record *r)
{
    int64_t ts, dur;
    record_times(r, &ts, &dur);

    int64_t start_zero = start_for(&s->starts, s->start_base, r),
            end_zero = start_for(&s->starts, s->end_base, r);
    if (start_zero == NONE || end_zero == NONE)
        return false;

    /* The first test lets one of no length through at the window's very start. */
    bool reaches_window = ts - start_zero >= s->window.start || ts - start_zero + dur > s->window.start;
    return reaches_window && ts - end_zero < s->window.end && ranges_hold(&s->ranks, record_rank(r)) &&
           ranges_hold(&s->steps, record_int(r, F_step));
}

bool is_in_scope(const struct selection *s, struct record *r)
{
    return record_kind_bit(s, r) && in_chosen_time(s, r);
}

bool is_selected(struct selection *s, struct record *r)
{
    unsigned bit = record_kind_bit(s, r);
    if (!bit || (s->kinds && !(s->kinds & bit)))
        return false;

    return in_chosen_time(s, r) && matches(&s->name, r, F_name) && matches(&s->core, r, F_core) &&
           matches(&s->shapes, r, F_shapes);
}
