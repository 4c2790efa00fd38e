/* The part of a summary that says in which order a rank does things: the user's Python frames, the calls that
 * wait for the device, and the device work, as the host comes to them. */
#include "analysis/summary.h"
#include "base/sort.h"
#include "record/frame.h"

struct deed {
    int64_t at, dur;
    uint32_t name;
};

struct node {
    int64_t count, total;
    MAP(int64_t) next; /* by the place of the node that follows */
};

typedef VEC(struct deed) deed_list;

SORT_DEFINE(sort_deeds, struct deed, a->at < b->at)

static deed_list deeds_of(const struct summarizer *s)
{
    deed_list deeds = {0};
    uint8_t *counts = xcalloc(s->job->names.items.n, 1); /* by name: 0 not yet known, 1 no, 2 yes */
    vec_each (span, &s->rank->host) {
        if (span->kind != KIND_PYTHON && span->kind != KIND_RUNTIME)
            continue;
        if (!counts[span->name])
            counts[span->name] =
                (span->kind == KIND_PYTHON ? frame_is_users : is_blocking_call)(job_text(s->job, span->name))
                    ? 2
                    : 1;
        if (counts[span->name] == 2 && span->name)
            vec_push(&deeds, (struct deed){span->ts, span->dur, span->name});
    }
    vec_each (work, &s->rank->work)
        if (work->name)
            vec_push(&deeds, (struct deed){work->issue != NONE ? work->issue : work->ts, work->dur,
                                           lasting_name(s->job, work)});
    free(counts);
    sort_deeds(deeds.v, deeds.n);
    return deeds;
}

void summarize_follows(const struct summarizer *s)
{
    MAP(struct node) nodes = {0};
    deed_list deeds = s->rank->work.n ? deeds_of(s) : (deed_list){0};
    ptrdiff_t last = -1;
    vec_each (deed, &deeds) {
        struct node *node = map_at(&nodes, KEY(deed->name));
        node->count++;
        node->total += deed->dur;
        if (last >= 0)
            ++*map_at(&nodes.v[last].next, KEY(node - nodes.v));
        last = node - nodes.v;
    }
    vec_each (node, &nodes) {
        put_begin(s->out, "rank_activity", s->rank->rank);
        put_int(s->out, "id", node - nodes.v);
        put_name(s->out, "name", &s->job->names, (uint32_t)map_ints(&nodes, node)[0]);
        put_int(s->out, "count", node->count);
        put_int(s->out, "total", node->total);
        buf_text(s->out, ",\"next\":[");
        vec_each (count, &node->next)
            buf_printf(s->out, "%s[%lld,%lld]", count > node->next.v ? "," : "",
                       (long long)map_ints(&node->next, count)[0], (long long)*count);
        buf_char(s->out, ']');
        put_end(s->out);
        map_free(&node->next);
    }
    map_free(&nodes);
    vec_free(&deeds);
}
