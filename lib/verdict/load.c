/* Takes in the summaries. */
#include <math.h>

#include "analysis/job.h"
#include "verdict/verdict.h"

static struct member_rank *rank_of(struct verdict *v, int64_t number)
{
    struct member_rank *rank = map_at(&v->ranks, KEY(number));
    rank->rank = number;
    return rank;
}

/* 0 when null. */
static double amount(struct record *r, const char *field)
{
    double value = record_real(r, field);
    return isnan(value) ? 0 : value;
}

static int add_source(struct verdict *v, struct record *r)
{
    int64_t number = record_rank(r), world_size = record_int_named(r, "world_size");
    if (record_check(r))
        return -1;
    struct member_rank *rank = rank_of(v, number);
    rank->path = rank->path ? rank->path : record_name(r, record_field(r, "path"), &v->names);
    rank->truncated |= record_true(record_field(r, "truncated"));
    v->world_size = MOST(v->world_size, world_size);
    return 0;
}

static int add_step(struct verdict *v, struct record *r)
{
    struct step step = {record_int(r, F_step), amount(r, "wall"), amount(r, "computing"),
                        amount(r, "exposed"), amount(r, "idle")};
    int64_t number = record_rank(r);
    if (record_check(r))
        return -1;
    const bool *slot = map_at(&v->slots, KEY(step.number));
    struct member_rank *rank = rank_of(v, number);
    step.slot = (size_t)(slot - v->slots.v);
    vec_push(&rank->steps, step);
    return 0;
}

/* A stage of a pipeline waits for its neighbours by design. */
static int add_wait(struct verdict *v, struct record *r)
{
    int64_t peer = record_int_named(r, "peer"), rank = record_rank(r), step = record_int(r, F_step);
    double wait = amount(r, "wait");
    bool global = !str_is(record_field(r, "peer_scope")->text, "group");
    if (!r->faulty && peer != NONE && !is_point_to_point(record_get(r, F_op_name)->text))
        map_at(&v->waits, KEY(peer, global, rank, step))->wait += wait;
    return record_check(r);
}

int verdict_add(struct verdict *v, struct record *r)
{
    static const struct {
        const char *type;
        int (*add)(struct verdict *, struct record *);
    } types[] = {{"source", add_source}, {"rank_step", add_step}, {"comm_wait", add_wait}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (record_is(r, types[i].type))
            return types[i].add(v, r);
    return 0;
}
