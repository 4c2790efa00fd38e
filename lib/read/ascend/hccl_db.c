/* msprof's working file hccl_single_device.db: the sub-tasks of one device. */
#include "read/ascend/ascend.h"
#include "read/database.h"
#include "read/format.h"
#include "read/survey.h"

#define COLUMNS \
    "timestamp,duration,op_name,hccl_name,?group_name,?iteration,?plane_id,?is_master,?local_rank,?remote_" \
    "rank,?transport_type,?link_type,?rdma_type,?size"
enum { TS, DUR, OP_NAME, NAME, GROUP, ITERATION, PLANE, MASTER, SRC, DST, TRANSPORT, LINK, RDMA, SIZE };

static const char *const tables[] = {"HCCLTaskSingleDevice", "KfcTask"};

static void add_task(struct timeline *t, const struct rows *rows, iteration_counts *owners)
{
    struct task_owner owner = {.name = timeline_name(t, rows_text(rows, OP_NAME)),
                               .group = timeline_name(t, rows_text(rows, GROUP)),
                               .iteration = rows_int(rows, ITERATION),
                               .step = NONE};
    int64_t *link = map_at(owners, KEY(owner.name, owner.group, owner.iteration));
    if (!*link) {
        vec_push(&t->owners, owner);
        *link = (int64_t)t->owners.n;
    }

    struct detail detail = no_detail;
    detail.plane = rows_int(rows, PLANE);
    if (rows_int(rows, MASTER) != NONE)
        detail.master = (int16_t)(rows_int(rows, MASTER) != 0);
    detail.src_rank = ascend_rank(rows_int(rows, SRC));
    detail.dst_rank = ascend_rank(rows_int(rows, DST));
    detail.size = rows_int(rows, SIZE);
    detail.transport = timeline_name(t, rows_text(rows, TRANSPORT));
    detail.link_type = timeline_name(t, rows_text(rows, LINK));
    detail.rdma_type = timeline_name(t, rows_text(rows, RDMA));

    struct event task = {.ts = rows_int(rows, TS),
                         .dur = rows_int(rows, TS) == NONE ? -1 : rows_int(rows, DUR),
                         .link = (uint64_t)*link,
                         .name = timeline_name(t, rows_text(rows, NAME)),
                         .detail = timeline_detail(t, &detail),
                         .form = FORM_TASK};
    vec_push(&t->events, task);
}

static int read_tasks(struct reading *run, struct profile *p)
{
    struct timeline t;
    struct rows rows = {0};
    iteration_counts owners = {0};
    timeline_init(&t);
    timeline_numbered_lane(&t, NONE, NONE);
    t.level = 1;

    for (size_t i = 0; i < COUNT_OF(tables) && !rows.status; i++)
        for (rows_open(&rows, p->db, p->in.name, tables[i], COLUMNS); rows_next(&rows);)
            add_task(&t, &rows, &owners);
    if (!rows.status) {
        timeline_drop_untimed(&t, p->in.name);
        put_timeline(run, p, &t, (struct source){0}, 0);
    }

    map_free(&owners);
    timeline_free(&t);
    return rows.status;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return database_has(p->db, tables[0], NULL) || database_has(p->db, tables[1], NULL);
}

const struct format hccl_db_format = {.name = "hccl-db",
                                      .content = HOLDS_TASKS,
                                      .detect = detect,
                                      .survey = hccl_db_survey,
                                      .read = read_tasks};
