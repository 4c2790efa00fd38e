/* A comparison of two runs as records, with its sentences. */
#ifndef WRITE_COMPARISON_RECORDS_H
#define WRITE_COMPARISON_RECORDS_H

#include "base/buf.h"
#include "compare/compare.h"

/* The `comparison` record, and the `difference` records with the rest as the last. */
void comparison_write(const struct comparison *c, struct buf *out);

/* The sentences. The caller frees the headline, and each of the notes with their list. */

typedef VEC(char *) sentence_list;

/* Appends what to call a difference in one line. */
void describe_difference(struct buf *text, const struct difference *d, const struct intern *names);
/* For the two below, where a run is a server's. */
char *server_headline(const struct comparison *c);
void note_mix(sentence_list *notes, const struct comparison *c);

char *comparison_headline(const struct comparison *c);
/* What else differs, and what limits the comparison. */
sentence_list comparison_notes(const struct comparison *c);

#endif
