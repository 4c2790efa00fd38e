#include "hang/dump.h"

bool dump_begins(const struct record *r)
{
    return record_is(r, "source") && str_is(record_field(r, "format")->text, DUMP_FORMAT);
}

static uint32_t name_of(struct record *r, const char *field, struct intern *names)
{
    return record_name(r, record_field(r, field), names);
}

static void take_source(struct dump *dump, struct record *r, struct intern *names)
{
    int64_t epoch = parse_int(record_field(r, "epoch")->text);

    dump->rank = record_int(r, F_rank);
    dump->epoch = epoch == NONE ? 0 : epoch;
    dump->path = name_of(r, "path", names);
    dump->problem = name_of(r, "problem", names);
    dump->calls.n = dump->groups.n = dump->statuses.n = 0;
}

static int64_t since_1970(const struct dump *dump, int64_t ts)
{
    int64_t sum;
    return ts == NONE || __builtin_add_overflow(ts, dump->epoch, &sum) ? NONE : sum;
}

static void take_call(struct dump *dump, struct record *r, struct intern *names)
{
    static const char *const states[] = {"scheduled", "started", "completed"};
    int state = str_choose(record_field(r, "state")->text, states, COUNT_OF(states));
    struct str direction = record_get(r, F_direction)->text;

    struct dump_call call = {
        .index = record_int_named(r, "index"),
        .group = record_name(r, record_get(r, F_group_name), names),
        .group_desc = name_of(r, "group_desc", names),
        .local_group = record_int_named(r, "local_group"),
        .seq = record_int(r, F_seq),
        .p2p_seq = record_int_named(r, "p2p_seq"),
        .is_p2p = record_true(record_field(r, "p2p")),
        .self = NONE,
        .peer = record_int(r, F_peer),
        .backend = name_of(r, "backend", names),
        .operation = record_name(r, record_get(r, F_operation), names),
        .input_sizes = name_of(r, "input_sizes", names),
        .output_sizes = name_of(r, "output_sizes", names),
        .input_dtypes = name_of(r, "input_dtypes", names),
        .output_dtypes = name_of(r, "output_dtypes", names),
        .site = record_name(r, record_get(r, F_site), names),
        .thread = name_of(r, "thread", names),
        .created = since_1970(dump, record_int(r, F_ts)),
        .started = since_1970(dump, record_int_named(r, "started_ts")),
        .completed = since_1970(dump, record_int_named(r, "completed_ts")),
        .duration = record_int(r, F_dur),
        .timeout = record_int_named(r, "timeout"),
        .state = state < 0 ? CALL_SCHEDULED : (enum call_state)state,
        .retired = record_true(record_field(r, "retired")),
    };

    if (direction.n) {
        call.direction = str_is(direction, "send") ? CALL_SEND : CALL_RECEIVE;
        call.self = record_int_named(r, "self");
    }
    vec_push(&dump->calls, call);
}

static void take_group(struct dump *dump, struct record *r, struct intern *names)
{
    const struct json_value *ranks = record_get(r, F_group_ranks);
    if (ranks->type != JSON_ARRAY)
        return;

    struct dump_group group = {
        .name = record_name(r, record_get(r, F_group_name), names),
        .desc = name_of(r, "group_desc", names),
        .ranks = name_add(names, str_trim((struct str){ranks->text.p + 1, ranks->text.n - 2})),
    };
    if (group.ranks)
        vec_push(&dump->groups, group);
}

static void take_status(struct dump *dump, struct record *r, struct intern *names)
{
    struct dump_status status = {
        .local_group = record_int_named(r, "local_group"),
        .group = record_name(r, record_get(r, F_group_name), names),
        .enqueued = record_int_named(r, "last_enqueued"),
        .started = record_int_named(r, "last_started"),
        .completed = record_int_named(r, "last_completed"),
    };
    vec_push(&dump->statuses, status);
}

int dump_take(struct dump *dump, struct record *r, struct intern *names)
{
    if (record_is(r, "dump_call"))
        take_call(dump, r, names);
    else if (record_is(r, "dump_group"))
        take_group(dump, r, names);
    else if (record_is(r, "dump_status"))
        take_status(dump, r, names);
    else if (dump_begins(r))
        take_source(dump, r, names);
    return record_check(r);
}

void dump_free(struct dump *dump)
{
    vec_free(&dump->calls);
    vec_free(&dump->groups);
    vec_free(&dump->statuses);
}
