#include "read/meaning.h"

#include <ctype.h>

#include "read/ascend/names.h"
#include "read/classes.h"
#include "read/kineto/frame.h"
#include "read/kineto/names.h"
#include "read/name_memo.h"
#include "timeline/window.h"

static const struct name_rule host_memory_rules[] = {
    {FOR_COPY, NAME_HOLDS, "Pageable", HOST_MEMORY_PAGEABLE},
    {FOR_COPY, NAME_HOLDS, "Pinned", HOST_MEMORY_PINNED},
    {0},
};

static const struct name_rule graph_launch_rules[] = {
    {FOR_RUNTIME, NAME_HOLDS, "GraphLaunch", true},
    {FOR_RUNTIME, NAME_HOLDS, "aclmdlRIExecute", true},
    {0},
};

static const struct name_rule phase_rules[] = {
    {FOR_CALLS, NAME_STARTS, "autograd::engine::evaluate_function", PHASE_BACKWARD},
    /* Before PyTorch 1.10, the engine's nodes stand alone. */
    {FOR_OP, NAME_STARTS, "torch::autograd::", PHASE_BACKWARD},
    {FOR_OP, NAME_ENDS, "Backward", PHASE_BACKWARD},
    {FOR_OP, NAME_ENDS, "Backward0", PHASE_BACKWARD},
    {FOR_OP, NAME_ENDS, "Backward1", PHASE_BACKWARD},

    {FOR_CALLS, NAME_STARTS, "Optimizer.step", PHASE_OPTIMIZER},
    {FOR_CALLS, NAME_STARTS, "Optimizer.zero_grad", PHASE_OPTIMIZER},
    /* The unscaling and clipping of gradients stand outside that annotation. */
    {FOR_OP, NAME_STARTS, "aten::_amp_", PHASE_OPTIMIZER},
    {FOR_PYTHON, NAME_HOLDS, "nn/utils/clip_grad.py(", PHASE_OPTIMIZER},
    {0},
};

static uint8_t role_named(struct str name, enum kind kind)
{
    uint8_t role = name_rule_apply(ascend_roles, kind, name);
    if (!role)
        role = name_rule_apply(kineto_roles, kind, name);

    if (role == ROLE_SYNC && str_find(name, "Memcpy") && str_find(name, "Async"))
        return ROLE_TRANSFER;
    return role ? role : (uint8_t)plain_role(kind);
}

static uint8_t author_of(struct str frame)
{
    if (!frame_has_line(frame))
        return AUTHOR_BUILT_IN;
    return frame_is_users(frame) ? AUTHOR_USER : AUTHOR_LIBRARY;
}

/* What the rules say of a name, small enough for a memo. */
union ruling {
    struct {
        uint8_t role, direction, host_memory, phase, author, launches_graph;
    };
    uint64_t bits;
};

static uint64_t apply_rules(struct str name, unsigned kind)
{
    union ruling ruling = {.bits = 0};
    ruling.role = role_named(name, kind);
    ruling.direction = name_rule_apply(kineto_directions, kind, name);
    ruling.host_memory = name_rule_apply(host_memory_rules, kind, name);
    ruling.phase = name_rule_apply(phase_rules, kind, name);
    ruling.launches_graph = name_rule_apply(graph_launch_rules, kind, name);
    if (kind == KIND_PYTHON)
        ruling.author = author_of(name);
    return ruling.bits;
}

static struct name_meaning meaning_of(struct intern *names, uint32_t name, enum kind kind)
{
    static struct name_memo memo = {.work_out_for = apply_rules};
    struct str text = name_text(names, name);
    union ruling ruling = {.bits = name_memo_ask_for(&memo, text, kind)};
    struct name_meaning meaning = {.kind = (uint8_t)kind,
                                   .role = ruling.role,
                                   .direction = ruling.direction,
                                   .author = ruling.author,
                                   .host_memory = ruling.host_memory,
                                   .phase = ruling.phase,
                                   .launches_graph = ruling.launches_graph};

    if (kind == KIND_OP)
        meaning.work_class = (uint8_t)class_named(text);

    struct operator_name parts;
    if (kind == KIND_COMM && operator_name_parse(text, &parts))
        meaning.family = name_add(names, parts.family);
    return meaning;
}

