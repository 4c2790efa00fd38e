/* The records of one type, held until all their columns are known: in memory at first, then in a temporary
 * file. */
#ifndef WRITE_SHEET_H
#define WRITE_SHEET_H

#include "base/input.h"
#include "record/record.h"

struct column {
    struct field_name field;
    bool filled; /* some record has a value here */
};

struct sheet {
    struct str type;
    MAP(struct column) columns; /* by name, in order of appearance */
    bool chosen;                /* the user named the columns */
    size_t rows;
    struct buf held;
};

typedef MAP(struct sheet) sheet_map;

/* It borrows `type`, which ends in a NUL. `fields` is a list with commas, or NULL for all but `type`. */
void sheet_init(struct sheet *sheet, struct str type, const char *fields);
/* For a sheet with no rows and no chosen columns: gives it those of its type's schema, if there is one. */
void sheet_take_schema_columns(struct sheet *sheet);
/* Adds the columns that this record is the first to have. */
void sheet_note_columns(struct sheet *sheet, struct record *r);
/* Whether the record has its type, and then just the sheet's columns, in their order. */
bool sheet_is_regular(const struct sheet *sheet, const struct record *r);
/* Copies the record. Returns -1 if the temporary file fails. */
MUST_CHECK int sheet_add(struct sheet *sheet, struct record *r);
/* Warns of the chosen columns that no record has. */
void sheet_check_columns(const struct sheet *sheet);

/* A pass over the rows: for (sheet_open(&pass, sheet); sheet_next(&pass);) ... and then `status`. */
struct sheet_pass {
    struct input in;
    struct record record;
    int status;
};

void sheet_open(struct sheet_pass *pass, struct sheet *sheet);
/* Frees the pass when it returns false. */
bool sheet_next(struct sheet_pass *pass);

/* Writes the records as they came. */
MUST_CHECK int sheet_copy(struct sheet *sheet, struct buf *out);

#endif
