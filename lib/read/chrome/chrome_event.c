/* One event of a Chrome trace: the innermost loop of trace-read. It allocates nothing, and only notes where
 * the wanted fields stand; what they mean is settled once the event is known to be whole. */
#include "read/ascend/ascend.h"
#include "read/ascend/ascend_trace.h"
#include "read/chrome/fields.h"
#include "read/kineto/kineto.h"
#include "read/meaning.h"
#include "json/guess.h"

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

HOT_INLINE const char *scan_args(struct fields *f, struct key_guesses *guesses, struct json *j,
                                 const char *start, unsigned depth)
{
    struct json_value key;
    struct guided keys = {guesses, 0, arg_slot, 0};
    const char *p = start;

    while (json_guided_key(j, &keys, &p, &key)) {
        unsigned slot = keys.slot;
        f->present |= BIT(slot);
        p = json_value(j, p, &f->slots[slot], depth);
        if (f->arg_count < FIRST_ARGS && p)
            f->first_args[f->arg_count] = (struct member){key, f->slots[slot]};
        f->arg_count++;
    }
    if (p)
        f->slots[S_args] = (struct json_value){str_between(start, p), JSON_OBJECT, 0};
    return p;
}

HOT_INLINE uint32_t lane_of(struct chrome_part *part, const struct fields *f)
{
    struct timeline *t = &part->timeline;
    struct str pid = clean_text(&part->scratch, field_at(f, S_pid)),
               tid = clean_text(&part->ids, field_at(f, S_tid));
    const struct lane *last = t->lanes.n ? &t->lanes.v[part->last_lane] : NULL;

    if (!last || !str_equal(timeline_text(t, last->tid), tid) || !str_equal(timeline_text(t, last->pid), pid))
        part->last_lane = timeline_lane(t, pid, tid);
    return part->last_lane;
}

static enum category category_of(const struct fields *f)
{
    struct str cat = field_at(f, S_cat)->text;
    enum category category = cat.n ? kineto_category(cat) : CAT_OTHER;
    return category != CAT_OTHER ? category : ascend_category(f);
}

static uint32_t compact_of(struct chrome_part *part, const struct json_value *value)
{
    part->scratch.n = 0;
    json_compact(&part->scratch, value);
    return name_add(&part->timeline.names, buf_str(&part->scratch));
}

static uint32_t shapes_of(struct chrome_part *part, const struct json_value *dims)
{
    if (dims->type == JSON_STRING)
        return ascend_shapes(&part->timeline, json_plain(dims, &part->scratch));
    return dims->type == JSON_ARRAY ? compact_of(part, dims) : 0;
}

static struct detail whole_detail(struct chrome_part *part, const struct fields *f, enum category category)
{
    struct detail detail = no_detail;
    bool host_communication = kineto_is_host_communication(field_at(f, S_name)->text);
    detail.stack = field_name(part, f, S_stack);
    detail.device = field_int(f, S_device);
    detail.size = field_int(f, S_bytes);

    if (part->keep_args && f->arg_count)
        detail.args = compact_of(part, field_at(f, S_args));
    if (category == CAT_OP || host_communication)
        detail.shapes = shapes_of(part, field_at(f, S_dims));
    if (category == CAT_OTHER || category == CAT_ASYNC) {
        detail.category = field_name(part, f, S_cat);
        detail.step = field_int(f, S_step);
    }

    if (f->present & ASCEND_BITS)
        ascend_take_args(part, f, &detail);
    if ((f->present & KINETO_BITS) || host_communication)
        kineto_take_args(part, f, category, &detail);
    return detail;
}

/* Of an operator that has only its inputs to say. */
static uint32_t inputs_detail(struct chrome_part *part, const struct fields *f, uint32_t name)
{
    const struct json_value *dims = field_at(f, S_dims);
    part->scratch.n = 0;
    buf_char(&part->scratch, (char)dims->type);
    buf_add(&part->scratch, dims->text);
    buf_add(&part->scratch, field_at(f, S_input_types)->text);
    if (kineto_needs_values(part, name))
        buf_add(&part->scratch, field_at(f, S_inputs)->text);

    uint32_t *known = map_at(&part->input_details, buf_str(&part->scratch));
    if (!*known) {
        struct detail detail = no_detail;
        detail.shapes = shapes_of(part, dims);
        detail.operands = kineto_operands(part, f, name);
        *known = timeline_detail(&part->timeline, &detail);
    }
    return *known;
}

