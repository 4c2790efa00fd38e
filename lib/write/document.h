/* A short text for people, such as the verdict. It is described once, and written for a terminal or as
 * Markdown. */
#ifndef WRITE_DOCUMENT_H
#define WRITE_DOCUMENT_H

#include "base/buf.h"
#include "base/map.h"

enum block_type {
    BLOCK_BREAK,   /* between two sections */
    BLOCK_TEXT,    /* a paragraph */
    BLOCK_STEP,    /* an item of a plan; its label is its number */
    BLOCK_CHANGE,  /* an item of one line, whose label is an amount */
    BLOCK_DETAIL,  /* a line under the item before it, with or without a label */
    BLOCK_NOTE,    /* an item with no label */
    BLOCK_BAR,     /* a row of a table: label, time and share, which is also drawn */
    BLOCK_ROW,     /* a row of a table: label, time, share and text */
    BLOCK_CELLS,   /* a row of a table, with tabs between its cells; the first row has the headings */
    BLOCK_COMMAND, /* never cut or wrapped, so that it runs as it stands */
};

/* Sentences are wrapped. On a terminal, the others are cut to one line at the end that says least. */
enum text_type { TEXT_SENTENCE, TEXT_NAME, TEXT_PATH };

struct block {
    enum block_type type;
    char *label, *text; /* never NULL */
    enum text_type text_type;
    double time, share;
};

/* All zero is empty. */
typedef VEC(struct block) document;

/* Copies both texts. The result holds until the next block is added. */
struct block *document_add(document *d, enum block_type type, const char *label, struct str text);
struct block *document_printf(document *d, enum block_type type, const char *label, const char *format, ...)
    PRINTF(4, 5);
/* Begins a section, unless one has just begun. */
void document_break(document *d);
/* Copies the blocks of `more` to the end. */
void document_append(document *d, const document *more);
void document_free(document *d);

void document_write_terminal(const document *d, struct buf *out);
void document_write_markdown(const document *d, struct buf *out);

#endif
