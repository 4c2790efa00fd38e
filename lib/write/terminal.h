/* Users' text on a terminal. */
#ifndef WRITE_TERMINAL_H
#define WRITE_TERMINAL_H

#include "base/buf.h"

/* The columns that the text takes once text_add has written it. For one thread only. */
size_t text_width(struct str text);
/* Adds the text with its control characters as spaces, cut with an ellipsis to `most` columns. */
void text_add(struct buf *out, struct str text, size_t most);
/* The same for a path, which loses its start. */
void text_add_path(struct buf *out, struct str path, size_t most);
/* The same for a kernel's name, which loses its return type and its namespaces before its end. */
void text_add_name(struct buf *out, struct str name, size_t most);
/* Adds the text as lines of at most `width` columns, the first after `lead` and the others indented as far.
 */
void text_wrap(struct buf *out, const char *lead, struct str text, size_t width);

#endif
