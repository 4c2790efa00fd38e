#include "read/ascend/db_loader.h"

#include "read/ascend/ascend.h"

uint64_t db_key_of(int64_t id)
{
    return id == NONE ? 0 : (uint64_t)id + 1;
}

size_t db_look_up(const id_index *index, const struct rows *rows, int column)
{
    const struct indexed *found = index_find(index, db_key_of(rows_int(rows, column)));
    return found ? found->item : 0;
}

uint32_t db_name_at(struct db_loader *l, const id_index *names, const struct rows *rows, int column)
{
    if (rows_int(rows, column) == NONE)
        return timeline_name(&l->t, rows_text(rows, column));
    uint32_t name = (uint32_t)db_look_up(names, rows, column);
    return str_is(timeline_text(&l->t, name), "N/A") ? 0 : name;
}

uint32_t db_shapes_at(struct db_loader *l, const struct rows *rows, int column)
{
    struct buf text = {0};
    json_unescape(&text, timeline_text(&l->t, db_name_at(l, &l->strings, rows, column)));
    uint32_t shapes = ascend_shapes(&l->t, (struct str){text.p, text.n});
    buf_free(&text);
    return shapes;
}

uint32_t db_named_lane(struct db_loader *l, int64_t pid, int64_t tid, const char *prefix, struct str name)
{
    uint32_t lane = timeline_numbered_lane(&l->t, pid, tid);
    if (!l->t.lanes.v[lane].name) {
        char *text = name.p ? xprintf("%s %.*s Communication", prefix, STR_ARG(name))
                            : xprintf("%s %lld", prefix, (long long)tid);
        l->t.lanes.v[lane].name = name_add(&l->t.names, str_of(text));
        xfree(text);
    }
    return lane;
}

uint32_t db_thread_lane(struct db_loader *l, int64_t global_tid)
{
    return db_named_lane(l, global_tid >> 32, global_tid & UINT32_MAX, "Thread", (struct str){0});
}

struct event *db_add_span(struct db_loader *l, const struct rows *rows, enum kind kind, uint32_t name,
                          uint32_t lane)
{
    int64_t start = rows_int(rows, 0), end = rows_int(rows, 1);
    struct event span = {.ts = start,
                         .dur = start == NONE || end == NONE ? -1 : end - start,
                         .name = name,
                         .lane = lane,
                         .form = FORM_SPAN,
                         .kind = (uint8_t)kind};
    vec_push(&l->t.events, span);
    return vec_last(&l->t.events);
}

void db_set_device(struct timeline *t, struct event *event, int64_t device)
{
    struct detail detail = *detail_of(t, event);
    if (detail.device == NONE)
        detail.device = device;
    event->detail = timeline_detail(t, &detail);
}
