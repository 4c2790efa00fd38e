/* The categories and arguments of PyTorch's events, and the members of the document around them. */
#include "read/chrome/fields.h"
#include "read/kineto/kineto.h"
#include "read/kineto/operators.h"

enum category kineto_category(struct str cat)
{
#define CATEGORY(text, category) \
    if (str_is(cat, text)) \
    return category
    CATEGORY("cpu_op", CAT_OP);
    CATEGORY("python_function", CAT_PYTHON);
    CATEGORY("ac2g", CAT_OTHER);
    CATEGORY("kernel", CAT_KERNEL);
    CATEGORY("cuda_runtime", CAT_RUNTIME);
    CATEGORY("gpu_memcpy", CAT_COPY);
    CATEGORY("gpu_memset", CAT_COPY);
    CATEGORY("cuda_sync", CAT_SYNC);
    CATEGORY("user_annotation", CAT_ANNOTATION);
    CATEGORY("gpu_user_annotation", CAT_DEVICE_ANNOTATION);
    CATEGORY("fwdbwd", CAT_BACKWARD_FLOW);
    CATEGORY("mtia_ccp_events", CAT_KERNEL);

    /* The names of older versions. */
    CATEGORY("Kernel", CAT_KERNEL);
    CATEGORY("Memcpy", CAT_COPY);
    CATEGORY("Memset", CAT_COPY);
    CATEGORY("Runtime", CAT_RUNTIME);
    CATEGORY("Operator", CAT_OP);
    CATEGORY("forward_backward", CAT_BACKWARD_FLOW);

    return str_ends(cat, "_runtime") || str_ends(cat, "_driver") ? CAT_RUNTIME : CAT_OTHER;
}

/* In bytes; 0 for a type that is not known. Collectives use PyTorch's names, and operators those of C++. */
static int64_t width_of(struct str type)
{
    static const struct {
        const char *name;
        int64_t width;
    } types[] = {{"Byte", 1},          {"Char", 1},        {"Bool", 1},   {"Half", 2},      {"BFloat16", 2},
                 {"Short", 2},         {"Float", 4},       {"Int", 4},    {"Double", 8},    {"Long", 8},
                 {"unsigned char", 1}, {"signed char", 1}, {"bool", 1},   {"short int", 2}, {"short", 2},
                 {"float", 4},         {"int", 4},         {"double", 8}, {"long int", 8},  {"long", 8}};

    if (str_starts(type, "c10::"))
        type = str_after(type, strlen("c10::"));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(type, types[i].name))
            return types[i].width;
    return str_starts(type, "Float8") ? 1 : 0;
}

static int64_t bytes_of(int64_t count, int64_t width)
{
    int64_t bytes;
    return count < 0 || !width || __builtin_mul_overflow(count, width, &bytes) ? NONE : bytes;
}

/* Each collective repeats its group's list, which may be long. */
static uint32_t rank_list_of(struct chrome_part *part, struct str text)
{
    size_t known = part->rank_lists.n;
    uint32_t *list = map_at(&part->rank_lists, text);

    if (part->rank_lists.n > known) {
        int_vec ranks = timeline_parse_ranks(text);
        *list = timeline_rank_list(&part->timeline, &ranks);
        vec_free(&ranks);
    }
    return *list;
}

/* The ranks are a list inside a string. One that was cut short with "..." does not give the members, but
 * still tells the group from its siblings. */
static void take_group(struct chrome_part *part, const struct fields *f, struct detail *detail)
{
    struct timeline *t = &part->timeline;
    detail->group_size = field_int(f, S_group_size);
    detail->group = field_name(part, f, S_group);
    detail->ranks = rank_list_of(part, field_at(f, S_ranks)->text);

    struct str list = clean_text(&part->ids, field_at(f, S_ranks));
    if (detail->ranks || !str_find(list, "..."))
        return;

    part->scratch.n = 0;
    buf_add(&part->scratch, timeline_text(t, detail->group));
    for (size_t i = 0; i < list.n; i++)
        if (list.p[i] != ' ')
            buf_char(&part->scratch, list.p[i]);
    detail->group_id = name_add(&t->names, buf_str(&part->scratch));
}

