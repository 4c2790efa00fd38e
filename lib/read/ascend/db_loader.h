/* What the parts of the reader of Ascend's database share. */
#ifndef READ_ASCEND_DB_LOADER_H
#define READ_ASCEND_DB_LOADER_H

#include "read/database.h"
#include "read/format.h"
#include "timeline/index.h"

struct db_kernel {
    uint32_t name, detail;
};

struct db_loader {
    struct timeline t;
    struct profile *p;
    unsigned keep;
    MAP(struct buf) pipes;                           /* by globalTaskId */
    id_index strings, transports, links, rdma_types; /* names, by 1 + their id in the file */
    id_index connections, stacks;                    /* by 1 + their id */
    MAP(struct db_kernel) kernels;                   /* by globalTaskId */
    id_index tasks;          /* events, by 1 + globalTaskId, each id's in time order */
    id_index owners;         /* their `link`, by 1 + opId */
    id_index named_owners;   /* the same, by the operator's name */
    id_index operator_links; /* events, by their `link` */
    MAP(bool) subtasks_seen; /* by globalTaskId and operator */
    bool has_steps;
};

#define FOR_ROWS(l, rows, table, columns) \
    for (rows_open(&(rows), (l)->p->db, (l)->p->in.name, table, columns); rows_next(&(rows));)

/* Each loads its tables into the timeline, and returns 0 unless it fails. The host's come first. */
int db_load_host(struct db_loader *l);
int db_load_device(struct db_loader *l);

/* An id of the file as that of an index, in which 0 means none. */
uint64_t db_key_of(int64_t id);
/* The item with the id in this column, or 0. */
size_t db_look_up(const id_index *index, const struct rows *rows, int column);
/* Most versions store an id, and some the text itself. */
uint32_t db_name_at(struct db_loader *l, const id_index *names, const struct rows *rows, int column);
uint32_t db_shapes_at(struct db_loader *l, const struct rows *rows, int column);
/* A new lane is named by its prefix, and `name` or else its tid. */
uint32_t db_named_lane(struct db_loader *l, int64_t pid, int64_t tid, const char *prefix, struct str name);
uint32_t db_thread_lane(struct db_loader *l, int64_t global_tid);
/* Takes the times from the first two columns. One that lacks them is dropped later, with a warning. */
struct event *db_add_span(struct db_loader *l, const struct rows *rows, enum kind kind, uint32_t name,
                          uint32_t lane);
void db_set_device(struct timeline *t, struct event *event, int64_t device);

#endif
