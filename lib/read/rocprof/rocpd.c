/* rocprofv3's rocpd database. Each process has a set of tables, whose names end in its GUID; a database that
 * was merged has several sets. The views over them are slow, and leave rows out, so the tables are read. */
#include "base/message.h"
#include "read/database.h"
#include "read/rocprof/records.h"

#define PROCESS_TABLE "rocpd_info_process"

/* What differs between the versions of the schema, as parts of queries about a table R. In all queries, a
 * name in braces is that of a table of the set. */
struct schema {
    const char *times;     /* the start and the end */
    const char *instant;   /* the same of a sample */
    const char *placed_in; /* the table that has the thread, the agent, the queue and the stream */
    const char *joins;     /* that those need */
    const char *domain;    /* the name of the category of the event E */
};

static const struct schema version_3 = {
    .times = "R.start, R.[end]",
    .instant = "R.timestamp, R.timestamp",
    .placed_in = "R",
    .joins = "",
    .domain = "(select string from {string} where id = E.category_id)",
};

static const struct schema version_4 = {
    .times = "(select value from {timestamp} where id = R.start_id), "
             "(select value from {timestamp} where id = R.end_id)",
    .instant = "(select value from {timestamp} where id = R.timestamp_id), "
               "(select value from {timestamp} where id = R.timestamp_id)",
    .placed_in = "T",
    .joins = "left join {track} T on T.id = R.track_id",
    .domain = "(select name from {info_category} where id = E.category_id)",
};

/* The queries for events begin alike. An event's stack_id is what the other formats call its correlation id.
 */
#define EVENT_JOIN "left join {event} E on E.id = R.event_id"
enum { START, END, CORRELATION, OWN_COLUMNS };

/* One set of tables. */
struct table_set {
    const struct profile *p;
    struct str suffix;
    const struct schema *schema;
    struct gpu_recording *recording;
    struct rocprof_process r;
    MAP(int64_t) threads;  /* tids, by id */
    MAP(uint32_t) kernels; /* names, by id */
    struct buf scratch;
    char *table; /* the name of the one that is being read */
};

static bool set_has(struct table_set *set, const char *table, const char *column)
{
    xfree(set->table);
    set->table = xprintf("rocpd_%s%.*s", table, STR_ARG(set->suffix));
    return database_has(set->p->db, set->table, column);
}

/* Starts a query about one table, and frees `query`. It has no rows if that table is missing. */
static void open_query(struct table_set *set, struct rows *rows, const char *table, char *query)
{
    struct str rest = str_of(query), plain, name;
    struct buf sql = {0};

    while (str_split(&rest, "{", &plain)) {
        buf_add(&sql, plain);
        if (!str_split(&rest, "}", &name))
            break;
        char *quoted = sqlite3_mprintf("\"rocpd_%.*s%w\"", STR_ARG(name), set->suffix.p);
        buf_add(&sql, str_of(quoted));
        sqlite3_free(quoted);
    }

    *rows = (struct rows){0};
    if (set_has(set, table, NULL))
        rows_query(rows, set->p->db, set->p->path, set->table, buf_str(&sql).p);
    buf_free(&sql);
    xfree(query);
}

static struct rocprof_record record_of(const struct rows *rows)
{
    struct rocprof_record record = no_rocprof_record;
    record.start = rows_int(rows, START);
    record.end = rows_int(rows, END);
    record.correlation = rows_int(rows, CORRELATION);
    return record;
}

static int load_process(struct table_set *set)
{
    enum { PID, ENVIRONMENT };
    struct environment environment = environment_new();
    struct rows rows;
    size_t count = 0;

    open_query(set, &rows, "info_process", xstrdup("select pid, environment from {info_process}"));
    for (; rows_next(&rows); count++) {
        struct json_value variables = database_json(rows_text(&rows, ENVIRONMENT), &set->scratch), name,
                          value;
        set->r.process->pid = rows_int(&rows, PID);
        if (variables.type != JSON_OBJECT)
            continue;
        for (struct json_walk walk = json_walk(&variables); json_step(&walk, &name, &value);)
            environment_take(&environment, name.text, value.text);
    }
    if (count > 1)
        return fail(
            "%s: the table %s lists %zu processes, where rocprofv3 writes one; give each process's own "
            "database",
            set->p->path, set->table, count);

    struct job_place index = environment_place(&environment);
    set->r.process->own_rank = index.rank;
    set->recording->world_size = MAX(set->recording->world_size, index.world_size);
    return rows.status;
}