static uint32_t device_detail(struct chrome_part *part, int64_t device)
{
    if (!part->device_detail || part->last_device != device) {
        struct detail detail = no_detail;
        detail.device = part->last_device = device;
        part->device_detail = timeline_detail(&part->timeline, &detail);
    }
    return part->device_detail;
}

static uint32_t detail_from(struct chrome_part *part, const struct fields *f, const struct event *event)
{
    enum category category = event->category;
    uint64_t wanted = f->present & DETAIL_BITS;
    bool shows_category = (category == CAT_OTHER || category == CAT_ASYNC) && field_present(f, S_cat);

    if (!shows_category && !(part->keep_args && f->arg_count)) {
        if (!wanted)
            return 0;
        if (wanted == BIT(S_device))
            return device_detail(part, field_int(f, S_device));
        if (wanted == BIT(S_dims) && category == CAT_OP &&
            !kineto_is_host_communication(field_at(f, S_name)->text))
            return inputs_detail(part, f, event->name);
    }

    struct detail detail = whole_detail(part, f, category);
    if (category == CAT_OP)
        detail.operands = kineto_operands(part, f, event->name);
    return timeline_detail(&part->timeline, &detail);
}

static uint64_t link_of(const struct fields *f)
{
    if (field_present(f, S_correlation))
        return field_id(f, S_correlation);
    return field_id(f, field_present(f, S_connection) ? S_connection : S_queue_id);
}

/* An operator and the work that it launched share an "External id". Where the profiler knew no operator, some
 * versions write the work's correlation there. */
static void note_operator(struct chrome_part *part, const struct fields *f, struct event *event)
{
    uint64_t id = field_id(f, S_external);
    if (event->category == CAT_OP && !event->link)
        event->link = id;
    else if ((event->category == CAT_KERNEL || event->category == CAT_COPY) && id && id != event->link &&
             !str_is(field_at(f, S_external)->text, "0"))
        vec_push(&part->timeline.flows, (struct flow){event->ts, id, event->lane, FLOW_OPERATOR, true});
}

HOT_INLINE enum event_result add_span(struct chrome_part *part, const struct fields *f, struct event event,
                                      char phase)
{
    if (phase == 'B')
        event.form = FORM_BEGIN;
    else if (phase == 'E')
        event.form = FORM_END;
    else if (phase == 'X' && field_present(f, S_dur))
        event.dur = parse_scaled(f->slots[S_dur].text, 3);
    if (event.dur == NONE)
        return EVENT_UNUSABLE;

    event.link = link_of(f);
    event.category = (uint8_t)category_of(f);
    if (phase == 'X' && field_present(f, S_external))
        note_operator(part, f, &event);
    event.detail = detail_from(part, f, &event);
    vec_push(&part->timeline.events, event);
    return EVENT_READ;
}

/* Async events are paired by their category, scope and id. They do not nest with the calls of the thread that
 * wrote them, so each process has a lane for them. */
static void add_async(struct chrome_part *part, const struct fields *f, struct event event, char phase)
{
    struct str pid = clean_text(&part->ids, field_at(f, S_pid)), id = field_at(f, S_id)->text;
    struct json_value local = json_member(field_at(f, S_id2), "local");
    if (field_present(f, S_id2))
        id = local.type != JSON_NULL ? local.text : json_member(field_at(f, S_id2), "global").text;

    uint64_t process = local.type != JSON_NULL ? hash_bytes(pid) : 0;
    uint64_t track[] = {hash_bytes(field_at(f, S_cat)->text), hash_bytes(field_at(f, S_scope)->text),
                        id.n ? hash_bytes(id) : 0, process};
    event.link = hash_bytes((struct str){(const char *)track, sizeof track});

    if (phase == 'b' || phase == 'S')
        event.form = FORM_BEGIN;
    else if (phase == 'e' || phase == 'F')
        event.form = FORM_END;
    event.lane = timeline_lane(&part->timeline, pid, STR("async"));
    event.category = CAT_ASYNC;
    event.detail = detail_from(part, f, &event);
    vec_push(&part->timeline.events, event);
}

