/* UTF-16, as spreadsheets and PowerShell save text, turned into UTF-8. */
#ifndef BASE_UTF16_H
#define BASE_UTF16_H

#include "base/input.h"

/* By a byte-order mark, or by the NULs between the first two ASCII characters. */
bool utf16_detect(struct str head, bool *big_endian);
struct decoder *utf16_new(bool big_endian);

#endif
