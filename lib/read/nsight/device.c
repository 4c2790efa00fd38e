/* The tables of Nsight's export that hold what the devices did. The names are those of PyTorch's traces. */
#include <inttypes.h>

#include "base/message.h"
#include "base/sort.h"
#include "read/nsight/export.h"

/* All of these tables begin alike. */
#define DEVICE_COLUMNS "start,end,?globalPid,?deviceId,?streamId,?correlationId,?graphNodeId"
enum { START, END, PROCESS, DEVICE, STREAM, CORRELATION, GRAPH_NODE, OWN_COLUMNS };

/* What CUPTI writes for a wait that concerns no one stream, and what PyTorch makes of that. */
#define CUPTI_NO_STREAM INT64_C(0xffffffff)
enum { NO_STREAM = -1 };

/* The C++ ABI's demangler. Returns a text that the caller frees, or NULL. */
char *cxa_demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

/* A row that is being added. */
struct device_row {
    struct gpu_process *process;
    struct gpu_event event;
};

static struct device_row device_row(struct nsight_export *e, const struct rows *rows)
{
    struct gpu_process *process = nsight_process(e, rows_int(rows, PROCESS));
    int64_t stream = rows_int(rows, STREAM);
    if (stream == CUPTI_NO_STREAM)
        stream = NO_STREAM;

    return (struct device_row){process,
                               {.start = rows_int(rows, START),
                                .end = rows_int(rows, END),
                                .correlation = rows_int(rows, CORRELATION),
                                .in_graph = rows_int(rows, GRAPH_NODE) > 0,
                                .lane = gpu_stream(process, rows_int(rows, DEVICE), stream)}};
}

/* The word of a number of one of CUPTI's enums. That of number 0 is `words[0]`. */
static const char *word_for(int64_t number, const char *const *words, size_t count, const char *otherwise)
{
    return number >= 0 && (uint64_t)number < count && words[number] ? words[number] : otherwise;
}

enum { MANGLED_NAME = OWN_COLUMNS, DEMANGLED_NAME, SHORT_NAME };

/* Nsight demangles in a style of its own, such as kernel<(int)4>. PyTorch uses the ABI's demangler. */
static uint32_t kernel_name(const struct nsight_export *e, struct timeline *t, const struct rows *rows)
{
    struct str mangled = nsight_string(e, rows_int(rows, MANGLED_NAME));
    int status;
    char *demangled = str_starts(mangled, "_Z") ? cxa_demangle(mangled.p, NULL, NULL, &status) : NULL;

    struct str text = str_of(demangled);
    if (!text.n)
        text = nsight_string(e, rows_int(rows, DEMANGLED_NAME));
    if (!text.n)
        text = nsight_string(e, rows_int(rows, SHORT_NAME));
    if (!text.n)
        text = mangled;

    uint32_t name = timeline_name(t, text);
    xfree(demangled);
    return name;
}

int nsight_load_kernels(struct nsight_export *e)
{
    const struct profile *p = e->p;
    MAP(uint32_t) names = {0};
    struct rows rows;

    /* One of the names must be there. */
    if (database_has(p->db, NSIGHT_KERNELS, "shortName"))
        rows_open(&rows, p->db, p->path, NSIGHT_KERNELS,
                  DEVICE_COLUMNS ",?mangledName,?demangledName,shortName");
    else
        rows_open(&rows, p->db, p->path, NSIGHT_KERNELS,
                  DEVICE_COLUMNS ",?mangledName,demangledName,?shortName");

    while (rows_next(&rows)) {
        struct device_row row = device_row(e, &rows);
        uint32_t *name = map_at(&names, KEY(e->last_key, rows_int(&rows, MANGLED_NAME),
                                            rows_int(&rows, DEMANGLED_NAME), rows_int(&rows, SHORT_NAME)));
        if (!*name)
            *name = kernel_name(e, &row.process->t, &rows);

        row.event.name = *name;
        gpu_add_kernel(row.process, row.event);
    }

    map_free(&names);
    return rows.status;
}

/* By default, Nsight records the launch of a CUDA graph as one piece of work. */
int nsight_load_graphs(struct nsight_export *e)
{
    enum { GRAPH = OWN_COLUMNS };
    struct buf name = {0};
    struct rows rows;

    for (rows_open(&rows, e->p->db, e->p->path, NSIGHT_GRAPHS, DEVICE_COLUMNS ",?graphId");
         rows_next(&rows);) {
        struct device_row row = device_row(e, &rows);

        name.n = 0;
        buf_text(&name, "CUDA graph");
        if (rows_int(&rows, GRAPH) != NONE)
            buf_printf(&name, " %" PRId64, rows_int(&rows, GRAPH));
        row.event.name = timeline_name(&row.process->t, buf_str(&name));
        row.event.in_graph = true;
        gpu_add_kernel(row.process, row.event);
    }

    warning(
        name.n && !e->recording.is_survey,
        "%s: its CUDA graphs were recorded whole, so communication inside them counts as computing; record "
        "with --cuda-graph-trace=node",
        e->p->path);
    buf_free(&name);
    return rows.status;
}

