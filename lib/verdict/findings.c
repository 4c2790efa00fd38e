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

void promise_nothing(struct inquiry *q)
{
    struct finding *f = vec_last(&q->verdict->findings);
    f->limits_verdict = true;
    f->gain_is_bound = false;
}

void add_remedy(struct inquiry *q, struct remedy remedy)
{
    vec_push(&remedy.findings, (uint32_t)q->verdict->findings.n - 1);
    vec_push(&q->remedies, remedy);
}

void finding_free(struct finding *f)
{
    xfree(f->summary);
    xfree(f->advice);
    xfree(f->dig);
    xfree(f->differs);
    vec_free(&f->evidence);
}

/* Takes an index out of a list, and lowers those above it. */
static void drop_index(id_vec *indexes, size_t dropped)
{
    size_t kept = 0;
    vec_each (index, indexes)
        if (*index != dropped)
            indexes->v[kept++] = *index > dropped ? *index - 1 : *index;
    indexes->n = kept;
}

void drop_finding(struct inquiry *q, size_t index)
{
    struct finding *f = &q->verdict->findings.v[index];
    finding_free(f);
    memmove(f, f + 1, (--q->verdict->findings.n - index) * sizeof *f);

    size_t kept = 0;
    vec_each (remedy, &q->remedies) {
        drop_index(&remedy->findings, index);
        if (remedy->findings.n)
            q->remedies.v[kept++] = *remedy;
        else
            remedy_free(remedy);
    }
    q->remedies.n = kept;
}
