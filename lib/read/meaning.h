/* What a span or a sub-task is, as far as its name tells: for the readers, and for records that do not say.
 */
#ifndef READ_MEANING_H
#define READ_MEANING_H

#include "record/span.h"
#include "timeline/timeline.h"

/* For a span with no role, fills in role, family, operation, direction, author, group_id and seq where they
 * are unknown; it may add to `names`, which is the same at every call. A span with a role is left as it is,
 * but for a missing operation, class or host_memory. */
void span_complete(struct span_rules *rules, struct intern *names, struct span *span);
/* Fills in what a sub-task is, from the vendor's words in it. */
void subtask_complete(struct span_rules *rules, struct intern *names, struct subtask *task);

/* Works out the meaning of the names of a timeline's spans, once their kinds are settled. Roles that the
 * reader gave stand. */
void timeline_explain(struct timeline *t);
/* Gives each kernel of a linked timeline its class, and each `comm` span its operation and its group_id where
 * the reader gave none. */
void timeline_explain_work(struct timeline *t);

/* From a word such as "_allgather_base", or from the name of an annotation or a kernel. */
enum operation operation_named(struct str name);
/* Whether a counter gives the frequency of the device's cores. */
bool counter_is_core_clock(struct str name);

/* One sentence on what to record so that one rank's profile names the peer that it waits for. NULL where the
 * producer of this `format` has no such thing, or `level`, which may be NONE, is high enough. */
const char *how_to_see_peers(struct str source_format, int64_t level);

#endif
