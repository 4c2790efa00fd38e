#include "timeline/replica.h"

static uint32_t own_group_id(struct timeline *t, uint32_t group_id, int64_t replica)
{
    t->scratch.n = 0;
    buf_add(&t->scratch, timeline_text(t, group_id));
    buf_char(&t->scratch, '/');
    buf_int(&t->scratch, replica);
    return name_add(&t->names, buf_str(&t->scratch));
}

static uint32_t moved_ranks(struct timeline *t, uint32_t ranks, int64_t offset)
{
    int_vec members = timeline_parse_ranks(timeline_text(t, ranks));
    vec_each (member, &members)
        *member += offset;

    ranks = timeline_rank_list(t, &members);
    vec_free(&members);
    return ranks;
}

void timeline_make_replica(struct timeline *t, int64_t replica, int64_t rank_offset)
{
    vec_each (members, &t->groups)
        vec_each (member, members)
            *member += rank_offset;

    each_event (event, t, READ_WRITE) {
        if (event->form != FORM_SPAN || event->kind != KIND_COMM)
            continue;

        struct detail detail = *detail_of(t, event);
        if (replica > 0)
            detail.group_id = own_group_id(t, detail.group_id, replica);
        if (detail.peer != NONE)
            detail.peer += rank_offset;
        detail.ranks = moved_ranks(t, detail.ranks, rank_offset);
        event->detail = timeline_detail(t, &detail);
    }
}