static void take_collective(struct chrome_part *part, const struct fields *f, struct detail *detail)
{
    int64_t in = field_int(f, S_in_count), out = field_int(f, S_out_count);
    int64_t size = bytes_of(MAX(in, out), width_of(field_at(f, S_dtype)->text));
    if (size != NONE)
        detail->size = size;

    detail->collective = field_name(part, f, S_collective);
    take_group(part, f, detail);

    /* PyTorch has looked these up among the group's ranks, so they are the job's. */
    int64_t peer = field_int(f, field_present(f, S_receiver) ? S_receiver : S_sender);
    int64_t seq = field_int(f, S_seq);
    detail->peer = peer >= 0 && peer < UINT32_MAX ? peer : NONE;
    detail->seq = seq >= 0 ? seq : NONE;
}

/* A null value past the end. */
static struct json_value item_at(const struct json_value *list, size_t index)
{
    struct json_value key, item;
    if (list->type != JSON_ARRAY)
        return json_null;

    struct json_walk walk = json_walk(list);
    for (size_t i = 0; json_step(&walk, &key, &item); i++)
        if (i == index)
            return item;
    return json_null;
}

static int64_t first_input_size(const struct fields *f)
{
    struct json_value dims = item_at(field_at(f, S_dims), 0), key, dim;
    if (dims.type != JSON_ARRAY)
        return NONE;

    int64_t size = bytes_of(1, width_of(item_at(field_at(f, S_input_types), 0).text));
    for (struct json_walk walk = json_walk(&dims); size > 0 && json_step(&walk, &key, &dim);)
        size = bytes_of(parse_int(dim.text), size);
    return size;
}

bool kineto_is_host_communication(struct str name)
{
    return str_starts(name, "gloo:") || str_is(name, "c10d::send") || str_is(name, "c10d::recv_");
}

void kineto_take_args(struct chrome_part *part, const struct fields *f, enum category category,
                      struct detail *detail)
{
    enum { PEER_INPUT = 2 }; /* after the tensors and the group */
    struct str name = field_at(f, S_name)->text;

    if (category == CAT_SYNC) {
        if (field_int(f, S_awaited_stream) >= 0)
            detail->awaits_tid = field_name(part, f, S_awaited_stream);
        detail->awaited_call = field_id(f, S_awaited_call);
    } else if (str_starts(name, "gloo:")) {
        detail->size = first_input_size(f);
    } else if (kineto_is_host_communication(name)) {
        detail->dst_rank = parse_int(item_at(field_at(f, S_inputs), PEER_INPUT).text);
    } else if (category == CAT_KERNEL || category == CAT_OP) {
        take_collective(part, f, detail);
    }
}

bool kineto_needs_values(struct chrome_part *part, uint32_t name)
{
    enum { NOT_ASKED, NEEDS, DOES_WITHOUT };
    while (part->needs_values.n <= name)
        vec_push(&part->needs_values, NOT_ASKED);

    uint8_t *answer = &part->needs_values.v[name];
    if (*answer == NOT_ASKED)
        *answer = pytorch_needs_values(timeline_text(&part->timeline, name)) ? NEEDS : DOES_WITHOUT;
    return *answer == NEEDS;
}

uint32_t kineto_operands(struct chrome_part *part, const struct fields *f, uint32_t name)
{
    struct buf *text = &part->scratch;
    if (field_at(f, S_input_types)->type != JSON_ARRAY)
        return 0;

    text->n = 0;
    buf_text(text, "{\"dtypes\":");
    json_compact(text, field_at(f, S_input_types));
    if (field_at(f, S_inputs)->type == JSON_ARRAY && kineto_needs_values(part, name)) {
        buf_text(text, ",\"values\":");
        json_compact(text, field_at(f, S_inputs));
    }
    buf_char(text, '}');

    return name_add(&part->timeline.names, buf_str(text));
}

bool kineto_is_allocation(struct str name)
{
    return str_is(name, "[memory]");
}

