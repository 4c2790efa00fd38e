/* The SQLite export of Nsight Systems: its strings, its processes, and what it says of the whole session. */
#include "read/nsight/export.h"

#include "base/message.h"

/* A global id holds the machine, the pid and the tid, from its high bits to its low ones. */
enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };

#define RECORD_AGAIN "record with --trace=cuda,nvtx, and export all tables"

typedef int load_function(struct nsight_export *e);

struct gpu_process *nsight_process(struct nsight_export *e, int64_t global_id)
{
    bool is_known = global_id != NONE && !e->names_no_processes;
    int64_t key = is_known ? (int64_t)((uint64_t)global_id >> ID_BITS) : NONE;

    if (!e->last_process || key != e->last_key) {
        e->last_process = gpu_process(&e->recording, KEY(key));
        e->last_key = key;
    }
    if (global_id != NONE)
        e->last_process->pid = (int64_t)((uint64_t)global_id >> ID_BITS & ID_MASK);
    return e->last_process;
}

uint32_t nsight_thread(struct gpu_process *process, int64_t global_tid)
{
    return gpu_thread(process, global_tid == NONE ? NONE : global_tid & ID_MASK);
}

struct str nsight_string(const struct nsight_export *e, int64_t id)
{
    const uint32_t *text = id == NONE ? NULL : map_find(&e->strings, KEY(id));
    return name_text(&e->texts, text ? *text : 0);
}

static int load_strings(struct nsight_export *e)
{
    const struct profile *p = e->p;
    struct rows rows;

    if (!database_has(p->db, "StringIds", NULL))
        return fail(
            "%s: the export of Nsight Systems lacks the table StringIds, which holds all names; export "
            "it again with all tables",
            p->path);

    for (rows_open(&rows, p->db, p->path, "StringIds", "id,value"); rows_next(&rows);)
        *map_at(&e->strings, KEY(rows_int(&rows, 0))) = name_add(&e->texts, rows_text(&rows, 1));
    return rows.status;
}

static void take_variable(struct environment *environment, struct str assignment)
{
    struct str name;
    if (str_split(&assignment, "=", &name))
        environment_take(environment, name, assignment);
}

/* Newer exports have a row for each variable. Older ones have only a list, between semicolons. */
static int load_environment(struct nsight_export *e)
{
    const struct profile *p = e->p;
    struct environment *environment = &e->recording.environment;
    struct rows rows;

    for (rows_open(&rows, p->db, p->path, "TARGET_INFO_SYSTEM_ENV", "?name,?value"); rows_next(&rows);) {
        struct str list = rows_text(&rows, 1), assignment;
        while (str_is(rows_text(&rows, 0), "DeviceEnvironment") && str_split(&list, ";", &assignment))
            take_variable(environment, assignment);
    }
    if (rows.status)
        return -1;

    for (rows_open(&rows, p->db, p->path, "META_DATA_CAPTURE", "?name,?value"); rows_next(&rows);)
        if (str_ends(rows_text(&rows, 0), "ENVIRONMENT_VARIABLE"))
            take_variable(environment, rows_text(&rows, 1));
    return rows.status;
}

static int load_mpi_ranks(struct nsight_export *e)
{
    struct rows rows;
    for (rows_open(&rows, e->p->db, e->p->path, "MPI_RANKS", "?globalTid,?rank"); rows_next(&rows);)
        nsight_process(e, rows_int(&rows, 0))->own_rank = rows_int(&rows, 1);
    return rows.status;
}

/* Times count from the start of the session, unless the export was made with --ts-normalize. */
static int load_start_time(struct nsight_export *e)
{
    struct gpu_recording *r = &e->recording;
    struct rows rows;

    rows_open(&rows, e->p->db, e->p->path, "TARGET_INFO_SESSION_START_TIME", "?utcEpochNs");
    while (rows_next(&rows))
        r->base = MAX(rows_int(&rows, 0), 0);

    vec_each (process, &r->processes)
        if ((*process)->start >= r->base)
            r->base = 0;
    return rows.status;
}

static int load_hardware(struct nsight_export *e)
{
    struct rows rows;

    for (rows_open(&rows, e->p->db, e->p->path, "TARGET_INFO_GPU", "?name,?cuDevice,?totalMemory");
         rows_next(&rows);) {
        vec_each (each, &e->recording.processes) {
            struct timeline *t = &(*each)->t;
            if (t->hardware && rows_int(&rows, 1) != (*each)->device)
                continue;
            t->hardware = timeline_name(t, rows_text(&rows, 0));
            t->capacity = rows_int(&rows, 2);
        }
    }
    return rows.status;
}

