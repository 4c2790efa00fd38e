/* One event of a Chrome trace: the innermost loop of trace-read. It allocates nothing, and only notes where
 * the wanted fields stand; what they mean is settled once the event is known to be whole. */
#include "read/ascend/ascend.h"
#include "read/chrome/chrome.h"
#include "json/guess.h"

// clang-format off
#define EVENT_FIELDS(X) \
    X(ph, "ph") X(ts, "ts") X(name, "name") X(pid, "pid") X(tid, "tid") X(dur, "dur") X(cat, "cat") \
    X(id, "id")
#define ARG_FIELDS(X) \
    X(value, "value") X(correlation, "correlation") X(connection, "connection_id") \
    X(queue_id, "correlation_id") X(label, "name") X(labels, "labels") X(mode, "Mode") \
    X(dims, "Input Dims") X(stack, "Call stack") X(task_type, "Task Type") X(device, "device") \
    X(bytes, "bytes") X(step, "step") X(src, "src rank") X(dst, "dst rank") \
    X(transport, "transport type") X(link, "link type") X(size, "size(Byte)") \
    X(collective, "Collective name") X(in_count, "In msg nelems") X(out_count, "Out msg nelems") \
    X(dtype, "dtype") X(group_size, "Group size") X(group, "Process Group Name") \
    X(ranks, "Process Group Ranks")
// clang-format on

#define AS_ENUM(id, text) S_##id,
enum slot { EVENT_FIELDS(AS_ENUM) S_args, S_first_arg, ARG_FIELDS(AS_ENUM) S_IGNORED };
_Static_assert(S_IGNORED < 64, "`present` has a bit for each slot");

#define BIT(slot) (UINT64_C(1) << (slot))
/* The arguments from S_dims on make up a detail. */
#define DETAIL_BITS (BIT(S_IGNORED) - BIT(S_dims))

struct fields {
    uint64_t present;
    size_t arg_count;
    struct json_value slots[S_IGNORED + 1];
};

#define AS_TEST(id, text) \
    if (str_is(key, text)) \
        return S_##id;

static unsigned event_slot(const struct json_value *name)
{
    struct str key = name->text;
    EVENT_FIELDS(AS_TEST)
    return str_is(key, "args") ? S_args : S_IGNORED;
}

static unsigned arg_slot(const struct json_value *name)
{
    struct str key = name->text;
    ARG_FIELDS(AS_TEST)
    return S_IGNORED;
}

HOT_INLINE const struct json_value *get(const struct fields *f, enum slot slot)
{
    return f->present & BIT(slot) ? &f->slots[slot] : &json_null;
}

HOT_INLINE const char *scan_args(struct fields *f, struct key_guesses *guesses, struct json *j,
                                 const char *start)
{
    struct json_value key;
    struct guided keys = {guesses, 0, arg_slot, 0};
    const char *p = start;
    while (json_guided_key(j, &keys, &p, &key)) {
        unsigned slot = keys.slot;
        f->present |= BIT(slot);
        p = json_value(j, p, &f->slots[slot], 4);
        if (!f->arg_count++ && p) {
            f->slots[S_first_arg] = f->slots[slot];
            f->present |= BIT(S_first_arg);
        }
    }
    if (p)
        f->slots[S_args] = (struct json_value){str_between(start, p), JSON_OBJECT, 0};
    return p;
}

/* Text as the timeline keeps it: the inside of a valid string. */
HOT_INLINE struct str clean_text(struct buf *scratch, const struct json_value *value)
{
    if (value->type >= JSON_ARRAY || value->type == JSON_NULL)
        return STR("");
    if (value->flags <= JSON_ESCAPES)
        return value->text;
    scratch->n = 0;
    json_mend(scratch, value);
    return buf_str(scratch);
}

HOT_INLINE uint32_t name_of(struct chrome_part *part, const struct json_value *value)
{
    return value->type == JSON_NULL ? 0 : name_add(&part->timeline.names, clean_text(&part->scratch, value));
}