static int64_t total_at(const struct fields *f, enum slot slot)
{
    int64_t total = field_int(f, slot);
    return total < 0 ? NONE : total;
}

struct allocation kineto_allocation(const struct fields *f, int64_t ts)
{
    enum { CPU = 0 }; /* among c10's types of device */
    struct allocation allocation = {.ts = ts,
                                    .step = NONE,
                                    .device = field_int(f, S_memory_device),
                                    .size = field_int(f, S_block_size),
                                    .allocated = total_at(f, S_allocated),
                                    .reserved = total_at(f, S_reserved)};

    /* The address is written as a signed number. */
    int64_t address = field_int(f, S_address);
    if (address != NONE)
        allocation.address = (uint64_t)address;

    /* The host's allocator keeps no reserve, and writes 0 for it. */
    if (field_int(f, S_memory_device_type) == CPU || allocation.device < 0) {
        allocation.device = NONE;
        if (!allocation.reserved)
            allocation.reserved = NONE;
    }
    return allocation;
}

static uint32_t plain_name(struct timeline *t, const struct json_value *value)
{
    struct buf plain = {0};
    uint32_t name = value->type == JSON_NULL ? 0 : timeline_name(t, json_plain(value, &plain));
    buf_free(&plain);
    return name;
}

static void take_groups(struct timeline *t, const struct json_value *groups)
{
    struct json_value key, group;
    if (groups->type != JSON_ARRAY)
        return;

    for (struct json_walk walk = json_walk(groups); json_step(&walk, &key, &group);) {
        struct json_value name = json_member(&group, "pg_name");
        uint32_t id = plain_name(t, &name);
        int_vec *members = map_at(&t->groups, timeline_text(t, id));
        vec_free(members);
        *members = timeline_parse_ranks(json_member(&group, "ranks").text);
    }
}

/* Until the kernels show which is in use, the first stands for all. */
static void take_devices(struct timeline *t, const struct json_value *devices)
{
    struct json_value key, device;
    if (devices->type != JSON_ARRAY)
        return;

    for (struct json_walk walk = json_walk(devices); json_step(&walk, &key, &device);) {
        struct json_value name = json_member(&device, "name");
        int64_t capacity = parse_scaled(json_member(&device, "totalGlobalMem").text, 0);
        vec_push(&t->devices, (struct listed_device){.number = parse_int(json_member(&device, "id").text),
                                                     .capacity = capacity > 0 ? capacity : NONE,
                                                     .name = plain_name(t, &name)});
    }

    if (t->devices.n) {
        t->hardware = t->devices.v[0].name;
        t->capacity = t->devices.v[0].capacity;
    }
}

/* "cuda_runtime 12040, nccl 2.21.5" */
static void add_version(struct timeline *t, struct str what, const struct json_value *value)
{
    uint32_t version = value->type < JSON_ARRAY ? plain_name(t, value) : 0;
    if (!version)
        return;

    struct buf text = {0};
    if (t->software) {
        buf_add(&text, timeline_text(t, t->software));
        buf_text(&text, ", ");
    }
    json_escape(&text, what);
    buf_char(&text, ' ');
    buf_add(&text, timeline_text(t, version));
    t->software = name_add(&t->names, buf_str(&text));
    buf_free(&text);
}

void kineto_take_member(struct chrome_file *file, struct str key, const struct json_value *value)
{
    enum { LONGEST_VERSIONS = 512 };
    struct timeline *t = &file->part.timeline;

    if (str_is(key, "distributedInfo")) {
        struct json_value groups = json_member(value, "pg_config"), nccl = json_member(value, "nccl_version");
        file->rank = parse_scaled(json_member(value, "rank").text, 0);
        file->world_size = parse_scaled(json_member(value, "world_size").text, 0);
        take_groups(t, &groups);
        add_version(t, STR("nccl"), &nccl);
    } else if (str_is(key, "deviceProperties")) {
        take_devices(t, value);
    } else if (str_ends(key, "_version") && timeline_text(t, t->software).n < LONGEST_VERSIONS) {
        add_version(t, (struct str){key.p, key.n - strlen("_version")}, value);
    }
}
