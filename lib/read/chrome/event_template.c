#include "read/chrome/event_template.h"

#include "read/ascend/ascend_trace.h"
#include "read/kineto/kineto.h"
#include "read/meaning.h"

const struct template_slots template_slots[] = {
    [SORT_IGNORED] = {0, BIT(S_ts) | BIT(S_dur) | BIT(S_id) | BIT(S_name) | BIT(S_pid) | BIT(S_tid)},
    [SORT_SPAN] = {BIT(S_ts) | BIT(S_dur) | BIT(S_correlation) | BIT(S_connection) | BIT(S_queue_id) |
                       BIT(S_external),
                   BIT(S_id)},
    [SORT_FLOW] = {BIT(S_ts) | BIT(S_id), BIT(S_name)},
    [SORT_COUNTER] = {BIT(S_ts) | BIT(S_FIRST_ARG) | BIT(S_FIRST_ARG + 1), BIT(S_value)},
    [SORT_ALLOCATION] = {BIT(S_ts) | BIT(S_block_size) | BIT(S_address) | BIT(S_allocated) | BIT(S_reserved) |
                             BIT(S_memory_device) | BIT(S_memory_device_type),
                         0},
};

HOT_INLINE struct event *push_event(struct chrome_part *part, const struct event *event)
{
    part->forms |= 1U << event->form;
    part->categories |= 1U << event->category;
    vec_push(&part->timeline.events, *event);
    return vec_last(&part->timeline.events);
}

HOT_INLINE uint64_t link_of(const struct fields *f)
{
    if (field_present(f, S_correlation))
        return field_id(f, S_correlation);
    return field_id(f, field_present(f, S_connection) ? S_connection : S_queue_id);
}

/* An operator and the work that it launched share an "External id". Where the profiler knew no operator, some
 * versions write the work's correlation there. */
HOT_INLINE void note_operator(struct chrome_part *part, const struct fields *f, struct event *event)
{
    if (event->category == CAT_OP && !event->link)
        event->link = field_id(f, S_external);
    if (event->category != CAT_KERNEL && event->category != CAT_COPY)
        return;

    uint64_t id = field_id(f, S_external);
    if (id && id != event->link && !str_is(field_at(f, S_external)->text, "0"))
        vec_push(&part->timeline.flows, (struct flow){event->ts, id, event->lane, FLOW_OPERATOR, true});
}

HOT_INLINE enum event_result add_span(struct chrome_part *part, const struct fields *f,
                                      const struct event_template *template, int64_t ts)
{
    bool is_whole = template->phase == 'X';
    int64_t dur = is_whole && field_present(f, S_dur) ? field_time(f, S_dur) : 0;
    if (dur == NONE)
        return EVENT_UNUSABLE;

    struct event *event = push_event(part, &template->event);
    event->ts = ts;
    event->dur = dur;
    event->link = link_of(f);
    if (is_whole && field_present(f, S_external))
        note_operator(part, f, event);
    return EVENT_READ;
}

/* Counters can be half of a trace's events. Of an unwanted one, a later sample like the last changes neither
 * the names of the others nor the earliest time, and can be left out. */
HOT_INLINE bool is_needless(const struct chrome_part *part, const struct event *sample)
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
    if (value->type == JSON_NUMBER)
        timeline_set_value(&part->timeline, &event, value->text);
    else if (value->type == JSON_STRING && parse_double(value->text, &number))
        timeline_set_value(&part->timeline, &event, str_between(digits, format_double(digits, number)));
    else
        return;

    push_event(part, &event);
    if (part->only_clock)
        note_sample(part, &event);
}

HOT_INLINE void add_samples(struct chrome_part *part, const struct fields *f,
                            const struct event_template *template, int64_t ts)
{
    for (size_t i = 0; i < FIRST_ARGS; i++) {
        struct event sample = template->event;
        sample.ts = ts;
        sample.detail = template->arg_details[i];
        if (sample.detail != NO_ID && !is_needless(part, &sample))
            add_sample(part, sample, &f->slots[S_FIRST_ARG + i]);
    }
}

static enum event_result add_allocation(struct chrome_part *part, const struct fields *f, uint32_t lane,
                                        int64_t ts)
{
    struct memory_event memory = {.allocation = kineto_allocation(f, ts), .lane = lane};
    if (memory.allocation.size == NONE)
        return EVENT_UNUSABLE;

    if (part->keep_args)
        memory.args = compact_of(part, field_at(f, S_args));
    vec_push(&part->timeline.memory, memory);
    return EVENT_READ;
}