static uint32_t lane_of(struct chrome_part *part, const struct fields *f)
{
    struct timeline *t = &part->timeline;
    struct str pid = clean_text(&part->scratch, get(f, S_pid)), tid = clean_text(&part->ids, get(f, S_tid));
    const struct lane *last = t->lanes.n ? &t->lanes.v[part->last_lane] : NULL;
    if (!last || !str_equal(timeline_text(t, last->tid), tid) || !str_equal(timeline_text(t, last->pid), pid))
        part->last_lane = timeline_lane(t, pid, tid);
    return part->last_lane;
}

/* Ids are opaque: small numbers keep their order, which keeps the index nearly sorted, and the rest is
 * hashed. */
static uint64_t id_of(const struct json_value *value)
{
    uint64_t id;
    if (value->type == JSON_NULL || str_is(value->text, "-1"))
        return 0;
    return parse_unsigned(value->text, &id) ? id + 1 : hash_bytes(value->text) | BIT(63);
}

static enum category category_of(const struct fields *f)
{
#define CATEGORY(text, category) \
    if (str_is(cat, text)) \
    return category
    struct str cat = get(f, S_cat)->text;
    if (!cat.n)
        return f->present & BIT(S_transport)                                    ? CAT_ASCEND_SUBTASK
               : f->present & BIT(S_task_type)                                  ? CAT_ASCEND_TASK
               : (f->present & BIT(S_mode)) && (f->present & BIT(S_connection)) ? CAT_ASCEND_CALL
                                                                                : CAT_OTHER;
    CATEGORY("cpu_op", CAT_OP);
    CATEGORY("python_function", CAT_PYTHON);
    CATEGORY("kernel", CAT_KERNEL);
    CATEGORY("cuda_runtime", CAT_RUNTIME);
    CATEGORY("cuda_driver", CAT_RUNTIME);
    CATEGORY("gpu_memcpy", CAT_COPY);
    CATEGORY("gpu_memset", CAT_COPY);
    CATEGORY("cuda_sync", CAT_SYNC);
    CATEGORY("user_annotation", CAT_ANNOTATION);
    CATEGORY("gpu_user_annotation", CAT_DEVICE_ANNOTATION);
    CATEGORY("enqueue", CAT_ENQUEUE);
    CATEGORY("dequeue", CAT_DEQUEUE);
    CATEGORY("HostToDevice", CAT_LAUNCH_FLOW);
    CATEGORY("fwdbwd", CAT_BACKWARD_FLOW);
    CATEGORY("Kernel", CAT_KERNEL);
    CATEGORY("Memcpy", CAT_COPY);
    CATEGORY("Memset", CAT_COPY);
    CATEGORY("Runtime", CAT_RUNTIME);
    CATEGORY("Operator", CAT_OP);
    return CAT_OTHER;
}

static uint32_t compact_of(struct chrome_part *part, const struct json_value *value)
{
    part->scratch.n = 0;
    json_compact(&part->scratch, value);
    return name_add(&part->timeline.names, buf_str(&part->scratch));
}

static uint32_t shapes_of(struct chrome_part *part, const struct json_value *dims)
{
    if (dims->type != JSON_STRING)
        return dims->type == JSON_ARRAY ? compact_of(part, dims) : 0;
    return ascend_shapes(&part->timeline, json_plain(dims, &part->scratch));
}

/* "[0, 1, 2]" inside a string. A list that was cut short with "..." says nothing sure. */
static uint32_t ranks_of(struct chrome_part *part, struct str list)
{
    struct buf *out = &part->scratch;
    struct str rest, item;
    if (!str_starts(list, "[") || !str_ends(list, "]") || list.n < 3)
        return 0;
    out->n = 0;
    for (rest = (struct str){list.p + 1, list.n - 2}; str_split(&rest, ",", &item);) {
        int64_t rank = parse_int(str_trim(item));
        if (rank == NONE)
            return 0;
        buf_char(out, out->n ? ',' : '[');
        buf_int(out, rank);
    }
    buf_char(out, ']');
    return name_add(&part->timeline.names, buf_str(out));
}

