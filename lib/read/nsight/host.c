/* The tables of Nsight's export that hold what the host's threads did. */
#include "read/nsight/export.h"
#include "read/nsight/payloads.h"

/* All of these tables begin alike. */
enum { START, END, THREAD, OWN_COLUMNS };

/* The eventType of NVTX's rows. Those of text files, NVTXT, have numbers of their own. */
enum { MARK = 34, PUSH_POP = 59, START_END = 60, TEXT_MARK = 65, TEXT_PUSH_POP = 70, TEXT_START_END = 71 };

typedef void add_function(struct gpu_process *process, struct gpu_event event);

/* cudaLaunchKernel_v7000 is cudaLaunchKernel since CUDA 7. A short number, as in cuMemAlloc_v2, is part of
 * the name. */
static struct str without_version(struct str name)
{
    enum { SHORTEST_VERSION = 4 };
    struct str stem = name;
    while (stem.n && is_digit(stem.p[stem.n - 1]))
        stem.n--;

    if (name.n - stem.n >= SHORTEST_VERSION && str_ends(stem, "_v"))
        name.n = stem.n - strlen("_v");
    return name;
}

static int load_named(struct nsight_export *e, const char *table, add_function *add)
{
    enum { NAME = OWN_COLUMNS, CORRELATION };
    MAP(uint32_t) names = {0};
    struct rows rows;

    rows_open(&rows, e->p->db, e->p->path, table, "start,end,?globalTid,?nameId,?correlationId");
    while (rows_next(&rows)) {
        int64_t thread = rows_int(&rows, THREAD), name_id = rows_int(&rows, NAME);
        struct gpu_process *process = nsight_process(e, thread);

        uint32_t *name = map_at(&names, KEY(e->last_key, name_id));
        if (!*name)
            *name = timeline_name(&process->t, without_version(nsight_string(e, name_id)));

        add(process, (struct gpu_event){.start = rows_int(&rows, START),
                                        .end = rows_int(&rows, END),
                                        .correlation = rows_int(&rows, CORRELATION),
                                        .name = *name,
                                        .lane = nsight_thread(process, thread)});
    }

    map_free(&names);
    return rows.status;
}

int nsight_load_calls(struct nsight_export *e)
{
    return load_named(e, NSIGHT_CALLS, gpu_add_call);
}

int nsight_load_overhead(struct nsight_export *e)
{
    return load_named(e, "CUPTI_ACTIVITY_KIND_OVERHEAD", gpu_add_overhead);
}

enum { TYPE = OWN_COLUMNS, TEXT, TEXT_ID, JSON_TEXT, JSON_TEXT_ID, BINARY };

/* A text stands in its row, or among the strings. */
static struct str text_or_string(const struct nsight_export *e, const struct rows *rows, int text, int id)
{
    struct str own = rows_text(rows, text);
    return own.n ? own : nsight_string(e, rows_int(rows, id));
}

/* NONE for a row that only names something, and for a range that was still open when the recording ended. */
static int64_t range_end(const struct rows *rows)
{
    switch (rows_int(rows, TYPE)) {
    case MARK:
    case TEXT_MARK:
        return rows_int(rows, START);
    case NONE:
    case PUSH_POP:
    case START_END:
    case TEXT_PUSH_POP:
    case TEXT_START_END:
        return rows_int(rows, END);
    default:
        return NONE;
    }
}

static struct payload payload_of(struct nsight_export *e, struct payload_schemas *schemas,
                                 const struct rows *rows, struct str text)
{
    struct payload payload = no_payload;
    if (!str_starts(text, "nccl"))
        return payload;

    payload_from_bytes(schemas, rows_bytes(rows, BINARY), &payload);
    payload_from_json(schemas, text_or_string(e, rows, JSON_TEXT, JSON_TEXT_ID), &payload);

    /* These give the rank and the size in the communicator that they start from. */
    if (str_is(text, "ncclCommSplit") || str_is(text, "ncclCommShrink"))
        payload.rank = NONE;
    return payload;
}

static void add_membership(struct nsight_export *e, struct payload_schemas *schemas, const struct rows *rows)
{
    struct payload payload = payload_of(e, schemas, rows, text_or_string(e, rows, TEXT, TEXT_ID));
    if (payload.communicator != NONE)
        gpu_add_membership(nsight_process(e, rows_int(rows, THREAD)), &payload);
}

static void add_range(struct nsight_export *e, struct payload_schemas *schemas, const struct rows *rows)
{
    struct gpu_event range = {.start = rows_int(rows, START), .end = range_end(rows)};
    if (range.end == NONE)
        return;

    struct str text = text_or_string(e, rows, TEXT, TEXT_ID);
    struct payload payload = payload_of(e, schemas, rows, text);

    int64_t thread = rows_int(rows, THREAD);
    struct gpu_process *process = nsight_process(e, thread);
    range.lane = nsight_thread(process, thread);
    gpu_add_range(process, range, text, &payload);
}

typedef void take_range(struct nsight_export *e, struct payload_schemas *schemas, const struct rows *rows);

static int each_range(struct nsight_export *e, take_range *take)
{
    struct payload_schemas schemas = {0};
    struct rows rows = {.status = payload_schemas_load(&schemas, e->p)};

    if (!rows.status)
        rows_open(&rows, e->p->db, e->p->path, NSIGHT_RANGES,
                  "start,end,?globalTid,?eventType,?text,?textId,?jsonText,?jsonTextId,?binaryData");
    while (rows_next(&rows))
        take(e, &schemas, &rows);

    payload_schemas_free(&schemas);
    return rows.status;
}

int nsight_load_ranges(struct nsight_export *e)
{
    return each_range(e, add_range);
}

int nsight_load_memberships(struct nsight_export *e)
{
    return each_range(e, add_membership);
}

/* A thread can have several names. The one of the highest priority counts. */
int nsight_load_thread_names(struct nsight_export *e)
{
    enum { GLOBAL_TID, NAME, PRIORITY };
    MAP(int64_t) priorities = {0};
    struct rows rows;

    for (rows_open(&rows, e->p->db, e->p->path, "ThreadNames", "?globalTid,?nameId,?priority");
         rows_next(&rows);) {
        int64_t thread = rows_int(&rows, GLOBAL_TID), priority = MAX(rows_int(&rows, PRIORITY), 0);
        int64_t *highest = map_at(&priorities, KEY(thread));
        struct gpu_process *process = nsight_process(e, thread);
        if (priority < *highest || !process->t.events.n)
            continue;

        *highest = priority;
        uint32_t lane = nsight_thread(process, thread);
        process->t.lanes.v[lane].name = timeline_name(&process->t, nsight_string(e, rows_int(&rows, NAME)));
    }

    map_free(&priorities);
    return rows.status;
}