/* Without kernels, the processes that are ranks show only on the host. */
static int load_host_if_alone(struct nsight_export *e)
{
    if (gpu_has_kernels(&e->recording))
        return 0;
    return nsight_load_copies(e) || nsight_load_calls(e) || nsight_load_ranges(e) ? -1 : 0;
}

static int survey_memberships(struct nsight_export *e)
{
    sqlite3 *db = e->p->db;
    bool has_payloads = database_has(db, NSIGHT_RANGES, "binaryData") ||
                        database_has(db, NSIGHT_RANGES, "jsonText") ||
                        database_has(db, NSIGHT_RANGES, "jsonTextId");
    if (!has_payloads || !database_has(db, "StringIds", NULL))
        return 0;
    return load_strings(e) || nsight_load_memberships(e) ? -1 : 0;
}

/* `parts` ends with NULL. Free the export whatever this returns. */
static int load(struct nsight_export *e, load_function *const *parts)
{
    sqlite3 *db = e->p->db;
    e->names_no_processes =
        database_has(db, NSIGHT_KERNELS, NULL) && !database_has(db, NSIGHT_KERNELS, "globalPid");

    for (; *parts; parts++)
        if ((*parts)(e))
            return -1;
    return 0;
}

static void export_free(struct nsight_export *e)
{
    gpu_recording_free(&e->recording);
    intern_free(&e->texts);
    map_free(&e->strings);
}

static bool has_events(sqlite3 *db)
{
    return database_has_like(db, "CUPTI_ACTIVITY_KIND_*") || database_has(db, NSIGHT_RANGES, NULL);
}

static bool has_launches(const struct gpu_recording *r)
{
    vec_each (process, &r->processes)
        vec_each (name, &(*process)->t.names.items)
            if (str_starts(*name, "cudaLaunchKernel") || str_starts(*name, "cuLaunchKernel"))
                return true;
    return false;
}

/* Nsight makes a table only when it has a row for it, so one that is missing need not be lost. */
static int check_tables(const struct nsight_export *e)
{
    const struct profile *p = e->p;

    if (!has_events(p->db))
        return fail("%s: the export of Nsight Systems has no table of kernels, CUDA calls or NVTX ranges, "
                    "such as " NSIGHT_KERNELS "; " RECORD_AGAIN,
                    p->path);
    if (!database_has(p->db, NSIGHT_KERNELS, NULL) && !gpu_has_kernels(&e->recording) &&
        has_launches(&e->recording))
        return fail("%s: the export of Nsight Systems has launches but lacks the table " NSIGHT_KERNELS
                    "; " RECORD_AGAIN,
                    p->path);
    return 0;
}

static int read_export(struct reading *run, struct profile *p)
{
    static load_function *const parts[] = {load_strings,
                                           nsight_load_kernels,
                                           nsight_load_graphs,
                                           nsight_load_copies,
                                           nsight_load_fills,
                                           nsight_load_syncs,
                                           nsight_load_calls,
                                           nsight_load_overhead,
                                           nsight_load_ranges,
                                           nsight_load_thread_names,
                                           load_environment,
                                           load_mpi_ranks,
                                           load_start_time,
                                           load_hardware,
                                           NULL};
    struct nsight_export e = {.p = p, .recording = gpu_recording_new(run)};

    int status = load(&e, parts);
    if (!status)
        status = check_tables(&e);
    if (!status) {
        warning(!gpu_has_kernels(&e.recording),
                "%s: it holds no kernels (the table " NSIGHT_KERNELS " is missing or empty); " RECORD_AGAIN,
                p->path);
        gpu_put(run, p, &e.recording, (struct source){0});
    }

    export_free(&e);
    return status;
}

/* What the environment says depends on how many processes there are, and only the kernels tell that. */
static void survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    static load_function *const parts[] = {
        nsight_load_kernels, nsight_load_graphs, load_host_if_alone, survey_memberships,
        load_environment,    load_mpi_ranks,     load_start_time,    NULL};
    if (depth == SURVEY_HEAD) {
        s->wants_whole = true;
        return;
    }

    struct nsight_export e = {.p = p, .recording = gpu_recording_new(NULL)};
    if (!load(&e, parts))
        gpu_survey(&e.recording, s);
    export_free(&e);
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return has_events(p->db) || database_has(p->db, "StringIds", NULL) ? RICH_TRACE : 0;
}

const struct format nsight_format = {.name = "nsight-sqlite",
                                     .content = HOLDS_TIMELINE,
                                     .detect = detect,
                                     .survey = survey,
                                     .read = read_export};
