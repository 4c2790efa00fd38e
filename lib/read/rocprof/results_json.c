/* rocprofv3's JSON. Its records name their kernels, operations and messages by numbers, and the tables of
 * those may stand before or after them. So the records of a process are gathered first, and added at its end.
 */
#include "base/message.h"
#include "read/rocprof/cursor.h"
#include "read/rocprof/records.h"

#define ROOT_KEY "rocprofiler-sdk-tool"

enum { AGENT_TYPE_GPU = 2 };
enum list { KERNELS, COPIES, REGIONS };

struct gathered {
    struct rocprof_record record;
    int64_t name; /* the id of a kernel, or else the number of an operation */
    int32_t kind;
    enum list list;
};

struct reader {
    struct cursor cursor;
    struct gpu_recording recording;
    struct buf plain;
};

/* What is known of one process. Texts are numbers among `texts`. */
struct process_reader {
    struct reader *reader;
    struct rocprof_process r;
    VEC(struct gathered) records;

    struct intern texts;
    MAP(uint32_t) kernels;    /* by id; among the names of the timeline */
    id_vec domains;           /* by kind */
    MAP(uint32_t) operations; /* by kind and number */
    MAP(uint32_t) messages;   /* by correlation id */
};

typedef void take_function(struct process_reader *pr, const struct json_value *item);

/* An id is a number, or an object that holds it as its `handle`. */
static int64_t number_of(struct json_value value)
{
    if (value.type == JSON_OBJECT)
        value = json_member(&value, "handle");

    uint64_t number;
    return parse_unsigned(value.text, &number) ? (int64_t)number : NONE;
}

static struct str text_in(struct process_reader *pr, const struct json_value *object, const char *key)
{
    struct json_value value = json_member(object, key);
    return json_plain(&value, &pr->reader->plain);
}

static void take_agent(struct process_reader *pr, const struct json_value *agent)
{
    if (number_of(json_member(agent, "type")) != AGENT_TYPE_GPU)
        return;

    int64_t device = number_of(json_member(agent, "logical_node_type_id"));
    if (device == NONE)
        device = (int64_t)pr->r.devices.n;
    rocprof_add_gpu(&pr->r, number_of(json_member(agent, "id")), device, text_in(pr, agent, "product_name"));
}

static void take_symbol(struct process_reader *pr, const struct json_value *symbol)
{
    /* The formatted name is cut short under --truncate-kernels, and mangled under --mangled-kernels. */
    static const char *const keys[] = {"demangled_kernel_name", "formatted_kernel_name", "kernel_name"};
    uint32_t *name = map_at(&pr->kernels, KEY(number_of(json_member(symbol, "kernel_id"))));

    for (size_t i = 0; i < COUNT_OF(keys) && !*name; i++)
        *name = rocprof_kernel_name(&pr->r, text_in(pr, symbol, keys[i]));
}

static void take_domain(struct process_reader *pr, const struct json_value *domain)
{
    struct json_value operations = json_member(domain, "operations"), operation;
    int64_t kind = (int64_t)pr->domains.n, number = 0;

    vec_push(&pr->domains, name_add(&pr->texts, text_in(pr, domain, "kind")));
    if (operations.type != JSON_ARRAY)
        return;
    for (struct json_walk walk = json_walk(&operations); json_step(&walk, NULL, &operation); number++)
        *map_at(&pr->operations, KEY(kind, number)) =
            name_add(&pr->texts, json_plain(&operation, &pr->reader->plain));
}

static void take_message(struct process_reader *pr, const struct json_value *entry)
{
    int64_t correlation = number_of(json_member(entry, "key"));
    *map_at(&pr->messages, KEY(correlation)) = name_add(&pr->texts, text_in(pr, entry, "value"));
}

