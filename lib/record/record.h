/* One record of the stream, tokenized, with typed views of its fields. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "base/map.h"
#include "json/text.h"

enum { FORMAT_VERSION = 1 };

/* The fields of the bulky record types. The parser files these as it goes; any other is found by name. */
// clang-format off
#define RECORD_FIELDS(X) \
    X(type) X(rank) X(kind) X(name) X(ts) X(dur) X(step) X(pid) X(tid) X(lane) X(device) X(launch) \
    X(issue) X(op) X(site) X(shapes) X(core) X(size) X(group_name) X(group_ranks) X(group_size) \
    X(collective) X(op_name) X(iteration) X(plane) X(master) X(src_rank) X(dst_rank) X(global_src_rank) \
    X(global_dst_rank) X(transport_type) X(link_type) X(rdma_type) X(value) X(model_id) X(index_id) \
    X(stream_id) X(tag_id) X(timestamp) X(case) X(category) \
    X(role) X(family) X(operation) X(direction) X(author) X(group_id) X(seq) X(peer) X(awaits_tid) \
    X(awaits_until) X(op_ts) X(operands) X(pipes) X(annotation) X(module) X(address) X(allocated) \
    X(reserved) X(class) X(phase) X(host_memory) X(in_graph)
// clang-format on

#define FIELD_ENUM(name) F_##name,
enum field { F_OTHER, RECORD_FIELDS(FIELD_ENUM) FIELD_COUNT };

/* The kinds of span: first those on a device, then those on the host. */
enum kind {
    KIND_COMPUTE,
    KIND_COMM,
    KIND_COPY,
    KIND_CONTROL,
    KIND_OP,
    KIND_RUNTIME,
    KIND_QUEUE,
    KIND_PYTHON,
    KIND_STEP,
    KIND_ANNOTATION,
    KIND_OTHER,
    KIND_COUNT
};
extern const char *const kind_names[KIND_COUNT];

static inline bool kind_on_device(enum kind kind)
{
    return kind <= KIND_CONTROL;
}

struct member {
    struct json_value key, value;
};

/* The caller owns it, and it is refilled for each line. All zero is ready for use. Its texts point into the
 * line. */
struct record {
    struct str line;
    VEC(struct member) members;
    uint64_t present;            /* a bit for each field */
    uint32_t index[FIELD_COUNT]; /* among the members, of each field that is present */
    bool faulty;                 /* a view below was refused; the cause is in failure() */
    struct buf scratch;
};

/* A field chosen at run time. */
struct field_name {
    struct str name;
    enum field field;
};

/* The line must be followed as json/token.h asks. Returns -1, with the cause alone, when it is no JSON
 * object. */
MUST_CHECK int record_parse(struct record *r, struct str line);
void record_free(struct record *r);

extern const struct json_value json_null;
/* It borrows `name`. Its field is F_OTHER for a name that is not in RECORD_FIELDS. */
struct field_name field_named(struct str name);

/* These give a null value for a missing field. */
HOT_INLINE const struct json_value *record_get(const struct record *r, enum field field)
{
    return r->present >> field & 1 ? &r->members.v[r->index[field]].value : &json_null;
}

/* Makes a field missing for the views that follow. The line stays as it is. */
HOT_INLINE void record_forget(struct record *r, enum field field)
{
    r->present &= ~(UINT64_C(1) << field);
}

const struct json_value *record_search(const struct record *r, struct str name);

HOT_INLINE const struct json_value *record_find(const struct record *r, struct field_name name)
{
    return name.field ? record_get(r, name.field) : record_search(r, name.name);
}

HOT_INLINE const struct json_value *record_field(const struct record *r, const char *name)
{
    return record_search(r, str_of(name));
}

HOT_INLINE bool record_is(const struct record *r, const char *type)
{
    return str_is(record_get(r, F_type)->text, type);
}

/* Marks the record as faulty because `name` holds `value` and not `wanted`. Returns -1. */
int record_refuse(struct record *r, struct str name, const struct json_value *value, const char *wanted);

/* A view that cannot be given marks the record as faulty, so that a caller takes several and then checks
 * once. */
static inline MUST_CHECK int record_check(const struct record *r)
{
    return r->faulty ? -1 : 0;
}

/* NONE when null. A fraction, as jq leaves after scaling a time, is rounded. */
int64_t record_int(struct record *r, enum field field);
int64_t record_int_named(struct record *r, const char *name);
/* NAN when null. */
double record_real(struct record *r, const char *name);
/* 0 when null. Takes the string form of large ids too. */
uint64_t record_id(struct record *r, enum field field);
/* 0 when null. */
int64_t record_rank(struct record *r);
/* `ts` and `dur`: the first must be there, and the second is 0 or more. */
void record_times(struct record *r, int64_t *ts, int64_t *dur);
/* KIND_OTHER when null, and with a warning when unknown. */
enum kind record_kind(const struct record *r);
/* Whether it is `true`, or a number other than 0. */
bool record_true(const struct json_value *value);

/* The value as json_plain gives it. It holds until the next call. */
HOT_INLINE struct str record_text(struct record *r, const struct json_value *value)
{
    if (value->type == JSON_NULL)
        return STR("");
    if (value->type < JSON_ARRAY && !value->flags)
        return value->text;
    return json_plain(value, &r->scratch);
}

/* The same, as a number among `names`. */
uint32_t record_name(struct record *r, const struct json_value *value, struct intern *names);

#endif
