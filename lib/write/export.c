#include "write/export.h"

#include <ctype.h>

#include "base/file.h"
#include "base/message.h"

static const struct exporter *const exporters[] = {
    &table_exporter,   &csv_exporter,    &tsv_exporter,          &ndjson_exporter,
    &summary_exporter, &sqlite_exporter, &chrome_exporter,       &folded_exporter,
    &dot_exporter,     &svg_exporter,    &msprof_steps_exporter, &msprof_comm_exporter};

const struct exporter *exporter_at(int place)
{
    return exporters[place];
}

int export_collect(struct export *e, struct record *r)
{
    struct str type = record_text(r, record_get(r, F_type));
    if (e->type && !str_is(type, e->type))
        return 0;
    struct sheet *sheet = map_at(&e->sheets, type.n ? type : STR("record"));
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
    return type.n < 200;
}

int export_split(struct export *e, const struct exporter *exporter, const char *folder)
{
    if (make_folder(folder))
        return -1;
    vec_each (sheet, &e->sheets) {
        struct outfile file;
        if (!is_file_name(sheet->type))
            return fail("the record type '%s' cannot name a file; write it with --type and -o",
                        sheet->type.p);
        char *path = xprintf("%s/%s.%s", folder, sheet->type.p, exporter->name);
        int status = outfile_open(&file, path);
        free(path);
        if (status || exporter->write_sheet(sheet, &file.buf) || outfile_close(&file))
            return -1;
    }
    return e->sheets.n > 0;
}
