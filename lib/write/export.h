/* The formats that trace-write makes. Adding one is a file that defines a `struct exporter`, and a row in
 * export.c. */
#ifndef WRITE_EXPORT_H
#define WRITE_EXPORT_H

#include "base/file.h"
#include "record/stream.h"
#include "write/sheet.h"

/* One run of trace-write. */
struct export
{
    struct buf *out;
    const char *path;   /* of the output, for a format that must write a file itself; else NULL */
    const char *type;   /* the one record type wanted, or NULL */
    const char *fields; /* the columns wanted, or NULL */
    const struct stream *stream;
    sheet_map sheets;
    void *state; /* the exporter's own */
};

/* What -o names: the file behind `out`; a file that the exporter writes itself, else to `out`; or a folder,
 * which must be named. */
enum output { OUTPUT_STREAM, OUTPUT_FILE, OUTPUT_FOLDER };

struct exporter {
    const char *name;
    /* Takes one record. */
    int (*take)(struct export *e, struct record *r);
    /* Writes what is left. Returns 1, 0 when the input held nothing for it, or -1. */
    int (*finish)(struct export *e);
    /* Optional: writes one type's records as a file of their own, for --split. */
    int (*write_sheet)(struct sheet *sheet, struct buf *out);
    const char *needs; /* what the input must hold */
    enum output output;
};

extern const struct exporter table_exporter, csv_exporter, tsv_exporter, ndjson_exporter, summary_exporter,
    sqlite_exporter, msprof_steps_exporter, dot_exporter, svg_exporter, chrome_exporter, folded_exporter,
    msprof_comm_exporter, markdown_exporter;

/* In the order of the table in export.c. */
#define EXPORTER_NAMES \
    "table|csv|tsv|ndjson|summary|markdown|sqlite|chrome|folded|dot|svg|msprof-steps|msprof-comm"
const struct exporter *exporter_at(int index);

/* The exporter's state, which is `size` zero bytes at first. It lives as long as the process. */
void *export_state(struct export *e, size_t size);
/* Opens FOLDER/NAME, as outfile_open does. */
MUST_CHECK int export_open(struct outfile *file, const char *folder, const char *name);
/* The same for FOLDER/TYPE.EXTENSION. `type` ends in a NUL. */
MUST_CHECK int export_open_table(struct outfile *file, const char *folder, struct str type,
                                 const struct exporter *exporter);
/* The type under which a record is filed: "record" when it has none. It holds as record_text does. */
struct str export_type_of(struct record *r);
/* Keeps the record on its type's sheet, if that type is wanted. */
MUST_CHECK int export_collect(struct export *e, struct record *r);
/* Writes each sheet as a table in Markdown. Returns as `finish` does. */
MUST_CHECK int export_markdown_tables(struct export *e);
/* Writes FOLDER/TYPE.EXTENSION for each sheet. Returns as `finish` does. */
MUST_CHECK int export_split(struct export *e, const struct exporter *exporter, const char *folder);

#endif
