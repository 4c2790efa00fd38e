/* The `detail` of a Chrome event: what its arguments say, beyond its times and ids. */
#include "read/ascend/ascend.h"
#include "read/ascend/ascend_trace.h"
#include "read/chrome/event_template.h"
#include "read/kineto/kineto.h"

uint32_t compact_of(struct chrome_part *part, const struct json_value *value)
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

    if (keeps_args(part, category) && f->arg_count)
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

uint32_t span_detail(struct chrome_part *part, const struct fields *f, const struct event *event)
{
    enum category category = event->category;
    uint64_t wanted = f->present & DETAIL_BITS;
    bool shows_category = (category == CAT_OTHER || category == CAT_ASYNC) && field_present(f, S_cat);

    if (!shows_category && !(keeps_args(part, category) && f->arg_count)) {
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

/* Until chrome_name_counters, a counter's key is its detail's `category`. "value" is the counter itself. */
uint32_t counter_detail(struct chrome_part *part, const struct fields *f, const struct json_value *key)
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