/* Counters can be half of a trace's events. Of an unwanted one, a later sample like the last changes neither
 * the names of the others nor the earliest time, and can be left out. */
static bool is_needless(const struct chrome_part *part, const struct event *sample)
{
    if (sample->name >= part->counters.n || !part->counters.v[sample->name].unwanted)
        return false;

    const struct event *kept = &part->counters.v[sample->name].sample;
    return same_series(kept, sample) && kept->ts <= sample->ts;
}

static void note_sample(struct chrome_part *part, const struct event *sample)
{
    const struct timeline *t = &part->timeline;
    while (part->counters.n <= sample->name)
        vec_push(&part->counters, (struct known_counter){0});

    struct known_counter *known = &part->counters.v[sample->name];
    if (known->sample.form != FORM_COUNTER || known->sample.detail != sample->detail)
        known->unwanted = !counter_is_core_clock(timeline_text(t, sample->name)) &&
                          !counter_is_core_clock(timeline_text(t, detail_of(t, sample)->category));
    known->sample = *sample;
}

static void add_sample(struct chrome_part *part, struct event event, const struct json_value *value)
{
    char digits[NUMBER_SIZE];
    double number;
    if (is_needless(part, &event))
        return;

    if (value->type == JSON_NUMBER)
        timeline_set_value(&part->timeline, &event, value->text);
    else if (value->type == JSON_STRING && parse_double(value->text, &number))
        timeline_set_value(&part->timeline, &event, str_between(digits, format_double(digits, number)));
    else
        return;

    vec_push(&part->timeline.events, event);
    if (part->only_clock)
        note_sample(part, &event);
}

static uint32_t name_with_id(struct chrome_part *part, uint32_t name, struct str id)
{
    part->scratch.n = 0;
    buf_add(&part->scratch, timeline_text(&part->timeline, name));
    buf_char(&part->scratch, '[');
    buf_add(&part->scratch, id);
    buf_char(&part->scratch, ']');
    return name_add(&part->timeline.names, buf_str(&part->scratch));
}

/* Until chrome_name_counters, a counter's key is its detail's `category`. "value" is the counter itself. */
static uint32_t counter_detail(struct chrome_part *part, const struct fields *f, const struct json_value *key)
{
    struct timeline *t = &part->timeline;
    uint32_t name = str_is(key->text, "value") ? 0 : name_add(&t->names, clean_text(&part->scratch, key));
    bool plain = !(f->present & DETAIL_BITS) && !part->keep_args;
    if (plain && name == part->last_key)
        return part->key_detail;

    struct detail detail = whole_detail(part, f, CAT_OP);
    detail.category = name;
    uint32_t id = timeline_detail(t, &detail);
    if (plain) {
        part->last_key = name;
        part->key_detail = id;
    }
    return id;
}

/* Each argument is a counter, but an id or a device beside a "value" only describes that. */
static void add_argument(struct chrome_part *part, const struct fields *f, struct event *event,
                         const struct member *arg)
{
    if (field_present(f, S_value) && (str_is(arg->key.text, "device") || str_ends(arg->key.text, "_id")))
        return;

    event->detail = counter_detail(part, f, &arg->key);
    add_sample(part, *event, &arg->value);
}

static void add_counter(struct chrome_part *part, const struct fields *f, struct event event)
{
    if (field_present(f, S_id))
        event.name = name_with_id(part, event.name, clean_text(&part->ids, field_at(f, S_id)));
    if (f->arg_count > 1)
        event.category = CAT_ONE_OF_SEVERAL;

    if (f->arg_count <= FIRST_ARGS) {
        for (size_t i = 0; i < f->arg_count; i++)
            add_argument(part, f, &event, &f->first_args[i]);
        return;
    }

    struct member arg;
    for (struct json_walk walk = json_walk(field_at(f, S_args));
         walk.object && json_step(&walk, &arg.key, &arg.value);)
        add_argument(part, f, &event, &arg);
}

