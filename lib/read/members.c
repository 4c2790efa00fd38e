#include "read/members.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/sort.h"

void memberships_add(struct memberships *to, const struct memberships *from, int64_t offset)
{
    vec_each (item, &from->list)
        vec_push(&to->list, (struct membership){item->communicator, item->rank + offset, item->order});
    to->min_world_size = MAX(to->min_world_size, from->min_world_size);
}

static bool covers_job(const struct memberships *all)
{
    MAP(bool) ranks = {0};
    int64_t world_size = all->min_world_size;

    vec_each (item, &all->list) {
        *map_at(&ranks, KEY(item->rank)) = true;
        world_size = MAX(world_size, item->rank + 1);
    }

    bool covers = (int64_t)ranks.n == world_size;
    map_free(&ranks);
    return covers;
}

/* The order counts only where all members have one. Else they go by rank, as PyTorch sorts a new group. */
static void drop_partial_orders(struct memberships *all)
{
    MAP(bool) lacks_order = {0};

    vec_each (item, &all->list)
        *map_at(&lacks_order, KEY(item->communicator)) |= item->order == NONE;
    vec_each (item, &all->list)
        if (*map_at(&lacks_order, KEY(item->communicator)))
            item->order = NONE;

    map_free(&lacks_order);
}

static bool member_before(const struct membership *a, const struct membership *b)
{
    if (a->order != b->order)
        return a->order < b->order;
    return a->rank < b->rank;
}

SORT_DEFINE(sort_members, struct membership, member_before(a, b))

member_map members_find(struct memberships *all)
{
    member_map members = {0};
    if (!all->list.v || !covers_job(all))
        return members;

    drop_partial_orders(all);
    sort_members(all->list.v, all->list.n);

    /* A rank comes once for each of its files. */
    vec_each (item, &all->list) {
        int_vec *ranks = map_at(&members, KEY(item->communicator));
        if (!ranks->n || *vec_last(ranks) != item->rank)
            vec_push(ranks, item->rank);
    }
    return members;
}

void members_free(member_map *members)
{
    vec_each (ranks, members)
        vec_free(ranks);
    map_free(members);
}

/* As in ";HASH,RANK,RANK;HASH,RANK,RANK;". */
char *members_format(const member_map *members, const struct memberships *wanted)
{
    MAP(bool) written = {0};
    struct buf text = {0};

    buf_char(&text, ';');
    vec_each (item, &wanted->list) {
        const int_vec *ranks = map_find(members, KEY(item->communicator));
        bool *is_written = map_at(&written, KEY(item->communicator));
        if (!ranks || *is_written)
            continue;

        *is_written = true;
        buf_printf(&text, "%" PRIu64, (uint64_t)item->communicator);
        vec_each (rank, ranks)
            buf_printf(&text, ",%" PRId64, *rank);
        buf_char(&text, ';');
    }

    buf_char(&text, '\0');
    map_free(&written);
    return text.p;
}

member_map members_parse(struct str text)
{
    member_map members = {0};

    for (struct str list, number; str_split(&text, ";", &list);) {
        uint64_t hash;
        if (!str_split(&list, ",", &number) || !parse_unsigned(number, &hash))
            continue;

        int_vec *ranks = map_at(&members, KEY((int64_t)hash));
        while (str_split(&list, ",", &number))
            vec_push(ranks, parse_int(number));
    }
    return members;
}
