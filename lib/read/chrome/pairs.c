/* What takes several events to say: spans that begin and end apart, and which counters are distinct. */
#include "base/message.h"
#include "base/sort.h"
#include "read/chrome/chrome.h"

SORT_DEFINE_WITH(sort_by_start, uint32_t, struct event, context[*a].ts < context[*b].ts)

/* Where an end looks for its beginning. */
enum track { ON_THREAD, ASYNC_IN_PROCESS, ASYNC_ANYWHERE };

static void join(struct event *begin, struct event *end)
{
    begin->form = FORM_SPAN;
    begin->dur = end->ts - begin->ts;
    if (!begin->link)
        begin->link = end->link;
    if (!begin->detail)
        begin->detail = end->detail;
    end->form = FORM_DROPPED;
}

/* `open` holds the indexes of the beginnings on one track. An async end that has a name ends the latest of
 * that name, since they need not nest. */
static void close_latest(struct event *events, id_vec *open, struct event *end, enum track track)
{
    enum { DEEPEST_SEARCH = 64 }; /* keeps a file of ends with no beginnings from costing its square */
    for (size_t i = open->n; i && open->n - i < DEEPEST_SEARCH; i--) {
        struct event *begin = &events[open->v[i - 1]];
        if (track != ON_THREAD && end->name && end->name != begin->name)
            continue;

        join(begin, end);
        memmove(&open->v[i - 1], &open->v[i], (open->n - i) * sizeof *open->v);
        open->n--;
        return;
    }
}

static bool is_half(const struct timeline *t, const struct event *event)
{
    (void)t;
    return event->form == FORM_BEGIN || event->form == FORM_END;
}

static void pair_on(event_list *halves, const id_vec *by_time, enum track track)
{
    MAP(id_vec) tracks = {0};
    vec_each (index, by_time) {
        struct event *event = &halves->v[*index];
        bool async = event->category == CAT_ASYNC;
        if ((event->form != FORM_BEGIN && event->form != FORM_END) || async != (track != ON_THREAD))
            continue;

        int64_t lane = track == ASYNC_ANYWHERE ? 0 : event->lane;
        id_vec *open = map_at(&tracks, KEY(lane, async ? (int64_t)event->link : 0));
        if (event->form == FORM_BEGIN)
            vec_push(open, *index);
        else
            close_latest(halves->v, open, event, track);
    }

    vec_each (open, &tracks)
        vec_free(open);
    map_free(&tracks);
}

void chrome_pair_spans(struct timeline *t, const char *path)
{
    event_list halves = timeline_take(t, is_half);
    id_vec by_time = {0};
    for (uint32_t i = 0; i < halves.n; i++)
        vec_push(&by_time, i);
    sort_by_start(by_time.v, by_time.n, halves.v);

    /* An id holds across processes, but many writers count theirs from 0 in each. */
    pair_on(&halves, &by_time, ON_THREAD);
    pair_on(&halves, &by_time, ASYNC_IN_PROCESS);
    pair_on(&halves, &by_time, ASYNC_ANYWHERE);

    size_t unpaired = 0, unpaired_async = 0;
    vec_each (event, &halves) {
        if (!is_half(t, event))
            continue;

        event->form = FORM_DROPPED;
        if (event->category == CAT_ASYNC)
            unpaired_async++;
        else
            unpaired++;
    }
    warning(unpaired, "%s: dropped a B or E event that has no partner", path);
    warning(unpaired_async, "%s: dropped the beginning or the end of an async event that has no partner",
            path);

    vec_free(&by_time);
    timeline_put_back(t, is_half, &halves);
}

/* What the samples under one name, and on one device, have in common. */
struct series {
    uint32_t key, pid;
    bool seen, several_keys, several_processes;
};

typedef MAP(struct series) series_map;

static struct series *series_of(series_map *all, const struct timeline *t, const struct event *sample)
{
    const struct lane *lane = &t->lanes.v[sample->lane];
    return map_at(all, KEY(sample->name, detail_of(t, sample)->device, lane->device, lane->rank));
}

static uint32_t distinct_name(struct timeline *t, const struct event *sample, const struct series *series)
{
    struct str key = timeline_text(t, detail_of(t, sample)->category);
    struct buf *name = &t->scratch;
    name->n = 0;
    buf_add(name, timeline_text(t, sample->name));

    if (series->several_keys && key.n) {
        buf_char(name, '/');
        buf_add(name, key);
    }
    if (series->several_processes) {
        buf_text(name, " (pid ");
        buf_add(name, timeline_text(t, t->lanes.v[sample->lane].pid));
        buf_char(name, ')');
    }
    return name_add(&t->names, buf_str(name));
}

/* Returns whether any name needs more. */
static bool gather_series(struct timeline *t, series_map *all)
{
    struct event previous = {0};
    bool ambiguous = false;

    each_event (sample, t, READ_ONLY) {
        if (sample->form != FORM_COUNTER || (previous.form == FORM_COUNTER && same_series(&previous, sample)))
            continue;
        previous = *sample;

        struct series *series = series_of(all, t, sample);
        uint32_t key = detail_of(t, sample)->category, pid = t->lanes.v[sample->lane].pid;
        series->several_keys |=
            (series->seen && series->key != key) || (key && sample->category == CAT_ONE_OF_SEVERAL);
        series->several_processes |= series->seen && series->pid != pid;
        series->seen = true;
        series->key = key;
        series->pid = pid;
        ambiguous |= series->several_keys || series->several_processes;
    }
    return ambiguous;
}

void chrome_name_counters(struct timeline *t)
{
    series_map all = {0};
    if (gather_series(t, &all)) {
        each_event (sample, t, READ_WRITE)
            if (sample->form == FORM_COUNTER)
                sample->name = distinct_name(t, sample, series_of(&all, t, sample));
    }
    map_free(&all);
}