static int load_agents(struct table_set *set)
{
    struct rows rows;

    open_query(set, &rows, "info_agent",
               xstrdup("select id, type_index, product_name from {info_agent} where type = 'GPU'"));
    while (rows_next(&rows))
        rocprof_add_gpu(&set->r, rows_int(&rows, 0), rows_int(&rows, 1), rows_text(&rows, 2));
    return rows.status;
}

static int load_threads(struct table_set *set)
{
    struct gpu_process *process = set->r.process;
    struct rows rows;

    open_query(set, &rows, "info_thread", xstrdup("select id, tid, name from {info_thread}"));
    while (rows_next(&rows)) {
        uint32_t lane = gpu_thread(process, rows_int(&rows, 1));
        process->t.lanes.v[lane].name = timeline_name(&process->t, rows_text(&rows, 2));
        *map_at(&set->threads, KEY(rows_int(&rows, 0))) = rows_int(&rows, 1);
    }
    return rows.status;
}

static int load_symbols(struct table_set *set)
{
    struct rows rows;

    /* rocprofv3 makes all tables, even those that stay empty. */
    if (!set_has(set, "kernel_dispatch", NULL) || !set_has(set, "info_kernel_symbol", NULL))
        return fail("%s: the rocpd database lacks the table %s; copy or record it again", set->p->path,
                    set->table);

    open_query(
        set, &rows, "info_kernel_symbol",
        xstrdup("select id, coalesce(nullif(display_name, ''), kernel_name) from {info_kernel_symbol}"));
    while (rows_next(&rows))
        *map_at(&set->kernels, KEY(rows_int(&rows, 0))) = rocprof_kernel_name(&set->r, rows_text(&rows, 1));
    return rows.status;
}

static int load_kernels(struct table_set *set)
{
    enum { KERNEL = OWN_COLUMNS, AGENT, QUEUE, STREAM };
    const struct schema *schema = set->schema;
    const char *in = schema->placed_in;
    struct rows rows;

    open_query(set, &rows, "kernel_dispatch",
               xprintf("select %s, E.stack_id, R.kernel_id, %s.agent_id, %s.queue_id, %s.stream_id "
                       "from {kernel_dispatch} R %s " EVENT_JOIN "%s",
                       schema->times, in, in, in, schema->joins,
                       set->recording->is_survey ? " limit 1" : ""));
    while (rows_next(&rows)) {
        struct rocprof_record record = record_of(&rows);
        record.agent = rows_int(&rows, AGENT);
        record.queue = rows_int(&rows, QUEUE);
        record.stream = rows_int(&rows, STREAM);
        rocprof_add_kernel(&set->r, &record, *map_at(&set->kernels, KEY(rows_int(&rows, KERNEL))));
    }
    return rows.status;
}

static int load_copies(struct table_set *set)
{
    enum { NAME = OWN_COLUMNS, SOURCE, TARGET, SIZE, STREAM };
    const struct schema *schema = set->schema;
    struct rows rows;

    open_query(
        set, &rows, "memory_copy",
        xprintf("select %s, E.stack_id, (select string from {string} where id = R.name_id), "
                "R.src_agent_id, R.dst_agent_id, R.size, %s.stream_id from {memory_copy} R %s " EVENT_JOIN,
                schema->times, schema->placed_in, schema->joins));
    while (rows_next(&rows)) {
        struct rocprof_record record = record_of(&rows);
        record.source_agent = rows_int(&rows, SOURCE);
        record.agent = rows_int(&rows, TARGET);
        record.size = rows_int(&rows, SIZE);
        record.stream = rows_int(&rows, STREAM);
        rocprof_add_copy(&set->r, &record, rows_text(&rows, NAME));
    }
    return rows.status;
}