static int64_t width_of(struct str dtype)
{
    static const char *const types[] = {"Byte",  "Char",  "Bool", "Half",   "BFloat16",
                                        "Short", "Float", "Int",  "Double", "Long"};
    static const int64_t widths[] = {1, 1, 1, 2, 2, 2, 4, 4, 8, 8};
    int type = str_choose(dtype, types, COUNT_OF(types));
    return type >= 0 ? widths[type] : str_starts(dtype, "Float8");
}

static int64_t int_of(const struct fields *f, enum slot slot)
{
    return f->present & BIT(slot) ? parse_scaled(f->slots[slot].text, 0) : NONE;
}

static void add_collective(struct chrome_part *part, const struct fields *f, struct detail *detail)
{
    int64_t in = int_of(f, S_in_count), out = int_of(f, S_out_count), width = width_of(get(f, S_dtype)->text);
    detail->size = MOST(in, out) >= 0 && width ? MOST(in, out) * width : detail->size;
    detail->collective = name_of(part, get(f, S_collective));
    detail->group_size = int_of(f, S_group_size);
    detail->group = name_of(part, get(f, S_group));
    detail->ranks = ranks_of(part, get(f, S_ranks)->text);
}

static uint32_t detail_from(struct chrome_part *part, const struct fields *f, enum category category)
{
    bool named_category = category == CAT_OTHER && (f->present & BIT(S_cat)),
         args = part->keep_args && f->arg_count;
    if (!(f->present & DETAIL_BITS) && !named_category && !args)
        return 0;
    struct detail detail = no_detail;
    detail.category = named_category ? name_of(part, get(f, S_cat)) : 0;
    detail.args = args ? compact_of(part, get(f, S_args)) : 0;
    detail.shapes = category == CAT_OP ? shapes_of(part, get(f, S_dims)) : 0;
    detail.stack = name_of(part, get(f, S_stack));
    detail.core = name_of(part, get(f, S_task_type));
    detail.device = int_of(f, S_device);
    detail.step = category == CAT_OTHER ? int_of(f, S_step) : NONE;
    detail.size = int_of(f, f->present & BIT(S_size) ? S_size : S_bytes);
    detail.src_rank = ascend_rank(int_of(f, S_src));
    detail.dst_rank = ascend_rank(int_of(f, S_dst));
    detail.transport = name_of(part, get(f, S_transport));
    detail.link_type = name_of(part, get(f, S_link));
    if (category == CAT_KERNEL && f->present >= BIT(S_collective))
        add_collective(part, f, &detail);
    return timeline_detail(&part->timeline, &detail);
}

static enum event_result add_span(struct chrome_part *part, const struct fields *f, struct event event,
                                  char phase)
{
    event.form = phase == 'B' ? FORM_BEGIN : phase == 'E' ? FORM_END : FORM_SPAN;
    event.dur = phase == 'X' && (f->present & BIT(S_dur)) ? parse_scaled(f->slots[S_dur].text, 3) : 0;
    if (event.dur == NONE)
        return EVENT_UNUSABLE;
    event.link = id_of(get(f, f->present & BIT(S_correlation)  ? S_correlation
                              : f->present & BIT(S_connection) ? S_connection
                                                               : S_queue_id));
    event.category = (uint8_t)category_of(f);
    event.detail = detail_from(part, f, event.category);
    vec_push(&part->timeline.events, event);
    return EVENT_READ;
}

static void add_sample(struct chrome_part *part, struct event event, const struct json_value *value)
{
    char digits[NUMBER_SIZE];
    double number;
    if (value->type == JSON_NUMBER)
        timeline_set_value(&part->timeline, &event, value->text);
    else if (value->type == JSON_STRING && parse_double(value->text, &number))
        timeline_set_value(&part->timeline, &event, str_between(digits, format_double(digits, number)));
    else
        return;
    vec_push(&part->timeline.events, event);
}

/* One argument, or one called "value", is the counter itself. Several are a counter each, named
 * "NAME/ARGUMENT". */
