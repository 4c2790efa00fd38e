#include "analysis/selection.h"

#include "base/message.h"

int select_kinds(struct selection *s, const char *list)
{
    for (struct str rest = {list, list ? strlen(list) : 0}, word; str_split(&rest, ",", &word);) {
        int kind = str_choose(word = str_trim(word), kind_names, KIND_COUNT);
        if (kind < 0 && !str_is(word, "counter") && !str_is(word, "event"))
            return fail("'%.*s' is not a kind of span, 'counter' or 'event'", STR_ARG(word));
        s->kinds |= kind >= 0 ? 1U << kind : str_is(word, "counter") ? SELECT_COUNTERS : SELECT_EVENTS;
    }
    return 0;
}

int parse_ranges(range_list *ranges, const char *list)
{
    for (struct str rest = {list, list ? strlen(list) : 0}, range, first; str_split(&rest, ",", &range);) {
        struct str last = range;
        str_split(&last, "-", &first);
        struct interval ends = {parse_int(str_trim(first)), parse_int(str_trim(last.p ? last : first))};
        if (ends.start < 0 || ends.end < ends.start)
            return fail("'%.*s' is neither a number nor a range such as 8-15", STR_ARG(range));
        vec_push(ranges, ends);
    }
    return 0;
}

bool ranges_hold(const range_list *ranges, int64_t number)
{
    vec_each (range, ranges)
        if (number >= range->start && number <= range->end)
            return true;
    return !ranges->n;
}

static bool matches(struct pattern *pattern, struct record *r, enum field field)
{
    if (!pattern->set)
        return true;
    struct str text = record_text(r, record_get(r, field));
    return record_get(r, field)->type != JSON_NULL && pattern_cut(pattern, &text);
}

bool is_selected(struct selection *s, struct record *r)
{
    unsigned kind = record_is(r, "span")                       ? 1U << record_kind(r)
                    : record_is(r, "counter")                  ? SELECT_COUNTERS
                    : record_is(r, "event")                    ? SELECT_EVENTS
                    : s->subtasks && record_is(r, "comm_task") ? 1U << KIND_COMM
                                                               : 0;
    int64_t ts, dur;
    if (!(kind & (s->kinds ? s->kinds : ~0U)))
        return false;
    record_times(r, &ts, &dur);
    return ts < s->window.end && (ts >= s->window.start || ts + dur > s->window.start) &&
           ranges_hold(&s->ranks, record_rank(r)) && ranges_hold(&s->steps, record_int(r, F_step)) &&
           matches(&s->name, r, F_name) && matches(&s->core, r, F_core) && matches(&s->shapes, r, F_shapes);
}