enum event_result add_by_template(struct chrome_part *part, const struct fields *f,
                                  const struct event_template *template)
{
    if (template->sort == SORT_IGNORED)
        return EVENT_READ;

    const struct event *shared = &template->event;
    int64_t ts = field_time(f, S_ts);
    if (ts == NONE)
        return template->sort == SORT_FLOW ? EVENT_READ : EVENT_UNUSABLE;

    if (template->sort == SORT_SPAN)
        return add_span(part, f, template, ts);
    if (template->sort == SORT_ALLOCATION)
        return add_allocation(part, f, shared->lane, ts);

    if (template->sort == SORT_COUNTER)
        add_samples(part, f, template, ts);
    else
        vec_push(&part->timeline.flows,
                 (struct flow){ts, field_id(f, S_id), shared->lane,
                               shared->category == CAT_BACKWARD_FLOW ? FLOW_BACKWARD : FLOW_LAUNCH,
                               template->phase == 'f'});
    return EVENT_READ;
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
    event.detail = span_detail(part, f, &event);
    kineto_classify(part, &event);
    push_event(part, &event);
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

/* Each argument is a counter, but an id or a device beside a "value" only describes that. Returns NO_ID for
 * those. */
static uint32_t argument_detail(struct chrome_part *part, const struct fields *f,
                                const struct json_value *key)
{
    if (field_present(f, S_value) && (str_is(key->text, "device") || str_ends(key->text, "_id")))
        return NO_ID;
    return counter_detail(part, f, key);
}

/* A counter with more arguments than a template holds is added at once. */
static void take_counter(struct chrome_part *part, const struct fields *f, struct event_template *template)
{
    struct event *event = &template->event;
    if (field_present(f, S_id))
        event->name = name_with_id(part, event->name, clean_text(&part->ids, field_at(f, S_id)));
    if (f->arg_count > 1)
        event->category = CAT_ONE_OF_SEVERAL;

    if (f->arg_count <= FIRST_ARGS) {
        template->sort = SORT_COUNTER;
        for (size_t i = 0; i < FIRST_ARGS; i++)
            template->arg_details[i] = i < f->arg_count ? argument_detail(part, f, &f->first_keys[i]) : NO_ID;
        return;
    }

    struct json_value key, value;
    for (struct json_walk walk = json_walk(field_at(f, S_args));
         walk.object && json_step(&walk, &key, &value);)
        if ((event->detail = argument_detail(part, f, &key)) != NO_ID && !is_needless(part, event))
            add_sample(part, *event, &value);
}

static void take_span(struct chrome_part *part, const struct fields *f, struct event_template *template)
{
    struct event *event = &template->event;
    if (template->phase == 'B')
        event->form = FORM_BEGIN;
    else if (template->phase == 'E')
        event->form = FORM_END;

    template->sort = SORT_SPAN;
    event->category = (uint8_t)category_of(f);
    event->detail = span_detail(part, f, event);
    kineto_classify(part, event);
    if (field_present(f, S_inputs) && !kineto_needs_values(part, event->name) &&
        !kineto_is_host_communication(field_at(f, S_name)->text))
        template->also_unused = BIT(S_inputs);
}

static void take_flow(struct chrome_part *part, const struct fields *f, struct event_template *template)
{
    enum category category = category_of(f);
    template->sort = category == CAT_LAUNCH_FLOW || category == CAT_BACKWARD_FLOW ? SORT_FLOW : SORT_IGNORED;
    if (template->sort == SORT_FLOW)
        template->event = (struct event){.lane = lane_of(part, f), .category = (uint8_t)category};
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

static void take_timed(struct chrome_part *part, const struct fields *f, struct event_template *template)
{
    char phase = template->phase;
    struct event *event = &template->event;
    event->name = field_name(part, f, S_name);
    event->lane = lane_of(part, f);
    if (unlikely(field_present(f, S_rank)) && phase != 'C')
        lane_note_rank(&part->timeline.lanes.v[event->lane], field_int(f, S_rank));

    if (unlikely(field_present(f, S_block_size)) && kineto_is_allocation(field_at(f, S_name)->text))
        template->sort = SORT_ALLOCATION;
    else if (phase == 'X' || phase == 'B' || phase == 'E' || phase == 'i' || phase == 'I')
        take_span(part, f, template);
    else if (phase == 'C')
        take_counter(part, f, template);
    else
        add_async(part, f, *event, phase);
}

enum event_result add_new_event(struct chrome_part *part, const struct fields *f, char phase,
                                struct event_template *template)
{
    *template = (struct event_template){
        .event = {.form = FORM_SPAN, .kind = KIND_OTHER}, .sort = SORT_UNREPEATABLE, .phase = phase};

    if (phase == 's' || phase == 'f') {
        take_flow(part, f, template);
    } else if (phase == 'M') {
        add_metadata(part, f);
    } else if (phase == 'X' || phase == 'C' || (phase && strchr("BEiIbenSF", phase))) {
        template->event.ts = field_time(f, S_ts);
        if (template->event.ts == NONE)
            return EVENT_UNUSABLE;
        take_timed(part, f, template);
    }
    return template->sort == SORT_UNREPEATABLE ? EVENT_READ : add_by_template(part, f, template);
}