static void add_counter(struct chrome_part *part, const struct fields *f, struct event event)
{
    struct json_value key, value;
    struct str name = timeline_text(&part->timeline, event.name);
    event.detail = detail_from(part, f, CAT_OP);
    if (f->arg_count == 1 || (f->present & BIT(S_value))) {
        add_sample(part, event, get(f, f->arg_count == 1 ? S_first_arg : S_value));
        return;
    }
    for (struct json_walk walk = json_walk(get(f, S_args)); walk.object && json_step(&walk, &key, &value);) {
        part->scratch.n = 0;
        buf_add(&part->scratch, name);
        buf_char(&part->scratch, '/');
        json_mend(&part->scratch, &key);
        event.name = name_add(&part->timeline.names, buf_str(&part->scratch));
        add_sample(part, event, &value);
    }
}

static void add_flow(struct chrome_part *part, const struct fields *f, bool finish)
{
    enum category category = category_of(f);
    if (category != CAT_LAUNCH_FLOW && category != CAT_BACKWARD_FLOW)
        return;
    struct flow flow = {parse_scaled(get(f, S_ts)->text, 3), id_of(get(f, S_id)), lane_of(part, f),
                        category == CAT_BACKWARD_FLOW, finish};
    if (flow.ts != NONE)
        vec_push(&part->timeline.flows, flow);
}

static void add_metadata(struct chrome_part *part, const struct fields *f)
{
    struct timeline *t = &part->timeline;
    struct str what = get(f, S_name)->text;
    uint32_t text = name_of(part, get(f, str_is(what, "process_labels") ? S_labels : S_label));
    if (str_is(what, "thread_name")) {
        uint32_t lane = lane_of(part, f);
        t->lanes.v[lane].name = text ? text : t->lanes.v[lane].name;
    } else if (text && (str_is(what, "process_name") || str_is(what, "process_labels"))) {
        struct process *process = map_at(&t->processes, clean_text(&part->scratch, get(f, S_pid)));
        *(str_is(what, "process_name") ? &process->name : &process->labels) = text;
    }
}

static enum event_result add_event(struct chrome_part *part, const struct fields *f, char phase)
{
    switch (phase) {
    case 'M':
        add_metadata(part, f);
        return EVENT_READ;
    case 's':
    case 'f':
        add_flow(part, f, phase == 'f');
        return EVENT_READ;
    case 'X':
    case 'B':
    case 'E':
    case 'i':
    case 'I':
    case 'C':
        break;
    default:
        return EVENT_READ;
    }
    struct event event = {.ts = parse_scaled(get(f, S_ts)->text, 3), .kind = KIND_OTHER};
    if (event.ts == NONE)
        return EVENT_UNUSABLE;
    event.name = name_of(part, get(f, S_name));
    event.lane = lane_of(part, f);
    if (phase != 'C')
        return add_span(part, f, event, phase);
    add_counter(part, f, event);
    return EVENT_READ;
}

const char *chrome_event(struct chrome_part *part, struct json *j, const char *p, enum event_result *result)
{
    static _Thread_local struct key_guesses guesses[2]; /* of events, and of their arguments */
    struct fields f;
    struct json_value key;
    f.present = f.arg_count = 0;
    struct guided keys = {&guesses[0], 0, event_slot, 0};
    while (json_guided_key(j, &keys, &p, &key)) {
        unsigned slot = keys.slot;
        f.present |= BIT(slot);
        p = slot == S_args && *p == '{' ? scan_args(&f, &guesses[1], j, p)
                                        : json_value(j, p, &f.slots[slot], 3);
    }
    if (!p)
        return NULL;
    f.present &= ~BIT(S_IGNORED);
    const struct json_value *phase = get(&f, S_ph);
    if (phase->type != JSON_STRING || !phase->text.n)
        *result = f.present ? EVENT_NO_PHASE : EVENT_UNUSABLE;
    else
        *result = part ? add_event(part, &f, phase->text.p[0]) : EVENT_READ;
    return p;
}
