/* From the dumps of a job's flight recorders to the records of their verdict. */
#ifndef JOB_DUMP_VERDICT_H
#define JOB_DUMP_VERDICT_H

#include "hang/hang.h"
#include "hang/lateness.h"

struct dump_verdict {
    struct intern names; /* of all dumps */
    struct hang *hang;
    struct lateness *lateness;
    size_t dumps;
    bool has_unreadable;
};

/* It must then stay where it is. */
void dump_verdict_init(struct dump_verdict *v);
/* The dump's texts are numbers among `v->names`. */
void dump_verdict_add(struct dump_verdict *v, const struct dump *dump);
/* Writes the records, unless there was no dump, and frees `v`. A job that hangs is not searched for a
 * straggler. */
void dump_verdict_finish(struct dump_verdict *v, bool seeks_straggler, struct buf *out);

#endif
