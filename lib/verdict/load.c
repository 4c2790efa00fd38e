/* Takes in the summaries. */
#include <math.h>

#include "verdict/verdict.h"

static struct member_rank *rank_of(struct verdict *v, int64_t number)
{
    struct member_rank *rank = map_at(&v->ranks, KEY(number));
    rank->rank = number;
    return rank;
}

/* 0 when null or below. */
static double amount(struct record *r, const char *field)
{
    return fmin(fmax(record_real(r, field), 0), 1e30);
}

static uint32_t name_of(struct verdict *v, struct record *r, const char *field)
{
    return record_name(r, record_field(r, field), &v->names);
}

static void add_source(struct verdict *v, struct record *r, struct member_rank *rank)
{
    int64_t world_size = record_int_named(r, "world_size");
    rank->path = rank->path ? rank->path : name_of(v, r, "path");
    v->ascend |= str_starts(record_field(r, "format")->text, "ascend") ||
                 str_is(record_field(r, "format")->text, "kernel-csv");
    rank->truncated |= record_true(record_field(r, "truncated"));
    v->world_size = MOST(v->world_size, world_size);
}

static void add_step(struct verdict *v, struct record *r, struct member_rank *rank)
{
    static const char *const fields[OWN] = {"wall",      "computing",      "exposed",      "idle",
                                            "idle_data", "idle_gc",        "idle_compile", "idle_copy",
                                            "idle_sync", "idle_python",    "after_sync",   "longest_gap",
                                            "kernels",   "blocking_calls", "mhz"};
    struct step step = {.number = record_int(r, F_step)};
    for (size_t i = 0; i < OWN; i++)
        step.of[i] = amount(r, fields[i]);
    if (r->faulty || step.of[WALL] == 0)
        return;
    /* Marks cannot tell computing from waiting, so only the wait for data is a rank's own. */
    rank->from_marks = record_field(r, "computing")->type == JSON_NULL;
    rank->sees_host |= record_field(r, "idle_python")->type != JSON_NULL;
    step.of[OWN] = step.of[COMPUTING] + step.of[IDLE];
    v->in_ticks |= record_true(record_field(r, "in_ticks"));
    const bool *slot = map_at(&v->slots, KEY(step.number));
    step.slot = (size_t)(slot - v->slots.v);
    vec_push(&rank->steps, step);
    rank->recorded_steps++;
}

/* A stage of a pipeline waits for its neighbours by design. */
static void add_wait(struct verdict *v, struct record *r, struct member_rank *rank)
{
    int64_t peer = record_int_named(r, "peer"), step = record_int(r, F_step);
    double wait = amount(r, "wait");
    bool global = !str_is(record_field(r, "peer_scope")->text, "group");
    rank->has_links = true;
    if (!r->faulty && peer != NONE && !is_point_to_point(record_get(r, F_op_name)->text))
        *map_at(&v->waits, KEY(peer, global, rank->rank, step)) += wait;
}

static void add_kernel(struct verdict *v, struct record *r, struct member_rank *rank)
{
    struct kernel_sum kernel = {name_of(v, r, "name"),     name_of(v, r, "shapes"),
                                name_of(v, r, "site"),     (float)amount(r, "count"),
                                (float)amount(r, "total"), (float)amount(r, "volume")};
    if (kernel.count > 0)
        vec_push(&rank->kernels, kernel);
}

static void add_idle(struct verdict *v, struct record *r, struct member_rank *rank)
{
    int doing = str_choose(record_field(r, "host")->text, doing_names, DOING_COUNT);
    vec_push(&rank->idle, (struct idle_sum){name_of(v, r, "frame"), name_of(v, r, "site"),
                                            doing < 0 ? DOING_PYTHON : (enum doing)doing, amount(r, "idle")});
}

static void add_activity(struct verdict *v, struct record *r, struct member_rank *rank)
{
    struct json_value pair, to, count;
    uint32_t from = (uint32_t)rank->activities.n;
    if (record_int_named(r, "id") != from) /* a stream that was thinned or reordered has no whole graph */
        return;
    vec_push(&rank->activities, (struct activity_sum){name_of(v, r, "name"), (float)amount(r, "count"),
                                                      (float)amount(r, "total")});
    for (struct json_walk pairs = json_walk(record_field(r, "next")); json_step(&pairs, NULL, &pair);) {
        struct json_walk walk = json_walk(&pair);
        if (json_step(&walk, NULL, &to) && json_step(&walk, NULL, &count) && parse_int(count.text) > 0)
            vec_push(&rank->follows,
                     (struct follows){from, (uint32_t)parse_int(to.text), (float)parse_int(count.text)});
    }
}

static void add_link(struct verdict *v, struct record *r, struct member_rank *rank)
{
    struct link_sum link = {rank->rank,
                            record_int(r, F_src_rank),
                            record_int(r, F_dst_rank),
                            record_int_named(r, "size_class"),
                            name_of(v, r, "group_name"),
                            name_of(v, r, "transport_type"),
                            amount(r, "count"),
                            amount(r, "size"),
                            amount(r, "pace"),
                            amount(r, "exposed")};
    rank->has_links = true;
    if (link.pace > 0 && link.bytes > 0)
        vec_push(&v->links, link);
}

static void add_collective(struct verdict *v, struct record *r, struct member_rank *rank)
{
    vec_push(&v->collectives,
             (struct collective_sum){rank->rank, record_int(r, F_group_size), record_int(r, F_size),
                                     name_of(v, r, "group_name"), name_of(v, r, "group_ranks"),
                                     name_of(v, r, "collective"), amount(r, "count"), amount(r, "p25")});
}

int verdict_add(struct verdict *v, struct record *r)
{
    static const struct {
        const char *type;
        void (*add)(struct verdict *, struct record *, struct member_rank *);
    } types[] = {{"source", add_source},  {"rank_step", add_step},
                 {"comm_wait", add_wait}, {"rank_kernel", add_kernel},
                 {"rank_idle", add_idle}, {"rank_activity", add_activity},
                 {"rank_link", add_link}, {"rank_collective", add_collective}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        int64_t rank = record_is(r, types[i].type) ? record_rank(r) : NONE;
        if (rank != NONE && !r->faulty)
            types[i].add(v, r, rank_of(v, rank));
    }
    return record_check(r);
}
