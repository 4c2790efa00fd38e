/* Finding a table's separator and its header from its first rows. */
#ifndef READ_TABLES_DIALECT_H
#define READ_TABLES_DIALECT_H

#include "base/str.h"

struct dialect {
    bool is_table; /* with a header of two columns or more */
    char separator;
    size_t header_row; /* from 0, among the rows that are not empty */
};

/* `head` is the start of the file, in whole lines. */
struct dialect dialect_of(struct str head);

#endif
