#include "read/ascend/names.h"

const struct name_rule ascend_roles[] = {
    {FOR_COMPUTE | FOR_CALLS, NAME_HOLDS, "GetNext", ROLE_DATA},
    {FOR_CALLS | FOR_PYTHON, NAME_IS, "GC", ROLE_GC},
    {FOR_CONTROL, NAME_IS, "EVENT_WAIT", ROLE_STREAM_WAIT},
    {FOR_CONTROL, NAME_STARTS, "PROFILING_", ROLE_START_UP},
    {FOR_RUNTIME, NAME_ENDS, "aclInit", ROLE_START_UP},
    {0},
};

const struct name_rule ascend_directions[] = {
    {FOR_COPY, NAME_HOLDS, "host_to_device", DIRECTION_TO_DEVICE},
    {FOR_COPY, NAME_HOLDS, "device_to_host", DIRECTION_TO_HOST},
    {0},
};

/* No group runs this many operators in one iteration, and a million iterations still fit a double. */
#define OPERATORS_AN_ITERATION INT64_C(1000000000)
enum { MAX_ITERATIONS = 1000000 };

/* Takes "_DIGITS" off the end of `name`, and returns the digits; nothing if it ends otherwise. */
static struct str take_number(struct str *name)
{
    size_t start = name->n;
    while (start && is_digit(name->p[start - 1]))
        start--;
    if (!start || start == name->n || name->p[start - 1] != '_')
        return STR("");

    struct str digits = str_after(*name, start);
    name->n = start - 1;
    return digits;
}

bool operator_name_parse(struct str name, struct operator_name *parts)
{
    if (!str_starts(name, "hcom_") && !str_starts(name, "Hcom") && !str_starts(name, "Hccl") &&
        !str_find(name, "AicpuKernel_"))
        return false;

    parts->iteration = parse_int(take_number(&name));
    parts->index = parse_int(take_number(&name));
    parts->group = take_number(&name);
    while (str_ends(name, "_"))
        name.n--;
    parts->family = name;

    return parts->group.n && parts->index != NONE && parts->index < OPERATORS_AN_ITERATION &&
           parts->iteration != NONE;
}

int64_t operator_seq(const struct operator_name *parts, int64_t replays)
{
    /* An iteration of 2^32 - 1 means that there are none. */
    bool counted = parts->iteration > 0 && parts->iteration < MAX_ITERATIONS;
    int64_t earlier_iterations = counted ? parts->iteration - 1 : 0;
    return (earlier_iterations + replays) * OPERATORS_AN_ITERATION + parts->index;
}

bool group_is_numbered(struct str group)
{
    enum { SHORTEST_HASH = 6 }; /* digits; a longer number is the hash of the name */
    return group.n < SHORTEST_HASH && parse_int(group) != NONE;
}
