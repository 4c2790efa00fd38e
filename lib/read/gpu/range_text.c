#include "read/gpu/range_text.h"

#define SIZES ", sizes = "

/* What PyTorch has appended to the name; empty if it is another's range. */
static struct str find_additions(struct str text)
{
    const char *end = text.p + text.n;

    for (const char *comma = text.p; (comma = memchr(comma, ',', (size_t)(end - comma))); comma++) {
        struct str rest = str_between(comma, end);
        if (str_starts(rest, ", seq = ") || str_starts(rest, ", op_id = ") || str_starts(rest, SIZES "["))
            return rest;
    }
    return str_between(end, end);
}

/* Such as "aten::mm". Annotations such as "FSDP::all_gather" start with a capital. */
static bool has_operator_namespace(struct str name)
{
    size_t length = 0;
    while (length < name.n && name.p[length] &&
           strchr("abcdefghijklmnopqrstuvwxyz0123456789_.", name.p[length]))
        length++;

    /* Extensions are often registered as _C. */
    return length && (str_starts(str_after(name, length), "::") || str_starts(name, "_C::"));
}

/* PyTorch writes record_function's annotations in the same way as operators, but gives them no `seq`. */
static enum kind kind_of(struct str name, struct str additions)
{
    if (step_number(name) != NONE)
        return KIND_STEP;
    if (str_starts(name, "aten::") || str_starts(additions, ", seq = "))
        return KIND_OP;
    if (!additions.n)
        return KIND_ANNOTATION;

    bool is_operator = has_operator_namespace(name) || str_starts(name, "triton_") ||
                       str_is(name, "record_param_comms") || str_is(name, "detach") ||
                       str_is(name, "detach_");
    return is_operator ? KIND_OP : KIND_ANNOTATION;
}

/* The lists after "sizes =" as compact JSON, or 0. */
static uint32_t shapes_of(struct timeline *t, struct str additions)
{
    enum { PADDING = 64 }; /* the tokenizer reads past the end */
    const char *sizes = str_find(additions, SIZES "[");
    if (!sizes)
        return 0;

    struct str list = str_between(sizes + strlen(SIZES), additions.p + additions.n);
    t->scratch.n = 0;
    char *copy = memset(buf_reserve(&t->scratch, list.n + PADDING), 0, list.n + PADDING);
    size_t length = 0;
    for (size_t i = 0; i < list.n && list.p[i] && strchr("[],- 0123456789", list.p[i]); i++)
        if (list.p[i] != ' ')
            copy[length++] = list.p[i];

    struct json json = {.end = copy + length};
    struct json_value value;
    return json_value(&json, copy, &value, 0) ? name_add(&t->names, value.text) : 0;
}

struct range_meaning range_meaning(struct timeline *t, struct str text)
{
    struct str additions = find_additions(text);
    struct str name = {text.p, text.n - additions.n};
    struct range_meaning meaning = {.kind = kind_of(name, additions), .name = timeline_name(t, name)};

    if (meaning.kind == KIND_OP)
        meaning.shapes = shapes_of(t, additions);
    return meaning;
}
