#include "record/span.h"

const char *const role_names[ROLE_COUNT] = {"",         "work",       "transfer",    "wait",
                                            "backward", "sync",       "stream_wait", "data",
                                            "gc",       "allocation", "compile",     "start_up"};
const char *const operation_names[OPERATION_COUNT] = {
    "",       "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "barrier",     "broadcast",
    "reduce", "gather",     "scatter",    "send",           "receive",    "send_receive"};
const char *const direction_names[DIRECTION_COUNT] = {"", "to_device", "to_host", "other"};
const char *const author_names[AUTHOR_COUNT] = {"", "user", "library", "built_in"};
const char *const frame_work_names[FRAME_WORK_COUNT] = {"",           "operators", "files", "compression",
                                                        "subprocess", "network",   "sleep", "logging",
                                                        "evaluation", "hook"};
const char *const class_names[CLASS_COUNT] = {
    "",          "gemm",     "attention", "convolution", "normalization", "elementwise",
    "reduction", "indexing", "layout",    "other"};
const char *const phase_names[PHASE_COUNT] = {"",        "forward", "backward", "optimizer",
                                              "prefill", "decode",  "mixed"};
const char *const host_memory_names[HOST_MEMORY_COUNT] = {"", "pinned", "pageable"};

/* Most fields are missing from most records, so these ask first. */

HOT_INLINE bool has(const struct record *r, enum field field)
{
    return r->present >> field & 1;
}

HOT_INLINE int64_t int_of(struct record *r, enum field field)
{
    return has(r, field) ? record_int(r, field) : NONE;
}

HOT_INLINE uint32_t text_of(struct record *r, enum field field, struct intern *names)
{
    return has(r, field) ? record_name(r, record_get(r, field), names) : 0;
}

HOT_INLINE uint8_t word_of(const struct record *r, enum field field, const char *const *words, uint8_t count)
{
    struct str text = record_get(r, field)->text;
    for (uint8_t word = 1; text.n && word < count; word++)
        if (text.p[0] == words[word][0] && str_is(text, words[word]))
            return word;
    return 0;
}

/* Ascend's profiler writes "no rank" as -1 or 2^32 - 1, and records made by hand from its tables keep that.
 */
static int64_t rank_of(struct record *r, enum field field)
{
    int64_t rank = int_of(r, field);
    return rank < 0 || rank >= UINT32_MAX ? NONE : rank;
}

/* 0 when it is missing or out of range. */
static uint32_t count_of(struct record *r, const char *field)
{
    int64_t count = record_int_named(r, field);
    return count > 0 && count <= UINT32_MAX ? (uint32_t)count : 0;
}

int span_of(struct record *r, struct intern *names, struct span *span)
{
    *span = (struct span){.kind = (uint8_t)record_kind(r)};
    record_times(r, &span->ts, &span->dur);
    span->step = int_of(r, F_step);
    span->name = text_of(r, F_name, names);
    span->family = text_of(r, F_family, names);
    span->category = text_of(r, F_category, names);
    span->role = word_of(r, F_role, role_names, ROLE_COUNT);
    span->direction = word_of(r, F_direction, direction_names, DIRECTION_COUNT);
    span->author = word_of(r, F_author, author_names, AUTHOR_COUNT);
    span->work_class = word_of(r, F_class, class_names, CLASS_COUNT);
    span->phase = word_of(r, F_phase, phase_names, PHASE_COUNT);
    span->host_memory = word_of(r, F_host_memory, host_memory_names, HOST_MEMORY_COUNT);
    span->in_graph = has(r, F_in_graph) && record_true(record_get(r, F_in_graph));
    if (span->kind == KIND_STEP) {
        span->requests = count_of(r, "requests");
        span->tokens = count_of(r, "tokens");
    }

    span->pid = text_of(r, F_pid, names);
    span->tid = text_of(r, F_tid, names);
    span->lane = text_of(r, F_lane, names);
    span->device = int_of(r, F_device);
    span->awaits_tid = text_of(r, F_awaits_tid, names);
    span->awaits_until = int_of(r, F_awaits_until);

    span->launch = int_of(r, F_launch);
    span->issue = int_of(r, F_issue);
    if (span->issue == NONE)
        span->issue = span->launch;
    span->op = text_of(r, F_op, names);
    span->site = text_of(r, F_site, names);
    span->shapes = text_of(r, F_shapes, names);
    span->core = text_of(r, F_core, names);
    span->size = int_of(r, F_size);

    span->op_ts = int_of(r, F_op_ts);
    span->operands = text_of(r, F_operands, names);
    span->pipes = text_of(r, F_pipes, names);
    span->annotation = text_of(r, F_annotation, names);
    span->module = text_of(r, F_module, names);

    span->collective = text_of(r, F_collective, names);
    span->operation = word_of(r, F_operation, operation_names, OPERATION_COUNT);
    span->group_name = text_of(r, F_group_name, names);
    if (record_get(r, F_group_ranks)->type == JSON_ARRAY)
        span->group_ranks = text_of(r, F_group_ranks, names);
    span->group_id = text_of(r, F_group_id, names);
    span->group_size = int_of(r, F_group_size);
    span->seq = int_of(r, F_seq);
    span->peer = rank_of(r, F_peer);

    return record_check(r);
}

int subtask_of(struct record *r, struct intern *names, struct subtask *task)
{
    *task = (struct subtask){.master = -1};
    record_times(r, &task->ts, &task->dur);
    task->name = text_of(r, F_name, names);
    task->device = int_of(r, F_device);
    task->plane = int_of(r, F_plane);
    if (record_get(r, F_master)->type != JSON_NULL)
        task->master = (int8_t)record_true(record_get(r, F_master));

    task->op_name = text_of(r, F_op_name, names);
    task->group_name = text_of(r, F_group_name, names);
    task->iteration = int_of(r, F_iteration);
    task->step = int_of(r, F_step);

    task->size = int_of(r, F_size);
    task->src_rank = rank_of(r, F_src_rank);
    task->dst_rank = rank_of(r, F_dst_rank);
    task->global_src_rank = rank_of(r, F_global_src_rank);
    task->global_dst_rank = rank_of(r, F_global_dst_rank);
    task->transport_type = text_of(r, F_transport_type, names);
    task->link_type = text_of(r, F_link_type, names);
    task->rdma_type = text_of(r, F_rdma_type, names);

    return record_check(r);
}

int allocation_of(struct record *r, struct intern *names, struct allocation *allocation)
{
    int64_t dur;
    record_times(r, &allocation->ts, &dur);
    allocation->step = int_of(r, F_step);
    allocation->device = int_of(r, F_device);

    allocation->size = int_of(r, F_size);
    allocation->address = record_id(r, F_address);
    allocation->allocated = int_of(r, F_allocated);
    allocation->reserved = int_of(r, F_reserved);

    allocation->op = text_of(r, F_op, names);
    allocation->site = text_of(r, F_site, names);

    return record_check(r);
}

void span_rules_free(struct span_rules *rules)
{
    vec_free(&rules->meanings);
    vec_free(&rules->operations);
    vec_free(&rules->classes);
    buf_free(&rules->scratch);
}
