/* From a dump's tree to records. The fields are those of torch/csrc/distributed/c10d/FlightRecorder.hpp. */
#include <inttypes.h>

#include "base/message.h"
#include "read/flight/flight.h"
#include "read/flight/walk.h"
#include "record/put.h"

#define NS_PER_MS 1e6

/* What a record costs of the walk's work, so that a small file cannot ask for millions of them. */
enum { RECORD_WORK = 256 };

struct writer {
    struct walk walk;
    struct buf out;
    int64_t rank, epoch;
    MAP(uint32_t) group_names; /* their nodes, by pg_id */
    size_t unnamed_calls;
};

static void begin(struct writer *w, const char *type)
{
    w->walk.work_left -= RECORD_WORK;
    put_begin(&w->out, type, w->rank);
}

static void put_text_if(struct writer *w, const char *key, struct str text)
{
    if (text.n)
        put_str(&w->out, key, text);
}

/* Writes a list of numbers and texts, which may hold `depth` levels of further lists. */
static void put_items(struct writer *w, uint32_t list, int depth)
{
    uint32_t cell = walk_items(&w->walk, list, NODE_LIST), item;

    buf_char(&w->out, '[');
    while (walk_next(&w->walk, &cell, &item)) {
        enum node_type type = walk_type(&w->walk, item);
        int64_t number = walk_int(&w->walk, item);
        if (type == NODE_LIST && depth > 0)
            put_items(w, item, depth - 1);
        else if (number != NONE)
            buf_int(&w->out, number);
        else if (type == NODE_TEXT)
            json_quote(&w->out, walk_text(&w->walk, item));
        else
            buf_text(&w->out, "null");

        if (cell && w->walk.work_left > 0)
            buf_char(&w->out, ',');
    }
    buf_char(&w->out, ']');
}

static void put_list(struct writer *w, const char *key, uint32_t list)
{
    if (walk_type(&w->walk, list) != NODE_LIST)
        return;

    put_key(&w->out, key);
    put_items(w, list, 1);
}

/* For a time that has not come, a pickle has None and JSON has 0. */
static void put_time(struct writer *w, const char *key, uint32_t node)
{
    int64_t time = walk_int(&w->walk, node);
    if (time > 0)
        put_int(&w->out, key, time - w->epoch);
}

static void put_milliseconds(struct writer *w, const char *key, uint32_t node)
{
    const struct node *n = &w->walk.tree->nodes.v[node];
    double ms = n->type == NODE_REAL ? n->real : (double)walk_int(&w->walk, node);

    if (ms >= 0)
        put_int_if(&w->out, key, round_to_int(ms * NS_PER_MS));
}

/* The oldest dumps have only pg_id, which is the same on all ranks for the default group alone. Any other
 * group gets a name that matches no other rank's. */
static void put_unnamed_group(struct writer *w, int64_t id)
{
    put_key(&w->out, "group_name");
    if (id == 0 || id == NONE) {
        buf_text(&w->out, "\"0\"");
        return;
    }

    buf_printf(&w->out, "\"%" PRId64 " of rank %" PRId64 "\"", id, w->rank);
    w->unnamed_calls++;
}

/* process_group is a pair of name and description; for a while it was the name alone. */
static void put_group_of_call(struct writer *w, const struct fields *f)
{
    int64_t id = walk_int(&w->walk, f->of[K_pg_id]);
    uint32_t name = f->of[K_process_group], desc = 0, cell = walk_items(&w->walk, name, NODE_LIST);

    if (walk_next(&w->walk, &cell, &name))
        walk_next(&w->walk, &cell, &desc);

    if (walk_type(&w->walk, name) == NODE_TEXT) {
        put_str(&w->out, "group_name", walk_text(&w->walk, name));
        *map_at(&w->group_names, KEY(id)) = name;
    } else {
        put_unnamed_group(w, id);
    }
    put_text_if(w, "group_desc", walk_text(&w->walk, desc));
    put_int_if(&w->out, "local_group", id);
}

/* A name reads "nccl:all_reduce", "nccl:send 2->3" or "nccl:recv 3<-2". Returns whether it is a send or a
 * receive. */
