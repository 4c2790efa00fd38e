/* Adding to the verdict's list of findings and notes. */
#include "verdict/inquiry.h"

struct finding *add_finding(struct inquiry *q, const char *cause, int64_t rank, double lost)
{
    vec_push(&q->verdict->findings, (struct finding){.cause = cause,
                                                     .rank = rank,
                                                     .stage = NONE,
                                                     .step = NONE,
                                                     .src_rank = NONE,
                                                     .dst_rank = NONE,
                                                     .lost = lost,
                                                     .fix = NONE,
                                                     .gain = NAN});
    return vec_last(&q->verdict->findings);
}

struct finding *add_note(struct inquiry *q, const char *cause, int64_t rank)
{
    struct finding *note = add_finding(q, cause, rank, NAN);
    note->is_note = true;
    return note;
}

void add_time(struct finding *f, const char *name, double time)
{
    vec_push(&f->evidence, (struct evidence){name, time, true});
}

void add_number(struct finding *f, const char *name, double value)
{
    vec_push(&f->evidence, (struct evidence){name, value, false});
}

void add_remedy(struct inquiry *q, struct remedy remedy)
{
    vec_push(&remedy.findings, (uint32_t)q->verdict->findings.n - 1);
    vec_push(&q->remedies, remedy);
}
