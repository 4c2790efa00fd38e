#include "write/export.h"

#include <ctype.h>

#include "base/message.h"

/* A file's name may have 255 bytes, and a draft's name is longer than its target's. */
enum { LONGEST_TYPE = 199 };

static const struct exporter *const exporters[] = {
    &table_exporter,    &csv_exporter,          &tsv_exporter,        &ndjson_exporter, &summary_exporter,
    &markdown_exporter, &sqlite_exporter,       &chrome_exporter,     &folded_exporter, &dot_exporter,
    &svg_exporter,      &msprof_steps_exporter, &msprof_comm_exporter};

const struct exporter *exporter_at(int index)
{
    return exporters[index];
}

void *export_state(struct export *e, size_t size)
{
    if (!e->state)
        e->state = xcalloc(1, size);
    return e->state;
}

int export_open(struct outfile *file, const char *folder, const char *name)
{
    char *path = xprintf("%s/%s", folder, name);
    int status = outfile_open(file, path);
    xfree(path);
    return status;
}

struct str export_type_of(struct record *r)
{
    struct str type = record_text(r, record_get(r, F_type));
    return type.n ? type : STR("record");
}

int export_collect(struct export *e, struct record *r)
{
    struct str type = export_type_of(r);
    if (e->type && !str_is(type, e->type))
        return 0;

    struct sheet *sheet = map_at(&e->sheets, type);
    if (!sheet->type.n)
        sheet_init(sheet, map_key(&e->sheets, sheet), e->fields);
    return sheet_add(sheet, r);
}

/* A type is users' text, and must not lead out of the folder. */
static bool is_file_name(struct str type)
{
    for (size_t i = 0; i < type.n; i++)
        if (!isalnum((unsigned char)type.p[i]) && type.p[i] != '_' && type.p[i] != '-')
            return false;
    return type.n <= LONGEST_TYPE;
}

int export_open_table(struct outfile *file, const char *folder, struct str type,
                      const struct exporter *exporter)
{
    if (!is_file_name(type))
        return fail("the record type '%s' cannot name a file; write it with --type and -o", type.p);

    char *name = xprintf("%s.%s", type.p, exporter->name);
    int status = export_open(file, folder, name);
    xfree(name);
    return status;
}

static int write_sheet_file(struct sheet *sheet, const struct exporter *exporter, const char *folder)
{
    struct outfile file;
    if (export_open_table(&file, folder, sheet->type, exporter) || exporter->write_sheet(sheet, &file.buf))
        return -1;
    return outfile_close(&file);
}

int export_split(struct export *e, const struct exporter *exporter, const char *folder)
{
    if (make_folder(folder))
        return -1;

    vec_each (sheet, &e->sheets)
        if (write_sheet_file(sheet, exporter, folder))
            return -1;
    return e->sheets.n > 0;
}
