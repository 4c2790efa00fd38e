/* Long names, such as those of C++ templates, made short in such a way that they still differ. */
#ifndef REPORT_SHORT_NAMES_H
#define REPORT_SHORT_NAMES_H

#include "base/map.h"

/* By the name's number. */
typedef VEC(char *) short_names;

/* Each keeps its first `head` bytes, and a few words from each point where it differs from another name. A
 * Python frame keeps its end instead. */
short_names shorten_names(const struct intern *names, size_t head);
void short_names_free(short_names *names);

#endif