enum operation operation_named(struct str name)
{
    /* A kernel's parameters, such as `sendbuff`, say nothing of what it does. */
    enum { LONGEST_NAME = 256 };
    static const char anonymous[] = "(anonymous namespace)";
    char letters[LONGEST_NAME];
    size_t n = 0;

    for (size_t i = 0; i < name.n && n < sizeof letters; i++) {
        if (name.p[i] == '(' && !str_starts(str_after(name, i), anonymous))
            break;
        if (name.p[i] != '_' && name.p[i] != '-')
            letters[n++] = (char)tolower((unsigned char)name.p[i]);
    }
    return name_rule_apply(kineto_operations, KIND_COMM, (struct str){letters, n});
}

static uint8_t operation_of(struct span_rules *rules, const struct intern *names, uint32_t name)
{
    while (rules->operations.n <= name)
        vec_push(&rules->operations, OPERATION_COUNT);

    if (rules->operations.v[name] == OPERATION_COUNT)
        rules->operations.v[name] = (uint8_t)operation_named(name_text(names, name));
    return rules->operations.v[name];
}

/* Groups of one name differ in their ranks, as when each pipeline stage has a group "1". */
static uint32_t group_id_of(struct span_rules *rules, struct intern *names, uint32_t group, uint32_t ranks)
{
    if (!ranks)
        return group;

    rules->scratch.n = 0;
    buf_add(&rules->scratch, name_text(names, group));
    buf_add(&rules->scratch, name_text(names, ranks));
    return name_add(names, buf_str(&rules->scratch));
}

static void complete_communication(struct span_rules *rules, struct intern *names, struct span *span)
{
    struct operator_name parts;
    bool counted = operator_name_parse(name_text(names, span->name), &parts);
    if (counted && span->seq == NONE && !is_point_to_point_operation(span->operation))
        span->seq = operator_seq(&parts, 0);

    if (span->group_id)
        return;
    if (!counted)
        span->group_id = group_id_of(rules, names, span->group_name, span->group_ranks);
    else if (span->group_name && !group_is_numbered(name_text(names, span->group_name)))
        span->group_id = span->group_name;
    else
        span->group_id = name_add(names, parts.group);
}

void span_complete(struct span_rules *rules, struct intern *names, struct span *span)
{
    if (span->kind == KIND_COMM && !span->operation)
        span->operation = operation_of(rules, names, span->collective);
    if (span->kind == KIND_COMM && !span->operation)
        span->operation = operation_of(rules, names, span->name);
    if (span->kind == KIND_COMPUTE && !span->work_class)
        span->work_class = (uint8_t)class_of(rules, names, span);
    if (span->kind == KIND_COPY && !span->host_memory)
        span->host_memory = name_rule_apply(host_memory_rules, KIND_COPY, name_text(names, span->name));
    if (span->role)
        return;

    while (rules->meanings.n <= span->name)
        vec_push(&rules->meanings, (struct name_meaning){0});
    struct name_meaning *meaning = &rules->meanings.v[span->name];
    if (!meaning->role || meaning->kind != span->kind)
        *meaning = meaning_of(names, span->name, span->kind);

    span->role = meaning->role;
    if (!span->family)
        span->family = meaning->family;
    if (!span->author)
        span->author = meaning->author;
    if (!span->direction && span->kind == KIND_COPY)
        span->direction = name_rule_apply(ascend_directions, KIND_COPY, name_text(names, span->op));
    if (!span->direction)
        span->direction = meaning->direction;
    if (span->kind == KIND_COMM)
        complete_communication(rules, names, span);
}

static void explain_communication(struct timeline *t, struct span_rules *rules, struct event *event)
{
    struct detail detail = *detail_of(t, event);
    if (!detail.operation)
        detail.operation = operation_of(rules, &t->names, detail.collective);
    if (!detail.operation)
        detail.operation = operation_of(rules, &t->names, event->name);
    if (!detail.group_id)
        detail.group_id = group_id_of(rules, &t->names, detail.group, detail.ranks);
    /* Sends and receives are counted by each rank for itself. */
    if (is_point_to_point_operation(detail.operation))
        detail.seq = NONE;
    event->detail = timeline_detail(t, &detail);
}

/* The detail that last got a class, and what it became. Most kernels of a file share one. */
struct classified {
    uint32_t before, after;
};