static bool put_operation(struct writer *w, struct str name)
{
    const char *colon = memchr(name.p, ':', name.n);
    if (colon) {
        put_text_if(w, "backend", str_between(name.p, colon));
        name = str_between(colon + 1, name.p + name.n);
    }

    bool is_send = str_starts(name, "send");
    if (!is_send && !str_starts(name, "recv")) {
        put_text_if(w, "operation", name);
        return false;
    }

    const char *end = name.p + name.n, *blank = memchr(name.p, ' ', name.n);
    const char *arrow = blank ? str_find(str_between(blank, end), is_send ? "->" : "<-") : NULL;
    put_str(&w->out, "operation", str_between(name.p, blank ? blank : end));
    put_text(&w->out, "direction", is_send ? "send" : "recv");
    if (arrow) {
        put_int_if(&w->out, "self", parse_int(str_between(blank + 1, arrow)));
        put_int_if(&w->out, "peer", parse_leading(str_between(arrow + 2, end)));
    }
    return true;
}

static void put_progress(struct writer *w, const struct fields *f)
{
    struct str state = walk_text(&w->walk, f->of[K_state]);
    int64_t retired = walk_int(&w->walk, f->of[K_retired]);

    put_text_if(w, "state", state);
    put_bool(&w->out, "retired", retired == NONE ? str_is(state, "completed") : retired != 0);
    put_time(w, "ts", f->of[K_time_created_ns]);
    put_time(w, "started_ts", f->of[K_time_discovered_started_ns]);
    put_time(w, "completed_ts", f->of[K_time_discovered_completed_ns]);
    put_milliseconds(w, "dur", f->of[K_duration_ms]);
    put_milliseconds(w, "timeout", f->of[K_timeout_ms]);
}

static int put_call(struct writer *w, uint32_t entry)
{
    struct walk *walk = &w->walk;
    struct fields f = walk_fields(walk, entry);
    int64_t seq = walk_int(walk, f.of[K_collective_seq_id] ? f.of[K_collective_seq_id] : f.of[K_seq_id]);
    int64_t p2p_seq = walk_int(walk, f.of[K_p2p_seq_id]);
    struct str name = walk_text(walk, f.of[K_profiling_name]);
    if (seq == NONE && p2p_seq == NONE)
        return fail("an entry has no collective_seq_id, p2p_seq_id or seq_id");

    begin(w, "dump_call");
    put_int_if(&w->out, "index", walk_int(walk, f.of[K_record_id]));
    put_group_of_call(w, &f);
    put_int_if(&w->out, "seq", seq);
    put_int_if(&w->out, "p2p_seq", p2p_seq);
    bool has_direction = put_operation(w, name);
    put_bool(&w->out, "p2p", has_direction || walk_int(walk, f.of[K_is_p2p]) > 0);

    put_list(w, "input_sizes", f.of[K_input_sizes]);
    put_list(w, "input_dtypes", f.of[K_input_dtypes]);
    put_list(w, "output_sizes", f.of[K_output_sizes]);
    put_list(w, "output_dtypes", f.of[K_output_dtypes]);
    put_progress(w, &f);
    put_text_if(w, "thread", walk_text(walk, f.of[K_thread_id]));

    struct str site = walk_site(walk, f.of[K_frames]);
    if (site.n) {
        put_key(&w->out, "site");
        buf_char(&w->out, '"');
        buf_add(&w->out, site);
        buf_char(&w->out, '"');
    }
    put_end(&w->out);
    return 0;
}

/* They are a list, or one written as text: "[0, 4]". Unless all are ranks, there are none. */
static int_vec ranks_of(struct walk *walk, uint32_t node)
{
    int_vec ranks = {0};
    struct str text = str_trim(walk_text(walk, node));
    uint32_t cell = walk_items(walk, node, NODE_LIST), item;

    if (str_starts(text, "[") && str_ends(text, "]"))
        parse_ints((struct str){text.p + 1, text.n - 2}, &ranks);
    while (walk_next(walk, &cell, &item))
        vec_push(&ranks, walk_int(walk, item));

    vec_each (rank, &ranks)
        if (*rank < 0 || *rank > INT32_MAX)
            ranks.n = 0;
    return ranks;
}

