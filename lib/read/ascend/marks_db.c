/* msprof's working file step_trace.db. */
#include "base/message.h"
#include "read/database.h"
#include "read/format.h"
#include "record/mark.h"

static const struct mark_table {
    const char *name;
    bool has_streams;
} mark_tables[] = {{"StepTrace", true}, {"ModelWithQ", false}};

#define COLUMNS "?model_id,?index_id,?stream_id,tag_id,timestamp"
enum { MODEL, INDEX, STREAM, TAG, TIME };

/* SQLite holds a large unsigned id as a negative number. A missing one is 0. */
static uint64_t id_at(const struct rows *rows, int column)
{
    int64_t id = rows_int(rows, column);

    return id == NONE ? 0 : (uint64_t)id;
}

static int put_marks(struct reading *run, const struct profile *p, const struct mark_table *table)
{
    struct rows rows;
    size_t incomplete = 0;

    for (rows_open(&rows, p->db, p->in.name, table->name, COLUMNS); rows_next(&rows);) {
        if (rows_int(&rows, TAG) == NONE || rows_int(&rows, TIME) == NONE) {
            incomplete++;
            continue;
        }

        put_mark(run->out, &(struct mark){.rank = p->rank,
                                          .device = p->device,
                                          .model = id_at(&rows, MODEL),
                                          .index = id_at(&rows, INDEX),
                                          .stream = table->has_streams ? id_at(&rows, STREAM) : 0,
                                          .tag = id_at(&rows, TAG),
                                          .time = id_at(&rows, TIME)});
    }

    warning(incomplete, "%s: skipped a mark with no tag or no time", p->in.name);
    return rows.status;
}

static int read_marks(struct reading *run, struct profile *p)
{
    put_source(run, p, (struct source){.earliest = NONE});
    if (!(run->keep & KEEP_MARKS))
        return 0;

    for (size_t i = 0; i < COUNT_OF(mark_tables); i++)
        if (put_marks(run, p, &mark_tables[i]))
            return -1;
    return 0;
}

static int detect(struct profile *p, bool named)
{
    (void)named;

    for (size_t i = 0; i < COUNT_OF(mark_tables); i++)
        if (database_has(p->db, mark_tables[i].name, NULL))
            return RICH_MARKS_DB;
    return 0;
}

const struct format marks_db_format = {
    .name = "marks-db", .content = HOLDS_MARKS, .detect = detect, .read = read_marks};
