/* The wanted fields of one Chrome event, as the tokenizer left them, and their conversions. */
#ifndef READ_CHROME_FIELDS_H
#define READ_CHROME_FIELDS_H

#include "read/chrome/chrome.h"
#include "json/plain_number.h"

// clang-format off
#define EVENT_FIELDS(X) \
    X(ph, "ph") X(ts, "ts") X(name, "name") X(pid, "pid") X(tid, "tid") X(dur, "dur") X(cat, "cat") \
    X(id, "id") X(id2, "id2") X(scope, "scope")
/* Arguments that do not by themselves make a detail. */
#define PLAIN_ARGS(X) \
    X(value, "value") X(label, "name") X(labels, "labels") X(rank, "rank") X(correlation, "correlation") \
    X(connection, "connection_id") X(queue_id, "correlation_id") X(mode, "Mode") \
    X(inputs, "Concrete Inputs") X(input_types, "Input type") X(block_size, "Bytes") X(address, "Addr") \
    X(allocated, "Total Allocated") X(reserved, "Total Reserved") X(memory_device, "Device Id") \
    X(memory_device_type, "Device Type") X(external, "External id")
#define COMMON_ARGS(X) \
    X(dims, "Input Dims") X(device, "device") X(stack, "Call stack") X(bytes, "bytes") X(step, "step")
#define ASCEND_ARGS(X) \
    X(task_type, "Task Type") X(src, "src rank") X(dst, "dst rank") X(transport, "transport type") \
    X(link, "link type") X(size, "size(Byte)")
#define KINETO_ARGS(X) \
    X(collective, "Collective name") X(in_count, "In msg nelems") X(out_count, "Out msg nelems") \
    X(dtype, "dtype") X(group_size, "Group size") X(group, "Process Group Name") \
    X(ranks, "Process Group Ranks") X(seq, "Seq") X(sender, "Src Rank") X(receiver, "Dst Rank") \
    X(awaited_stream, "wait_on_stream") X(awaited_call, "wait_on_cuda_event_record_corr_id")
#define ARG_FIELDS(X) PLAIN_ARGS(X) COMMON_ARGS(X) ASCEND_ARGS(X) KINETO_ARGS(X)
// clang-format on

#define AS_ENUM(id, text) S_##id,
/* The first FIRST_ARGS arguments are also kept by their position, from S_FIRST_ARG on: a counter seldom has
 * more. */
enum { FIRST_ARGS = 2 };
enum slot {
    EVENT_FIELDS(AS_ENUM) S_args,
    ARG_FIELDS(AS_ENUM) S_IGNORED,
    S_FIRST_ARG,
    SLOT_COUNT = S_FIRST_ARG + FIRST_ARGS
};
_Static_assert(SLOT_COUNT <= 64, "`present` has a bit for each slot");

#define BIT(slot) (UINT64_C(1) << (slot))
#define AS_BIT(id, text) | BIT(S_##id)
#define ASCEND_BITS (0 ASCEND_ARGS(AS_BIT))
#define KINETO_BITS (0 KINETO_ARGS(AS_BIT))
#define DETAIL_BITS (ASCEND_BITS | KINETO_BITS COMMON_ARGS(AS_BIT))

struct fields {
    uint64_t present;
    size_t arg_count;
    struct json_value first_keys[FIRST_ARGS];
    struct json_value slots[SLOT_COUNT];
    uint8_t whole_digits[SLOT_COUNT]; /* of a value that is known to be a plain number, else 0 */
};

/* The slot of a key of the event, and of a key of its arguments. */
unsigned event_slot(const struct json_value *key);
unsigned arg_slot(const struct json_value *key);

HOT_INLINE bool field_present(const struct fields *f, enum slot slot)
{
    return f->present & BIT(slot);
}

/* A null value for a missing field. */
HOT_INLINE const struct json_value *field_at(const struct fields *f, enum slot slot)
{
    return field_present(f, slot) ? &f->slots[slot] : &json_null;
}

/* NONE when it is missing or no number. */
HOT_INLINE int64_t field_int(const struct fields *f, enum slot slot)
{
    if (!field_present(f, slot))
        return NONE;

    struct str text = f->slots[slot].text;
    return text.n == 1 && is_digit(text.p[0]) ? text.p[0] - '0' : parse_scaled(text, 0);
}

/* Microseconds, in ns. NONE when it is missing or no number. */
HOT_INLINE int64_t field_time(const struct fields *f, enum slot slot)
{
    return field_present(f, slot) ? plain_thousandths(f->slots[slot].text, f->whole_digits[slot]) : NONE;
}

/* Text as the timeline keeps it: the inside of a valid string. It may stand in `scratch`. */
HOT_INLINE struct str clean_text(struct buf *scratch, const struct json_value *value)
{
    if (value->type >= JSON_ARRAY || value->type == JSON_NULL)
        return STR("");
    if (value->flags <= JSON_ESCAPES)
        return value->text;

    scratch->n = 0;
    json_repair(scratch, value);
    return buf_str(scratch);
}

/* The field's text among the timeline's names. */
HOT_INLINE uint32_t field_name(struct chrome_part *part, const struct fields *f, enum slot slot)
{
    if (!field_present(f, slot))
        return 0;
    return name_add(&part->timeline.names, clean_text(&part->scratch, &f->slots[slot]));
}

/* An id as a `link`, or 0. Ids are opaque: small numbers keep their order, which keeps the index nearly
 * sorted, and the rest is hashed. */
HOT_INLINE uint64_t field_id(const struct fields *f, enum slot slot)
{
    if (!field_present(f, slot))
        return 0;

    const struct json_value *value = &f->slots[slot];
    size_t digits = f->whole_digits[slot];
    if (digits && digits == value->text.n && digits <= MAX_PLAIN_DIGITS)
        return plain_whole(value->text.p, digits) + 1;

    uint64_t id;
    if (value->type == JSON_NULL || str_is(value->text, "-1"))
        return 0;
    return parse_unsigned(value->text, &id) ? id + 1 : hash_bytes(value->text) | BIT(63);
}

#endif
