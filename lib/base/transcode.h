/* Text in another encoding, turned into UTF-8 by iconv. */
#ifndef BASE_TRANSCODE_H
#define BASE_TRANSCODE_H

#include "base/input.h"

/* The encoding that the byte-order mark at the start of `head` names, or NULL. */
const char *encoding_by_mark(struct str head);

/* Whether iconv can convert from it. */
bool encoding_is_known(const char *name);

/* A decoder in which bytes that do not fit become U+FFFD; or NULL for an encoding that is not known. */
struct decoder *transcoder_new(const char *encoding);

/* Warns that the file had such bytes, and names --encoding. */
void warn_of_misfit_bytes(const char *file, const char *encoding);

#endif