static void explain_kernel(struct timeline *t, struct span_rules *rules, struct event *event,
                           struct classified latest[CLASS_COUNT])
{
    const struct origin *origin = event->flags & EVENT_LINKED ? &t->origins.v[event->link] : &no_origin;
    struct span kernel = {.name = event->name, .op = origin->op, .operands = detail_of(t, event)->operands};
    enum work_class work_class = class_of(rules, &t->names, &kernel);

    struct classified *known = &latest[work_class];
    if (!known->after || known->before != event->detail) {
        struct detail detail = *detail_of(t, event);
        detail.work_class = (uint8_t)work_class;
        *known = (struct classified){event->detail, timeline_detail(t, &detail)};
    }
    event->detail = known->after;
}

void timeline_explain_work(struct timeline *t)
{
    struct span_rules rules = {0};
    struct classified latest[CLASS_COUNT] = {0};

    each_work (event, t, READ_WRITE) {
        if (event->kind == KIND_COMM)
            explain_communication(t, &rules, event);
        else if (event->kind == KIND_COMPUTE)
            explain_kernel(t, &rules, event, latest);
    }
    span_rules_free(&rules);
}

void timeline_explain(struct timeline *t)
{
    while (t->meanings.n < t->names.items.n)
        vec_push(&t->meanings, (struct name_meaning){0});

    vec_each (event, &t->events) {
        if (event->form != FORM_SPAN)
            continue;

        struct name_meaning *meaning = &t->meanings.v[event->name];
        if (!meaning->role) {
            *meaning = meaning_of(&t->names, event->name, event->kind);
            t->shows_backward |= meaning->phase == PHASE_BACKWARD && event->kind == KIND_OP;
        }
        if (!event->role && meaning->kind == event->kind)
            event_set_role(event, meaning->role);
        else if (!event->role)
            event_set_role(event, role_named(timeline_text(t, event->name), event->kind));
    }
}

bool counter_is_core_clock(struct str name)
{
    return (str_find_nocase(name, "freq") || str_find_nocase(name, "clock")) &&
           !str_find_nocase(name, "mem") && !str_find_nocase(name, "cpu");
}

static const char *link_of(struct str link_type)
{
    static const struct {
        const char *link_type, *via;
    } links[] = {
        {"ON_CHIP", "LOCAL"}, {"HCCS", "HCCS"}, {"HCCS_SW", "HCCS"}, {"PCIE", "PCIE"}, {"SIO", "SIO"}};

    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (str_is(link_type, links[i].link_type))
            return links[i].via;
    return "SDMA";
}

struct task_meaning {
    enum task_role role;
    const char *via;
    bool local;
};

static struct task_meaning subtask_meaning(const struct intern *names, const struct subtask *task)
{
    struct str name = name_text(names, task->name);
    struct str transport = name_text(names, task->transport_type), link = name_text(names, task->link_type);

    if (str_is(name_text(names, task->rdma_type), "RDMA_SEND_PAYLOAD"))
        return (struct task_meaning){TASK_PAYLOAD, "RDMA", false};
    if (str_is(name, "Notify_Wait"))
        return (struct task_meaning){.role = TASK_WAIT};

    /* The newest chips move data over their unified bus, and name that as the transport too. */
    bool copies = (str_is(name, "Memcpy") || str_is(name, "Reduce_Inline")) &&
                  (str_is(transport, "SDMA") || str_is(transport, "UB"));
    bool writes = str_is(transport, "UB") && task->size > 0 && !str_starts(name, "Notify") &&
                  !str_find(name, "Inline_Write");
    if (copies || writes)
        return (struct task_meaning){TASK_TRANSFER, link_of(link), str_is(link, "ON_CHIP")};
    return (struct task_meaning){.role = TASK_OTHER};
}

void subtask_complete(struct span_rules *rules, struct intern *names, struct subtask *task)
{
    struct task_meaning meaning = subtask_meaning(names, task);
    task->role = (uint8_t)meaning.role;
    task->via = name_add(names, str_of(meaning.via));
    task->local = meaning.local;
    task->operation = operation_of(rules, names, task->op_name);
}

const char *how_to_see_peers(struct str source_format, int64_t level)
{
    bool ascend = str_starts(source_format, "ascend") || str_is(source_format, "kernel-csv");
    if (!ascend || (level != NONE && level >= 1))
        return NULL;
    return "Give a trace recorded at level 1 (profiler_level=Level1), where one rank's profile names the "
           "peer "
           "that it waits for.";
}
