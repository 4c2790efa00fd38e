/* Profiles of kinds that have no reader. They are named, so that none goes missing in silence. */
#ifndef READ_UNREAD_H
#define READ_UNREAD_H

#include "read/format.h"

struct unread_format {
    const char *name;
    const char *what, *advice; /* "it is `what`, which is not read; `advice`" */

    /* It is known by any one of these that is given. */
    const char *start;     /* its first bytes */
    const char *table;     /* a pattern for the name of a table in the database */
    const char *file_name; /* a pattern */

    bool is_table; /* it gives plain rows when the user names it, and is unread only in a folder */
    const char *export_suffix; /* takes the place of its own in the name of the export that is read */
    bool is_raw;               /* it stays in a recording's folder after that was parsed */
};

/* The kind of an open file, or NULL. One that was found in a folder beside its export has none, since nothing
 * is missing. */
const struct unread_format *unread_format_of(const struct profile *p);
/* Whether the kind of this name is_raw. `name` may be NULL. */
bool unread_format_is_raw(const char *name);

#endif