static void take_field(struct gathered *to, struct str key, struct json_value value)
{
    struct rocprof_record *record = &to->record;

    if (str_is(key, "start_timestamp"))
        record->start = number_of(value);
    else if (str_is(key, "end_timestamp"))
        record->end = number_of(value);
    else if (str_is(key, "correlation_id"))
        record->correlation = number_of(json_member(&value, "internal"));
    else if (str_is(key, "thread_id"))
        record->thread = number_of(value);
    else if (str_is(key, "stream_id"))
        record->stream = number_of(value);
    else if (str_is(key, "queue_id"))
        record->queue = number_of(value);
    else if (str_is(key, "agent_id") || str_is(key, "dst_agent_id"))
        record->agent = number_of(value);
    else if (str_is(key, "src_agent_id"))
        record->source_agent = number_of(value);
    else if (str_is(key, "bytes"))
        record->size = number_of(value);
    else if (str_is(key, "kind"))
        to->kind = (int32_t)number_of(value);
    else if (str_is(key, to->list == KERNELS ? "kernel_id" : "operation"))
        to->name = number_of(value);
}

static const char *parse_fields(struct json *j, const char *p, unsigned depth, struct gathered *to)
{
    struct json_value key, value;
    if (*p != '{' || depth >= JSON_MAX_DEPTH)
        return json_value(j, p, &value, depth);

    for (p = json_enter(j, p); json_key(j, &p, &key); p = json_next(j, p)) {
        if (str_is(key.text, "dispatch_info"))
            p = parse_fields(j, p, depth + 1, to);
        else if ((p = json_value(j, p, &value, depth + 1)))
            take_field(to, key.text, value);
    }
    return p;
}

static const char *parse_record(struct json *j, const char *p, unsigned depth, void *gathered)
{
    struct gathered *to = gathered;
    *to = (struct gathered){.record = no_rocprof_record, .name = NONE, .list = to->list};
    return parse_fields(j, p, depth, to);
}

/* They are most of the file, so each is tokenized only once. */
static void gather_records(struct process_reader *pr, enum list list)
{
    struct cursor *c = &pr->reader->cursor;
    struct gathered gathered = {.list = list};

    for (bool more = cursor_enter(c, '[');
         more && cursor_item(c) && cursor_parse(c, parse_record, &gathered);) {
        vec_push(&pr->records, gathered);

        /* One kernel tells a survey all that it asks. */
        if (pr->reader->recording.is_survey && list == KERNELS)
            c->state = CURSOR_STOPPED;
    }
}

static void read_list(struct process_reader *pr, take_function *take)
{
    struct cursor *c = &pr->reader->cursor;
    struct json_value item;

    for (bool more = cursor_enter(c, '['); more && cursor_item(c) && cursor_value(c, &item);)
        take(pr, &item);
}

static void read_strings(struct process_reader *pr)
{
    struct cursor *c = &pr->reader->cursor;
    struct str key;

    for (bool more = cursor_enter(c, '{'); more && cursor_member(c, &key);) {
        if (str_is(key, "buffer_records"))
            read_list(pr, take_domain);
        else if (str_is(key, "marker_api"))
            read_list(pr, take_message);
        else
            cursor_skip(c);
    }
}

static void read_records(struct process_reader *pr)
{
    struct cursor *c = &pr->reader->cursor;
    struct str key;

    for (bool more = cursor_enter(c, '{'); more && cursor_member(c, &key);) {
        if (str_is(key, "kernel_dispatch"))
            gather_records(pr, KERNELS);
        else if (str_is(key, "memory_copy"))
            gather_records(pr, COPIES);
        else if (str_ends(key, "_api"))
            gather_records(pr, REGIONS);
        else
            cursor_skip(c);
    }
}

static void add_record(struct process_reader *pr, const struct gathered *gathered)
{
    const struct rocprof_record *record = &gathered->record;
    if (gathered->list == KERNELS) {
        rocprof_add_kernel(&pr->r, record, *map_at(&pr->kernels, KEY(gathered->name)));
        return;
    }

    struct str name = name_text(&pr->texts, *map_at(&pr->operations, KEY(gathered->kind, gathered->name)));
    if (gathered->list == COPIES) {
        rocprof_add_copy(&pr->r, record, name);
        return;
    }

    bool has_domain = gathered->kind >= 0 && (size_t)gathered->kind < pr->domains.n;
    struct str domain = name_text(&pr->texts, has_domain ? pr->domains.v[gathered->kind] : 0);
    const uint32_t *message = map_find(&pr->messages, KEY(record->correlation));
    if (message && str_starts(domain, "MARKER"))
        name = name_text(&pr->texts, *message);
    rocprof_add_region(&pr->r, record, domain, name);
}

