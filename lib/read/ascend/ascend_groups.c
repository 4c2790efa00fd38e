/* Which group a communication operator belongs to. A profile may name the group, give the hash of that name,
 * give a number of its own, or say nothing. The operator's name always ends with the hash's last digits, and
 * the metadata lists the names. */
#include "read/ascend/ascend.h"
#include "read/ascend/names.h"
#include "read/meaning.h"

enum { DIGITS_MODULUS = 1000 }; /* an operator's name has three of the hash's digits */

/* msprof's hash: two polynomial hashes of 32 bits, side by side. */
static uint64_t group_hash(struct str name)
{
    uint32_t high = 0, low = 0;
    for (size_t i = 0; i < name.n; i++) {
        high = high * 29 + (unsigned char)name.p[i];
        low = low * 131 + (unsigned char)name.p[i];
    }
    return (uint64_t)high << 32 | low;
}

/* The name of the only listed group that fits, or 0. */
static uint32_t listed_group(struct timeline *t, struct str given, struct str digits)
{
    uint64_t hash;
    bool whole_hash = !group_is_numbered(given) && parse_unsigned(given, &hash);
    const int_vec *found = NULL;

    vec_each (members, &t->groups) {
        uint64_t own = group_hash(map_key(&t->groups, members));
        if (whole_hash ? own != hash : (int64_t)(own % DIGITS_MODULUS) != parse_int(digits))
            continue;
        if (found)
            return 0;
        found = members;
    }
    return found ? name_add(&t->names, map_key(&t->groups, found)) : 0;
}

struct group {
    bool known;
    uint32_t id, listed_name, ranks;
    const int_vec *members; /* NULL when the metadata does not give them */
};

static struct group identify_group(struct timeline *t, uint32_t given, struct str digits)
{
    struct str text = timeline_text(t, given);
    struct group group = {.known = true};
    uint64_t hash;

    if (given && map_find(&t->groups, text))
        group.listed_name = given;
    else if (!given || parse_unsigned(text, &hash))
        group.listed_name = listed_group(t, text, digits);

    if (group.listed_name) {
        const int_vec *members = map_find(&t->groups, timeline_text(t, group.listed_name));
        group.members = members->n ? members : NULL;
        group.ranks = timeline_rank_list(t, members);
    }

    if (group.listed_name && !group_is_numbered(timeline_text(t, group.listed_name)))
        group.id = group.listed_name;
    else if ((given && !group_is_numbered(text)) || !digits.n)
        group.id = given;
    else
        group.id = name_add(&t->names, digits);
    return group;
}

/* The one rank of the group, other than its own, that an operator's sub-tasks name. */
struct partner {
    int64_t rank;
    bool found, several;
};

typedef MAP(struct partner) partner_map; /* by the index of the operator's span */

static partner_map find_partners(struct timeline *t)
{
    partner_map partners = {0};
    each_event (task, t, READ_ONLY) {
        if (task->form != FORM_TASK || !t->owners.v[task->link - 1].event)
            continue;
        const struct detail *detail = detail_of(t, task);
        if (detail->src_rank == NONE || detail->dst_rank == NONE || detail->src_rank == detail->dst_rank)
            continue;

        struct partner *partner = map_at(&partners, KEY((int64_t)t->owners.v[task->link - 1].event - 1));
        partner->several |= partner->found && partner->rank != detail->dst_rank;
        partner->found = true;
        partner->rank = detail->dst_rank;
    }
    return partners;
}

static int64_t peer_of(const int_vec *members, const struct partner *partner, int64_t rank)
{
    if (!members)
        return NONE;
    if (members->n == 2 && (members->v[0] == rank || members->v[1] == rank))
        return members->v[0] == rank ? members->v[1] : members->v[0];

    if (!partner || partner->several || (uint64_t)partner->rank >= members->n ||
        members->v[partner->rank] == rank)
        return NONE;
    return members->v[partner->rank];
}

void ascend_describe_operators(struct timeline *t, int64_t rank)
{
    MAP(struct group) groups = {0};
    iteration_counts replays = {0};
    partner_map partners = t->groups.n ? find_partners(t) : (partner_map){0};

    each_event (event, t, READ_WRITE) {
        if (event->form != FORM_SPAN || event->kind != KIND_COMM)
            continue;

        struct detail detail = *detail_of(t, event);
        struct operator_name parts;
        bool counted = operator_name_parse(timeline_text(t, event->name), &parts);
        struct str digits = counted ? parts.group : STR("");
        struct group *group = map_at(&groups, KEY(detail.group, parse_int(digits)));
        if (!group->known)
            *group = identify_group(t, detail.group, digits);

        detail.group_id = group->id;
        if (!detail.group)
            detail.group = group->listed_name;
        if (group->members) {
            detail.ranks = group->ranks;
            detail.group_size = (int64_t)group->members->n;
        }

        detail.operation = (uint8_t)operation_named(timeline_text(t, event->name));
        if (is_point_to_point_operation(detail.operation))
            detail.peer = peer_of(group->members, map_find(&partners, KEY(event_index(t, event))), rank);
        else if (counted)
            detail.seq = operator_seq(&parts, (*map_at(&replays, KEY(event->name, group->id)))++);
        event->detail = timeline_detail(t, &detail);
    }

    /* The sub-tasks' ranks are local to the same group. */
    vec_each (owner, &t->owners) {
        if (!owner->event)
            continue;

        struct event span = timeline_get(t, (uint32_t)owner->event - 1);
        owner->listed_group = detail_of(t, &span)->group_id;
    }

    map_free(&groups);
    map_free(&replays);
    map_free(&partners);
}