static void add_flow(struct chrome_part *part, const struct fields *f, bool finish)
{
    enum category category = category_of(f);
    if (category != CAT_LAUNCH_FLOW && category != CAT_BACKWARD_FLOW)
        return;

    struct flow flow = {parse_scaled(field_at(f, S_ts)->text, 3), field_id(f, S_id), lane_of(part, f),
                        category == CAT_BACKWARD_FLOW ? FLOW_BACKWARD : FLOW_LAUNCH, finish};
    if (flow.ts != NONE)
        vec_push(&part->timeline.flows, flow);
}

static void add_metadata(struct chrome_part *part, const struct fields *f)
{
    struct timeline *t = &part->timeline;
    struct str what = field_at(f, S_name)->text;
    uint32_t text = field_name(part, f, str_is(what, "process_labels") ? S_labels : S_label);

    if (str_is(what, "thread_name")) {
        uint32_t lane = lane_of(part, f);
        if (text)
            t->lanes.v[lane].name = text;
    } else if (text && str_is(what, "process_name")) {
        map_at(&t->processes, clean_text(&part->scratch, field_at(f, S_pid)))->name = text;
    } else if (text && str_is(what, "process_labels")) {
        map_at(&t->processes, clean_text(&part->scratch, field_at(f, S_pid)))->labels = text;
    }
}

static enum event_result add_memory(struct chrome_part *part, const struct fields *f,
                                    const struct event *event)
{
    struct memory_event memory = {.allocation = kineto_allocation(f, event->ts), .lane = event->lane};
    if (memory.allocation.size == NONE)
        return EVENT_UNUSABLE;

    if (part->keep_args)
        memory.args = compact_of(part, field_at(f, S_args));
    vec_push(&part->timeline.memory, memory);
    return EVENT_READ;
}

HOT_INLINE enum event_result add_timed(struct chrome_part *part, const struct fields *f, char phase)
{
    struct event event = {
        .ts = parse_scaled(field_at(f, S_ts)->text, 3), .form = FORM_SPAN, .kind = KIND_OTHER};
    if (event.ts == NONE)
        return EVENT_UNUSABLE;

    event.name = field_name(part, f, S_name);
    event.lane = lane_of(part, f);
    if (unlikely(field_present(f, S_rank)) && phase != 'C')
        lane_note_rank(&part->timeline.lanes.v[event.lane], field_int(f, S_rank));

    if (unlikely(field_present(f, S_block_size)) && kineto_is_allocation(field_at(f, S_name)->text))
        return add_memory(part, f, &event);
    if (phase == 'X' || phase == 'B' || phase == 'E' || phase == 'i' || phase == 'I')
        return add_span(part, f, event, phase);
    if (phase == 'C')
        add_counter(part, f, event);
    else
        add_async(part, f, event, phase);
    return EVENT_READ;
}

static enum event_result add_event(struct chrome_part *part, const struct fields *f, char phase)
{
    if (phase == 's' || phase == 'f')
        add_flow(part, f, phase == 'f');
    else if (phase == 'M')
        add_metadata(part, f);
    else if (phase == 'X' || phase == 'C' || (phase && strchr("BEiIbenSF", phase)))
        return add_timed(part, f, phase);
    return EVENT_READ;
}

const char *chrome_event(struct chrome_part *part, struct json *j, const char *p, enum event_result *result)
{
    static _Thread_local struct key_guesses guesses[2]; /* of events, and of their arguments */
    struct fields f;
    struct json_value key;
    unsigned depth = part && part->in_object ? 3 : 2; /* of its members */
    f.present = f.arg_count = 0;
    struct guided keys = {&guesses[0], 0, event_slot, 0};

    while (json_guided_key(j, &keys, &p, &key)) {
        unsigned slot = keys.slot;
        f.present |= BIT(slot);
        if (slot == S_args && *p == '{')
            p = scan_args(&f, &guesses[1], j, p, depth + 1);
        else
            p = json_value(j, p, &f.slots[slot], depth);
    }
    if (!p)
        return NULL;

    f.present &= ~BIT(S_IGNORED);
    const struct json_value *phase = field_at(&f, S_ph);
    if (phase->type != JSON_STRING || !phase->text.n)
        *result = f.present ? EVENT_NO_PHASE : EVENT_UNUSABLE;
    else
        *result = part ? add_event(part, &f, phase->text.p[0]) : EVENT_READ;
    return p;
}
