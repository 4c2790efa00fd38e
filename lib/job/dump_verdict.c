#include "job/dump_verdict.h"

#include "write/hang_records.h"

void dump_verdict_init(struct dump_verdict *v)
{
    *v = (struct dump_verdict){.lateness = lateness_new()};
    v->hang = hang_new(&v->names);
}

void dump_verdict_add(struct dump_verdict *v, const struct dump *dump)
{
    hang_add(v->hang, dump);
    lateness_add(v->lateness, dump, &v->names);
    v->dumps++;
    v->has_unreadable |= dump->problem != 0;
}

static void judge(struct dump_verdict *v, bool seeks_straggler, struct buf *out)
{
    struct hang_verdict verdict = hang_judge(v->hang);

    if (seeks_straggler && !verdict.findings.n) {
        struct lateness_verdict late =
            lateness_judge(v->lateness, !v->has_unreadable && verdict.dumps >= verdict.ranks);
        hang_verdict_write(&verdict, &late, &v->names, out);
        vec_free(&late.ranks);
    } else {
        hang_verdict_write(&verdict, NULL, &v->names, out);
    }
    hang_verdict_free(&verdict);
}

void dump_verdict_finish(struct dump_verdict *v, bool seeks_straggler, struct buf *out)
{
    if (v->dumps)
        judge(v, seeks_straggler, out);

    hang_free(v->hang);
    lateness_free(v->lateness);
    intern_free(&v->names);
}
