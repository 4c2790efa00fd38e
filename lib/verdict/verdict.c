#include "verdict/verdict.h"

#include <math.h>

#include "base/sort.h"

struct finding *finding_add(struct verdict *v, const char *cause, int64_t rank, double lost)
{
    vec_push(&v->findings, (struct finding){cause, false, rank, NONE, NONE, NONE, lost, lost / v->step_time});
    return vec_last(&v->findings);
}

struct finding *note_add(struct verdict *v, const char *cause, int64_t rank, char *summary)
{
    struct finding *note = finding_add(v, cause, rank, NAN);
    note->note = true;
    note->summary = summary;
    return note;
}

char *dig_command(const struct verdict *v, const struct member_rank *rank, const char *filters)
{
    struct str path = name_text(&v->names, rank ? rank->path : 0);
    struct buf command = {0};
    buf_text(&command, str_starts(path, "-") && path.n > 1 ? "trace-read -- " : "trace-read ");
    buf_shell_word(&command, path.n > 1 ? path : STR("PROFILE"));
    buf_printf(&command, " | %s", filters);
    return (char *)buf_str(&command).p;
}

bool is_habit(size_t slow, size_t steps)
{
    return slow >= LEAST(steps, 3U) && slow * 4 >= steps;
}

/* The median, over the ranks, of a member of `struct step` in the mean of their steps. */
static double typical(const struct verdict *v, size_t member)
{
    double_vec means = {0};
    vec_each (rank, &v->ranks) {
        double sum = 0;
        vec_each (step, &rank->steps)
            sum += *(const double *)(const void *)((const char *)step + member);
        if (rank->steps.n)
            vec_push(&means, sum / (double)rank->steps.n);
    }
    double middle = median(means.v, means.n);
    vec_free(&means);
    return middle;
}

static void put_job(const struct verdict *v, struct buf *out)
{
    int64_t ranks = 0;
    vec_each (rank, &v->ranks)
        ranks += rank->steps.n > 0;
    put_type(out, "job");
    put_int(out, "ranks", ranks);
    put_int(out, "world_size", v->world_size > 0 ? v->world_size : NONE);
    put_int(out, "steps", (int64_t)v->slots.n);
    put_int(out, "wall", round_to_int(v->step_time));
    put_int(out, "computing", round_to_int(typical(v, offsetof(struct step, computing))));
    put_int(out, "exposed", round_to_int(typical(v, offsetof(struct step, exposed))));
    put_int(out, "idle", round_to_int(typical(v, offsetof(struct step, idle))));
    put_end(out);
}

static void put_finding(const struct verdict *v, struct finding *f, struct buf *out)
{
    put_type(out, f->note ? "note" : "finding");
    put_text(out, "cause", f->cause);
    put_int(out, "rank", f->rank);
    put_int_if(out, "step", f->step);
    put_int_if(out, "src_rank", f->src_rank);
    put_int_if(out, "dst_rank", f->dst_rank);
    put_int(out, "lost", round_to_int(f->lost));
    put_ratio(out, "share", f->share, 1);
    put_name(out, "site", &v->names, f->site);
    put_text(out, "summary", f->summary);
    put_text(out, "advice", f->advice);
    put_text(out, "dig", f->dig);
    put_close(&f->evidence, 0);
    put_json(out, "evidence", buf_str(&f->evidence));
    put_end(out);
}

SORT_DEFINE(sort_findings, struct finding, a->note != b->note ? b->note : !a->note && a->share > b->share)

bool verdict_write(struct verdict *v, struct buf *out)
{
    if (!v->ranks.n)
        return false;
    v->step_time = typical(v, offsetof(struct step, wall));
    find_late_peers(v);
    note_missing(v);
    sort_findings(v->findings.v, v->findings.n);
    vec_each (f, &v->findings)
        put_finding(v, f, out);
    put_job(v, out);
    return true;
}