/* The name of a ROCTx range is that of its function. Its message stands in the event's extdata. */
static int add_regions(struct table_set *set, struct rows *rows)
{
    enum { THREAD = OWN_COLUMNS, DOMAIN, NAME, EXTRA };
    struct buf plain = {0};

    while (rows_next(rows)) {
        struct rocprof_record record = record_of(rows);
        const int64_t *tid = map_find(&set->threads, KEY(rows_int(rows, THREAD)));
        record.thread = tid ? *tid : rows_int(rows, THREAD);

        struct json_value extra = database_json(rows_text(rows, EXTRA), &set->scratch);
        struct json_value message = json_member(&extra, "message");
        struct str name = message.type == JSON_STRING ? json_plain(&message, &plain) : rows_text(rows, NAME);
        rocprof_add_region(&set->r, &record, rows_text(rows, DOMAIN), name);
    }

    buf_free(&plain);
    return rows->status;
}

static int load_regions(struct table_set *set)
{
    const struct schema *schema = set->schema;
    struct rows rows;

    open_query(
        set, &rows, "region",
        xprintf("select %s, E.stack_id, %s.tid, %s, (select string from {string} where id = R.name_id), "
                "E.extdata from {region} R %s " EVENT_JOIN,
                schema->times, schema->placed_in, schema->domain, schema->joins));
    return add_regions(set, &rows);
}

/* ROCTx's marks are samples. Those with no message are of counters. */
static int load_marks(struct table_set *set)
{
    struct rows rows;

    open_query(set, &rows, "sample",
               xprintf("select %s, null, T.tid, null, null, E.extdata from {sample} R "
                       "left join {track} T on T.id = R.track_id " EVENT_JOIN
                       " where E.extdata like '%%\"message\"%%'",
                       set->schema->instant));
    return add_regions(set, &rows);
}

static int load_set(const struct profile *p, struct gpu_recording *recording, struct str suffix)
{
    static int (*const parts[])(struct table_set *) = {load_process, load_agents, load_threads, load_symbols,
                                                       load_kernels, load_copies, load_regions, load_marks};
    struct table_set set = {.p = p, .suffix = suffix, .recording = recording};
    int status = 0;

    set.r.process = gpu_process(recording, suffix);
    set.schema = set_has(&set, "timestamp", NULL) ? &version_4 : &version_3;

    /* One kernel tells a survey all that it asks. */
    for (size_t i = 0; i < COUNT_OF(parts) && !status; i++)
        if (!recording->is_survey || !set.r.process->has_kernels)
            status = parts[i](&set);

    rocprof_end_process(&set.r);
    map_free(&set.threads);
    map_free(&set.kernels);
    buf_free(&set.scratch);
    xfree(set.table);
    return status;
}

static int load(const struct profile *p, struct gpu_recording *recording)
{
    struct intern suffixes = {0};
    struct rows rows;

    rows_query(&rows, p->db, p->path, "sqlite_master",
               "select name from sqlite_master where type = 'table' and name glob '" PROCESS_TABLE "*'");
    while (rows_next(&rows))
        if (str_starts(rows_text(&rows, 0), PROCESS_TABLE))
            intern_add(&suffixes, str_after(rows_text(&rows, 0), strlen(PROCESS_TABLE)));

    int status = rows.status;
    if (!status && !suffixes.items.n)
        status = fail("%s: the rocpd database lacks the table " PROCESS_TABLE "; copy or record it again",
                      p->path);
    vec_each (suffix, &suffixes.items)
        if (!status)
            status = load_set(p, recording, *suffix);

    intern_free(&suffixes);
    return status;
}

static int read_database(struct reading *run, struct profile *p)
{
    struct gpu_recording recording = gpu_recording_new(run);

    int status = load(p, &recording);
    if (!status) {
        warning(!gpu_has_kernels(&recording),
                "%s: it holds no kernels; record with "
                "--kernel-trace",
                p->path);
        gpu_put(run, p, &recording, (struct source){0});
    }

    gpu_recording_free(&recording);
    return status;
}

static void survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    if (depth == SURVEY_HEAD) {
        s->wants_whole = true;
        return;
    }

    struct gpu_recording recording = gpu_recording_new(NULL);
    if (!load(p, &recording))
        gpu_survey(&recording, s);
    gpu_recording_free(&recording);
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    bool fits =
        database_has_like(p->db, "rocpd_info_*") || database_has_like(p->db, "rocpd_kernel_dispatch*");
    return fits ? RICH_ROCPD : 0;
}

const struct format rocpd_format = {
    .name = "rocpd", .content = HOLDS_TIMELINE, .detect = detect, .survey = survey, .read = read_database};
