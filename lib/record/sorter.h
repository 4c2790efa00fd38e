/* A stable sort of payloads by keys of bytes, within a memory budget. Past it, sorted runs go to a temporary
 * file. */
#ifndef RECORD_SORTER_H
#define RECORD_SORTER_H

#include "base/buf.h"

struct sorter;

/* Called with each item in order. The texts hold until it returns. Any result but 0 ends the sort with -1. */
typedef int sorter_visit(void *context, struct str key, struct str payload);

/* `budget` is in bytes. `folder` is for the temporary file, or NULL. */
struct sorter *sorter_new(size_t budget, const char *folder);
/* Copies both. Returns -1 if the temporary file fails. No key may be the start of another. */
MUST_CHECK int sorter_add(struct sorter *s, struct str key, struct str payload);
/* Visits all in order, and frees the sorter. */
MUST_CHECK int sorter_finish(struct sorter *s, sorter_visit *visit, void *context);

#endif
