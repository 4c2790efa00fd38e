/* The rank and the stretch of time of Ascend's databases and kernel lists. */
#include "read/survey.h"

#include "read/ascend/ascend.h"
#include "read/ascend/metadata.h"
#include "read/database.h"
#include "read/tables/headings.h"
#include "read/tables/table.h"

/* `query` gives one row: a start and an end. A table or a column that is missing gives nothing. */
static void cover_query(struct survey *s, sqlite3 *db, const char *query)
{
    struct rows rows = {.path = "", .table = ""};

    sqlite3_prepare_v2(db, query, -1, &rows.statement, NULL);
    while (rows_next(&rows))
        survey_cover(s, rows_int(&rows, 0), rows_int(&rows, 1));
}

void ascend_db_survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    struct rows rows;

    if (depth == SURVEY_WHOLE) {
        cover_query(s, p->db, "select min(startNs), max(endNs) from TASK where startNs > 0");
        s->device_work = s->start == NONE ? DEVICE_WORK_UNKNOWN : DEVICE_WORK_PRESENT;
        return;
    }

    for (rows_open(&rows, p->db, p->path, "RANK_DEVICE_MAP", "?rankId"); rows_next(&rows);)
        if (s->rank == NONE)
            s->rank = ascend_rank(rows_int(&rows, 0));

    for (rows_open(&rows, p->db, p->path, "META_DATA", "?name,?value"); rows_next(&rows);)
        if (str_is(rows_text(&rows, 0), "parallel_group_info"))
            metadata_parse_stage(p, s->rank, rows_text(&rows, 1));
}

void hccl_db_survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    if (depth != SURVEY_WHOLE)
        return;

    cover_query(s, p->db, "select min(timestamp), max(timestamp + duration) from HCCLTaskSingleDevice");
    cover_query(s, p->db, "select min(timestamp), max(timestamp + duration) from KfcTask");
}

void kernel_csv_survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    struct table table;

    s->device_work = DEVICE_WORK_PRESENT;
    if (depth != SURVEY_WHOLE)
        return;

    int status = table_open(&table, &p->in);
    int start_column = table_column(&table, KERNEL_START);
    int duration_column = table_column(&table, KERNEL_DURATION);
    uint64_t fingerprint = 0;

    while (!status && table_next(&table) > 0) {
        int64_t start = parse_scaled(table_number(&table, start_column), 3);
        int64_t duration = parse_scaled(table_number(&table, duration_column), 3);
        if (start > 0 && duration >= 0)
            survey_cover(s, start, start + duration);
        fingerprint = hash_bytes(KEY((int64_t)fingerprint, start, duration));
    }
    s->fingerprint = fingerprint;
    table_close(&table);
}