/* In older dumps the value is the list of ranks alone. */
static void put_group(struct writer *w, uint32_t key, uint32_t value)
{
    struct fields f = walk_fields(&w->walk, value);
    int_vec ranks = ranks_of(&w->walk, f.of[K_ranks] ? f.of[K_ranks] : value);

    if (ranks.n && walk_type(&w->walk, key) == NODE_TEXT) {
        begin(w, "dump_group");
        put_text_if(w, "group_name", walk_text(&w->walk, key));
        put_text_if(w, "group_desc", walk_text(&w->walk, f.of[K_desc]));
        put_key(&w->out, "group_ranks");
        vec_each (rank, &ranks) {
            buf_char(&w->out, rank == ranks.v ? '[' : ',');
            buf_int(&w->out, *rank);
        }
        buf_char(&w->out, ']');
        put_end(&w->out);
    }
    vec_free(&ranks);
}

static void put_status(struct writer *w, uint32_t key, uint32_t value)
{
    struct fields f = walk_fields(&w->walk, value);
    int64_t id = walk_int(&w->walk, key);
    const uint32_t *name = map_find(&w->group_names, KEY(id));

    begin(w, "dump_status");
    put_int(&w->out, "local_group", id);
    if (name)
        put_text_if(w, "group_name", walk_text(&w->walk, *name));
    put_int(&w->out, "last_enqueued", walk_int(&w->walk, f.of[K_last_enqueued_collective]));
    put_int(&w->out, "last_started", walk_int(&w->walk, f.of[K_last_started_collective]));
    put_int(&w->out, "last_completed", walk_int(&w->walk, f.of[K_last_completed_collective]));
    put_end(&w->out);
}

static void put_each(struct writer *w, uint32_t dict, void (*put)(struct writer *, uint32_t, uint32_t))
{
    uint32_t cell = walk_items(&w->walk, dict, NODE_DICT), key, value;

    while (walk_next(&w->walk, &cell, &key) && walk_next(&w->walk, &cell, &value))
        put(w, key, value);
}

/* NONE if there is no call, or it has no time. */
static int64_t first_time(struct walk *walk, uint32_t entries)
{
    uint32_t cell = walk_items(walk, entries, NODE_LIST), entry = 0;

    walk_next(walk, &cell, &entry);
    int64_t time = walk_int(walk, walk_fields(walk, entry).of[K_time_created_ns]);
    return time > 0 ? time : NONE;
}

static int put_dump(struct writer *w, struct reading *run, const struct profile *p)
{
    uint32_t root = w->walk.tree->root;
    struct fields top = walk_fields(&w->walk, root);

    /* The first dumps were the list of entries alone. JSON leaves out a list that is empty. */
    uint32_t entries = walk_type(&w->walk, root) == NODE_LIST ? root : top.of[K_entries];
    if (entries ? walk_type(&w->walk, entries) != NODE_LIST : !top.of[K_pg_config] && !top.of[K_pg_status])
        return fail("not a dump of the flight recorder: it has no list of entries");

    struct reading own = {.out = &w->out, .epoch = run->epoch};
    int64_t earliest = first_time(&w->walk, entries);
    put_source(&own, p, (struct source){.earliest = earliest});
    run->epoch = own.epoch;
    w->epoch = earliest == NONE ? 0 : own.epoch;
    if (!(run->keep & KEEP_OTHERS))
        return 0;

    uint32_t cell = walk_items(&w->walk, entries, NODE_LIST), entry;
    put_each(w, top.of[K_pg_config], put_group);
    while (walk_next(&w->walk, &cell, &entry))
        if (put_call(w, entry))
            return -1;
    put_each(w, top.of[K_pg_status], put_status);
    return 0;
}

int flight_put_records(struct reading *run, const struct profile *p, struct tree *tree, int64_t max_work)
{
    struct writer w = {.walk = walk_new(tree, max_work), .rank = p->rank};

    int status = put_dump(&w, run, p);
    if (w.walk.work_left <= 0)
        status = fail("refused: its shared values unfold to far more than a dump of its size holds");
    if (!status) {
        buf_add(run->out, buf_str(&w.out));
        warning(w.unnamed_calls > 0,
                "a dump of this PyTorch does not name its process groups, so only the default "
                "group is matched across ranks");
    }

    map_free(&w.group_names);
    buf_free(&w.out);
    walk_free(&w.walk);
    return status;
}