static const char *memory_word(int64_t kind)
{
    static const char *const words[] = {"Pageable", "Pinned",        "Device",        "Array",
                                        "Managed",  "Device Static", "Managed Static"};
    return word_for(kind, words, COUNT_OF(words), "Unknown");
}

int nsight_load_copies(struct nsight_export *e)
{
    enum { BYTES = OWN_COLUMNS, COPY_KIND, SOURCE_KIND, TARGET_KIND };
    /* The last three are migrations of unified memory. */
    static const char *const directions[] = {NULL,   "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                             "DtoA", "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
    struct buf name = {0};
    struct rows rows;

    rows_open(&rows, e->p->db, e->p->path, "CUPTI_ACTIVITY_KIND_MEMCPY",
              DEVICE_COLUMNS ",?bytes,?copyKind,?srcKind,?dstKind");
    while (rows_next(&rows)) {
        struct device_row row = device_row(e, &rows);

        name.n = 0;
        buf_printf(&name, "Memcpy %s (%s -> %s)",
                   word_for(rows_int(&rows, COPY_KIND), directions, COUNT_OF(directions), "Unknown"),
                   memory_word(rows_int(&rows, SOURCE_KIND)), memory_word(rows_int(&rows, TARGET_KIND)));
        row.event.name = name_add(&row.process->t.names, buf_str(&name));
        gpu_add_copy(row.process, row.event, rows_int(&rows, BYTES));
    }

    buf_free(&name);
    return rows.status;
}

int nsight_load_fills(struct nsight_export *e)
{
    enum { BYTES = OWN_COLUMNS, MEMORY_KIND };
    struct buf name = {0};
    struct rows rows;

    rows_open(&rows, e->p->db, e->p->path, "CUPTI_ACTIVITY_KIND_MEMSET", DEVICE_COLUMNS ",?bytes,?memKind");
    while (rows_next(&rows)) {
        struct device_row row = device_row(e, &rows);

        name.n = 0;
        buf_printf(&name, "Memset (%s)", memory_word(rows_int(&rows, MEMORY_KIND)));
        row.event.name = name_add(&row.process->t.names, buf_str(&name));
        gpu_add_copy(row.process, row.event, rows_int(&rows, BYTES));
    }

    buf_free(&name);
    return rows.status;
}

/* A call of cudaEventRecord. */
struct event_record {
    int64_t process, event, call, stream;
};

typedef VEC(struct event_record) event_records;

static bool record_before(const struct event_record *a, const struct event_record *b)
{
    if (a->process != b->process)
        return a->process < b->process;
    if (a->event != b->event)
        return a->event < b->event;
    return a->call < b->call;
}

SORT_DEFINE(sort_records, struct event_record, record_before(a, b))

static int load_event_records(struct nsight_export *e, event_records *records)
{
    enum { OWNER, EVENT, CALL, ON_STREAM };
    struct rows rows;

    rows_open(&rows, e->p->db, e->p->path, "CUPTI_ACTIVITY_KIND_CUDA_EVENT",
              "?globalPid,?eventId,?correlationId,?streamId");
    while (rows_next(&rows)) {
        struct event_record record = {rows_int(&rows, OWNER), rows_int(&rows, EVENT), rows_int(&rows, CALL),
                                      rows_int(&rows, ON_STREAM)};
        if (record.event != NONE && record.call != NONE)
            vec_push(records, record);
    }

    sort_records(records->v, records->n);
    return rows.status;
}

/* An event is recorded again and again, and a wait means the latest time. Calls are numbered in their order.
 */
static struct event_record awaited_record(const event_records *records, struct event_record wait)
{
    size_t later;
    FIRST_WHERE(later, records->n, !record_before(&records->v[later], &wait));

    if (later && records->v[later - 1].process == wait.process && records->v[later - 1].event == wait.event)
        return records->v[later - 1];
    return (struct event_record){.call = NONE, .stream = NONE};
}

int nsight_load_syncs(struct nsight_export *e)
{
    enum { SYNC_TYPE = OWN_COLUMNS, EVENT };
    static const char *const names[] = {NULL, "Event Sync", "Stream Wait Event", "Stream Sync",
                                        "Context Sync"};
    event_records records = {0};
    struct rows rows;

    if (load_event_records(e, &records)) {
        vec_free(&records);
        return -1;
    }

    rows_open(&rows, e->p->db, e->p->path, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
              DEVICE_COLUMNS ",?syncType,?eventId");
    while (rows_next(&rows)) {
        struct device_row row = device_row(e, &rows);
        struct event_record wait = {.process = rows_int(&rows, PROCESS),
                                    .event = rows_int(&rows, EVENT),
                                    .call = row.event.correlation};
        struct event_record awaited = awaited_record(&records, wait);

        const char *name = word_for(rows_int(&rows, SYNC_TYPE), names, COUNT_OF(names), "Unknown");
        row.event.name = name_add(&row.process->t.names, str_of(name));
        gpu_add_sync(row.process, row.event, awaited.stream, awaited.call);
    }

    vec_free(&records);
    return rows.status;
}
