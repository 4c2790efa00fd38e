#include "read/step_search.h"

#include "base/sort.h"
#include "read/name_rule.h"
#include "timeline/window.h"

SORT_DEFINE(sort_marks, struct mark, a->start != b->start ? a->start < b->start : a->end > b->end)

enum { NOT_ASKED, FITS, DOES_NOT_FIT };

bool is_searched(const struct search *s, const struct event *event, unsigned kinds)
{
    if (event->form != FORM_SPAN || !(kinds >> event->kind & 1))
        return false;

    const struct lane *lane = &s->t->lanes.v[event->lane];
    return lane->host == s->host && (kind_on_device(event->kind) || !lane_is_stream(lane));
}

void keep_outermost(mark_list *marks)
{
    int64_t busy_until = INT64_MIN;
    size_t kept = 0;

    sort_marks(marks->v, marks->n);
    vec_each (mark, marks) {
        if (mark->start >= busy_until)
            marks->v[kept++] = *mark;
        busy_until = MAX(busy_until, mark->end);
    }
    marks->n = kept;
}

mark_list gather_marks(const struct search *s, unsigned kinds, name_test *test)
{
    struct timeline *t = s->t;
    uint8_t *answers = xcalloc(t->names.items.n, 1);
    mark_list marks = {0};

    each_event (event, t, READ_ONLY) {
        if (!is_searched(s, event, kinds))
            continue;

        if (answers[event->name] == NOT_ASKED)
            answers[event->name] = test(s, timeline_text(t, event->name)) ? FITS : DOES_NOT_FIT;
        if (answers[event->name] != FITS)
            continue;

        int64_t issue = event->flags & EVENT_LINKED ? t->origins.v[event->link].issue : NONE;
        vec_push(&marks, (struct mark){event->ts, event->ts + event->dur, issue, event_index(t, event),
                                       event->name, event->lane});
    }

    xfree(answers);
    return marks;
}

mark_list find_marks(const struct search *s, unsigned kinds, name_test *test)
{
    mark_list marks = gather_marks(s, kinds, test);
    keep_outermost(&marks);
    return marks;
}

int_vec launch_times(const struct search *s)
{
    struct timeline *t = s->t;
    int_vec times = {0};

    each_event (event, t, READ_ONLY) {
        if (!is_searched(s, event, FOR_COMPUTE | FOR_COMM | (t->host_computes ? FOR_OP : 0)))
            continue;

        int64_t issue = event->flags & EVENT_LINKED ? t->origins.v[event->link].issue : NONE;
        vec_push(&times, issue == NONE ? event->ts : issue);
    }
    sort_ints(times.v, times.n);
    return times;
}

int64_t count_between(const int_vec *times, int64_t start, int64_t end)
{
    size_t first, after;
    FIRST_WHERE(first, times->n, times->v[first] >= start);
    FIRST_WHERE(after, times->n, times->v[after] >= end);
    return (int64_t)after - (int64_t)first;
}
