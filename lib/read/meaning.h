/* What a span or a sub-task is, as far as its name tells: for the readers, and for records that do not say.
 */
#ifndef READ_MEANING_H
#define READ_MEANING_H

#include "record/span.h"
#include "timeline/timeline.h"

/* Remembers what the names of one set mean. All zero is ready. */
struct span_rules {
    VEC(struct name_meaning) meanings; /* by name */
    VEC(uint8_t) operations;           /* by name; OPERATION_COUNT until it is known */
    struct buf scratch;
};

/* For a span with no role, fills in role, family, operation, direction, author, group_id and seq where they
 * are unknown; it may add to `names`, which is the same at every call. A span with a role is left as it is,
 * but for a `comm` span with no operation. */
void span_complete(struct span_rules *rules, struct intern *names, struct span *span);
void span_rules_free(struct span_rules *rules);

/* Works out the meaning of the names of a timeline's spans, once their kinds are settled. Roles that the
 * reader gave stand. */
void timeline_explain(struct timeline *t);
/* Gives each `comm` span of a surveyed timeline its operation and its group_id, where the reader gave none.
 */
void timeline_explain_communication(struct timeline *t);

/* From a word such as "_allgather_base", or from the name of an annotation or a kernel. */
enum operation operation_named(struct str name);
/* Whether a counter gives the frequency of the device's cores. */
bool counter_is_core_clock(struct str name);

struct task_meaning {
    enum task_role role;
    const char *via; /* of a transfer: "RDMA", "HCCS", "PCIE", "SIO", "LOCAL", or "SDMA" for any other link */
    bool local;      /* within the chip */
};

struct task_meaning subtask_meaning(const struct intern *names, const struct subtask *task);

/* One sentence on what to record so that one rank's profile names the peer that it waits for. NULL where the
 * producer of this `format` has no such thing, or `level`, which may be NONE, is high enough. */
const char *how_to_see_peers(struct str source_format, int64_t level);

#endif
