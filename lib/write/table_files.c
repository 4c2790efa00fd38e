#include "write/table_files.h"

#include "record/put.h"
#include "write/csv_out.h"

void table_files_init(struct table_files *files, const char *folder, const char *const *types, size_t count)
{
    *files = (struct table_files){.folder = folder};
    for (size_t i = 0; i < count; i++)
        sheet_init(&map_at(&files->types, str_of(types[i]))->sheet, str_of(types[i]), NULL);
}

/* The header has the columns that are known by now. */
static int open_csv(struct table_file *table, const char *folder)
{
    if (export_open_table(&table->csv, folder, table->sheet.type, &csv_exporter))
        return -1;

    fingerprint_writes(&table->csv.buf, &table->csv_written);
    table->csv_columns = table->sheet.columns.n;
    csv_put_header(&table->csv.buf, &table->sheet);
    return 0;
}

static int open_table(struct table_file *table, const char *folder)
{
    if (export_open_table(&table->records, folder, table->sheet.type, &ndjson_exporter))
        return -1;

    fingerprint_writes(&table->records.buf, &table->records_written);
    return open_csv(table, folder);
}

int table_files_add(struct table_files *files, struct record *r)
{
    struct table_file *table = map_find(&files->types, export_type_of(r));
    if (!table)
        return 0;

    bool is_regular = sheet_is_regular(&table->sheet, r);
    if (!is_regular)
        sheet_note_columns(&table->sheet, r);
    if (!table->sheet.rows && open_table(table, files->folder))
        return -1;
    table->sheet.rows++;

    put_line(&table->records.buf, r->line);
    if (is_regular)
        csv_put_regular_row(&table->csv.buf, r);
    else
        csv_put_row(&table->csv.buf, &table->sheet, r);
    return 0;
}

/* Some column came only after the header was written. */
static int write_csv_again(struct table_file *table, char *records_path, const char *folder)
{
    outfile_discard(&table->csv);
    if (open_csv(table, folder))
        return -1;

    struct stream records = {.paths = &records_path, .count = 1};
    struct record record = {0};
    enum stream_result got;

    while ((got = stream_next(&records, &record)) == STREAM_RECORD)
        csv_put_row(&table->csv.buf, &table->sheet, &record);

    record_free(&record);
    stream_close(&records);
    return got == STREAM_END ? 0 : -1;
}

static int close_table(struct table_file *table, const char *folder)
{
    if (!table->sheet.rows) {
        sheet_take_schema_columns(&table->sheet);
        if (open_table(table, folder))
            return -1;
    }

    char *records_path = xstrdup(table->records.buf.name);
    int status = outfile_close(&table->records);
    if (!status && table->csv_columns < table->sheet.columns.n)
        status = write_csv_again(table, records_path, folder);

    xfree(records_path);
    return status ? -1 : outfile_close(&table->csv);
}

int table_files_close(struct table_files *files)
{
    vec_each (table, &files->types)
        if (close_table(table, files->folder))
            return -1;
    return 0;
}