static void read_members(struct process_reader *pr)
{
    struct cursor *c = &pr->reader->cursor;
    struct json_value metadata;
    struct str key;

    for (bool more = cursor_enter(c, '{'); more && cursor_member(c, &key);) {
        if (str_is(key, "metadata") && cursor_value(c, &metadata))
            pr->r.process->pid = number_of(json_member(&metadata, "pid"));
        else if (str_is(key, "agents"))
            read_list(pr, take_agent);
        else if (str_is(key, "kernel_symbols"))
            read_list(pr, take_symbol);
        else if (str_is(key, "strings"))
            read_strings(pr);
        else if (str_is(key, "buffer_records"))
            read_records(pr);
        else
            cursor_skip(c);
    }
}

static void read_process(struct reader *reader)
{
    int64_t index = (int64_t)reader->recording.processes.n;
    struct process_reader pr = {.reader = reader, .r.process = gpu_process(&reader->recording, KEY(index))};

    read_members(&pr);
    vec_each (gathered, &pr.records)
        add_record(&pr, gathered);

    rocprof_end_process(&pr.r);
    vec_free(&pr.records);
    intern_free(&pr.texts);
    map_free(&pr.kernels);
    vec_free(&pr.domains);
    map_free(&pr.operations);
    map_free(&pr.messages);
}

static void read_document(struct reader *reader)
{
    struct cursor *c = &reader->cursor;
    struct str key;

    for (bool more = cursor_enter(c, '{'); more && cursor_member(c, &key);) {
        if (!str_is(key, ROOT_KEY))
            cursor_skip(c);
        else if (cursor_peek(c) == '{')
            read_process(reader);
        else
            for (bool is_list = cursor_enter(c, '['); is_list && cursor_item(c);)
                read_process(reader);
    }
    buf_free(&reader->plain);
}

/* Reads on past the document, where a gzip stream has its checksum. */
static int check_end(const struct reading *run, struct profile *p, struct cursor *c)
{
    bool is_whole = c->state == CURSOR_READING;

    if (is_whole && cursor_peek(c))
        fail("%s: more follows its JSON document; give each process's file on its own", p->in.name);
    else if (c->state == CURSOR_CUT && (!is_whole || input_was_cut(&p->in)))
        return report_cut(run, p, input_offset(&p->in, p->in.at));
    else if (c->state != CURSOR_FAILED)
        return 0;
    return report_loss(run);
}

static int read_results(struct reading *run, struct profile *p)
{
    struct reader reader = {.cursor.in = &p->in, .recording = gpu_recording_new(run)};

    read_document(&reader);
    bool is_whole = reader.cursor.state == CURSOR_READING;
    int status = check_end(run, p, &reader.cursor);

    warning((reader.cursor.flaws & ~(unsigned)JSON_ESCAPES) != 0, "%s: repaired text that is not valid JSON",
            p->in.name);
    gpu_put(run, p, &reader.recording, (struct source){.truncated = !is_whole || input_was_cut(&p->in)});
    gpu_recording_free(&reader.recording);
    return status;
}

static void survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    if (depth != SURVEY_WHOLE)
        return;

    struct reader reader = {.cursor.in = &p->in, .recording = gpu_recording_new(NULL)};
    read_document(&reader);
    if (reader.cursor.state == CURSOR_READING || reader.cursor.state == CURSOR_STOPPED)
        gpu_survey(&reader.recording, s);
    gpu_recording_free(&reader.recording);
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    struct str head = str_trim(input_window(&p->in));

    bool fits = str_starts(head, "{") && str_starts(str_trim(str_after(head, 1)), "\"" ROOT_KEY "\"");
    return fits ? RICH_ROCPROF_JSON : 0;
}

const struct format rocprof_json_format = {.name = "rocprof-json",
                                           .content = HOLDS_TIMELINE,
                                           .detect = detect,
                                           .survey = survey,
                                           .read = read_results};
