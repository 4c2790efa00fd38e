/* msprof's working file step_trace.db. */
#include "base/message.h"
#include "read/database.h"
#include "read/format.h"
#include "record/mark.h"

static const char *const tables[] = {"StepTrace", "ModelWithQ"};

/* SQLite holds a large unsigned id as a negative number. */
static uint64_t id_at(const struct rows *rows, int column)
{
    int64_t id = rows_int(rows, column);
    return id == NONE ? 0 : (uint64_t)id;
}

static int read_marks(struct reading *run, struct profile *p)
{
    struct rows rows = {0};
    size_t incomplete = 0;
    put_source(run, p, (struct source){.earliest = NONE});
    for (size_t i = 0; i < COUNT_OF(tables) && !rows.status && (run->keep & KEEP_MARKS); i++) {
        for (rows_open(&rows, p->db, p->in.name, tables[i],
                       "?model_id,?index_id,?stream_id,tag_id,timestamp");
             rows_next(&rows);) {
            if (rows_int(&rows, 3) == NONE || rows_int(&rows, 4) == NONE)
                incomplete++;
            else
                put_mark(run->out, &(struct mark){p->rank, p->device, id_at(&rows, 0), id_at(&rows, 1),
                                                  i ? 0 : id_at(&rows, 2), id_at(&rows, 3), id_at(&rows, 4)});
        }
    }
    warning(incomplete, "%s: skipped a mark with no tag or no time", p->in.name);
    return rows.status;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return database_has(p->db, tables[0], NULL) || database_has(p->db, tables[1], NULL) ? RICH_MARKS_DB : 0;
}

const struct format marks_db_format = {"marks-db", HOLDS_MARKS, detect, NULL, read_marks};
