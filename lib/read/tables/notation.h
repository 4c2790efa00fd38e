/* Numbers as people and spreadsheets write them: with a decimal point or comma, and digits in groups. */
#ifndef READ_TABLES_NOTATION_H
#define READ_TABLES_NOTATION_H

#include "base/buf.h"

/* What the points and commas in a cell say about the way in which it is written. */
enum notation {
    NOTATION_PLAIN,     /* it has neither: 12, or 1 250 */
    NOTATION_POINT,     /* 1.25, 1,250.5 or 1,250,000 */
    NOTATION_COMMA,     /* 1,25, 1.250,5 or 1.250.000 */
    NOTATION_AMBIGUOUS, /* 1.250 or 1,250: a fraction, or over a thousand */
};

/* It goes by the marks alone, so the cell need be no number. */
enum notation notation_of(struct str cell);

/* The cell as a plain decimal with a point and no grouping, in `scratch` and followed by a NUL. Empty when it
 * is no number with this decimal mark. */
struct str plain_decimal(struct str cell, char decimal_mark, struct buf *scratch);

#endif
