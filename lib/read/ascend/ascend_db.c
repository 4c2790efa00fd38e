/* Ascend's profiler database: ascend_pytorch_profiler_N.db and msprof_N.db. */
#include "read/ascend/ascend.h"
#include "read/ascend/db_loader.h"
#include "read/ascend/memory.h"
#include "read/ascend/metadata.h"
#include "read/survey.h"

static int load_names(struct db_loader *l, id_index *names, const char *table, const char *columns)
{
    struct rows rows;
    FOR_ROWS(l, rows, table, columns)
    index_add(names, db_key_of(rows_int(&rows, 0)), timeline_name(&l->t, rows_text(&rows, 1)));
    index_build(names);
    return rows.status;
}

static int load_all_names(struct db_loader *l)
{
    return load_names(l, &l->strings, "STRING_IDS", "id,value") ||
           load_names(l, &l->transports, "ENUM_HCCL_TRANSPORT_TYPE", "id,name") ||
           load_names(l, &l->links, "ENUM_HCCL_LINK_TYPE", "id,name") ||
           load_names(l, &l->rdma_types, "ENUM_HCCL_RDMA_TYPE", "id,name");
}

static int load_metadata(struct db_loader *l)
{
    struct rows rows;
    metadata_load_groups(&l->t, l->p->metadata);
    FOR_ROWS(l, rows, "META_DATA", "?name,?value")
    {
        if (str_is(rows_text(&rows, 0), "parallel_group_info"))
            metadata_parse_groups(&l->t, rows_text(&rows, 1));
        else if (str_is(rows_text(&rows, 0), "distributed_args"))
            l->p->world_size = metadata_parse_world_size(rows_text(&rows, 1));
    }
    return rows.status;
}

static int load_hardware(struct db_loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "NPU_INFO", "?name")
    {
        l->t.hardware = timeline_name(&l->t, rows_text(&rows, 0));
    }
    return rows.status;
}

static int load_frequency(struct db_loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "AICORE_FREQ", "timestampNs,freq,?deviceId")
    {
        char digits[NUMBER_SIZE];
        struct event counter = {.ts = rows_int(&rows, 0),
                                .name = timeline_name(&l->t, STR("AI Core Freq")),
                                .lane = timeline_numbered_lane(&l->t, NONE, NONE)};
        if (counter.ts == NONE || rows_int(&rows, 1) == NONE)
            continue;
        timeline_set_value(&l->t, &counter, str_between(digits, format_int(digits, rows_int(&rows, 1))));
        db_set_device(&l->t, &counter, rows_int(&rows, 2));
        vec_push(&l->t.events, counter);
    }
    return rows.status;
}

/* The three columns from `first` on. */
static struct memory_totals totals_at(const struct rows *rows, int first)
{
    return (struct memory_totals){rows_int(rows, first), rows_int(rows, first + 1),
                                  rows_int(rows, first + 2)};
}

static int load_memory(struct db_loader *l)
{
    enum { M_NAME, M_DEVICE, M_TOTALS, M_SIZE = M_TOTALS + 3, M_RELEASE, M_STREAM = M_RELEASE + 3 };
    struct rows rows;
    if (!(l->keep & (KEEP_ALLOCATIONS | KEEP_COUNTERS)))
        return 0;

    /* The graph engine has an allocator of its own. Its blocks are those with no stream. */
    bool shows_streams = false;
    FOR_ROWS(l, rows, "OP_MEMORY", "?streamPtr")
    {
        shows_streams |= rows_int(&rows, 0) != NONE;
    }
    if (rows.status)
        return -1;

    FOR_ROWS(l, rows, "OP_MEMORY",
             "?name,?deviceId,?allocationTime,?allocationTotalAllocated,?allocationTotalReserved,?size,"
             "?releaseTime,?releaseTotalAllocated,?releaseTotalReserved,?streamPtr")
    {
        if (shows_streams && rows_int(&rows, M_STREAM) == NONE)
            continue;

        struct memory_block block = {.op = db_name_at(l, &l->strings, &rows, M_NAME),
                                     .size = rows_int(&rows, M_SIZE),
                                     .device = rows_int(&rows, M_DEVICE),
                                     .taken = totals_at(&rows, M_TOTALS),
                                     .released = totals_at(&rows, M_RELEASE)};
        ascend_add_block(&l->t, &block);
    }
    if (rows.status)
        return -1;

    FOR_ROWS(l, rows, "MEMORY_RECORD", "?component,?deviceId,?timestamp,?totalAllocated,?totalReserved")
    {
        struct str component = timeline_text(&l->t, db_name_at(l, &l->strings, &rows, M_NAME));
        ascend_add_totals(&l->t, component, rows_int(&rows, M_DEVICE), totals_at(&rows, M_TOTALS));
    }
    return rows.status;
}

static int read_database(struct reading *run, struct profile *p)
{
    static int (*const parts[])(struct db_loader *) = {load_all_names, load_metadata,  db_load_host,
                                                       db_load_device, load_frequency, load_hardware,
                                                       load_memory};
    struct db_loader l = {.p = p, .keep = run->keep};
    int status = 0;
    timeline_init(&l.t);
    for (size_t i = 0; i < COUNT_OF(parts) && !status; i++)
        status = parts[i](&l) ? -1 : 0;

    id_index *const indexes[] = {&l.strings, &l.transports,   &l.links, &l.rdma_types, &l.connections,
                                 &l.stacks,  &l.named_owners, &l.tasks, &l.owners,     &l.operator_links};
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        vec_free(indexes[i]);
    map_free(&l.kernels);
    vec_each (pipes, &l.pipes)
        buf_free(pipes);
    map_free(&l.pipes);
    map_free(&l.subtasks_seen);

    if (!status) {
        l.t.level = ascend_level(&l.t);
        ascend_finish(run, p, &l.t);
        put_timeline(run, p, &l.t, (struct source){0}, 0);
    }
    timeline_free(&l.t);
    return status;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    if (!database_has(p->db, "STRING_IDS", NULL))
        return 0;
    if (database_has(p->db, "PYTORCH_API", NULL))
        return RICH_PYTORCH_DB;
    return database_has(p->db, "TASK", NULL) || database_has(p->db, "CANN_API", NULL) ? RICH_MSPROF_DB : 0;
}

const struct format ascend_db_format = {.name = "ascend-db",
                                        .content = HOLDS_TIMELINE,
                                        .detect = detect,
                                        .survey = ascend_db_survey,
                                        .read = read_database};
