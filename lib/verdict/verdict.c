#include "verdict/verdict.h"

#include <math.h>
#include <stdio.h>
#include <tracepipe/points.h>

#include "base/sort.h"
#include "write/tier_records.h"

enum { MOST_GRAPHS = 3 };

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

void put_time(const struct verdict *v, struct finding *f, const char *key, double time)
{
    char *in_ticks = xprintf("%s%s", key, v->in_ticks ? "_ticks" : "");
    put_int(&f->evidence, in_ticks, round_to_int(time));
    free(in_ticks);
}

struct human time_text(const struct verdict *v, double time)
{
    struct human human = human_time(time);
    if (v->in_ticks)
        snprintf(human.text, sizeof human.text, "%.0f ticks", time);
    return human;
}

const struct step *step_of(const struct member_rank *rank, int64_t number)
{
    size_t place;
    FIRST_WHERE(place, rank->steps.n, rank->steps.v[place].number >= number);
    return place < rank->steps.n && rank->steps.v[place].number == number ? &rank->steps.v[place] : NULL;
}

double rank_mean(const struct member_rank *rank, enum measure measure)
{
    double sum = 0;
    vec_each (step, &rank->steps)
        sum += step->of[measure];
    return rank->steps.n ? sum / (double)rank->steps.n : 0;
}

double typical(const struct verdict *v, enum measure measure)
{
    double_vec means = {0};
    for (int any = 0; any < 2 && !means.n; any++)
        vec_each (rank, &v->ranks)
            if (rank->steps.n && (any || (!rank->named && !rank->truncated)))
                vec_push(&means, rank_mean(rank, measure));
    double middle = median(means.v, means.n);
    vec_free(&means);
    return middle;
}

double lower_median(double *values, size_t count)
{
    sort_doubles(values, count);
    return values[(count - 1) / 2];
}

/* The two ranks that are worth a look side by side: the costliest named one, else the first; and a sound
 * peer. */
static void put_focus(const struct verdict *v, struct buf *out)
{
    const struct member_rank *focus = NULL;
    vec_each (rank, &v->ranks)
        if (!focus || (rank->steps.n && !focus->steps.n) ||
            (rank->named && (!focus->named || rank->lost > focus->lost)))
            focus = rank;
    rank_list peers = focus ? peers_of(v, focus) : (rank_list){0};
    put_int(out, "focus_rank", focus ? focus->rank : NONE);
    put_int(out, "peer_rank", peers.n ? peers.v[0]->rank : NONE);
    vec_free(&peers);
}

static void put_job(const struct verdict *v, struct buf *out)
{
    static const char *const keys[] = {
        [WALL] = "wall", [COMPUTING] = "computing", [EXPOSED] = "exposed", [IDLE] = "idle"};
    bool from_marks = true;
    vec_each (rank, &v->ranks)
        from_marks &= !rank->steps.n || rank->from_marks;
    put_type(out, "job");
    put_int(out, "ranks", (int64_t)v->judged);
    put_int(out, "world_size", v->world_size > 0 ? v->world_size : NONE);
    put_int(out, "steps", (int64_t)v->slots.n);
    for (enum measure m = WALL; m <= IDLE; m++)
        put_int(out, keys[m],
                v->in_ticks || (from_marks && (m == COMPUTING || m == EXPOSED))
                    ? NONE
                    : round_to_int(typical(v, m)));
    put_focus(v, out);
    put_end(out);
}

/* The ranks in tiers, by the time that each needs for a step. */
static void put_tiers(const struct verdict *v, struct buf *out)
{
    VEC(struct variant) ranks = {0};
    vec_each (rank, &v->ranks) {
        double *values = rank->steps.n ? xcalloc(rank->steps.n, sizeof *values) : NULL;
        for (size_t i = 0; i < rank->steps.n; i++)
            values[i] = rank->steps.v[i].of[OWN];
        if (values)
            vec_push(&ranks, variant_of(str_of(xprintf("rank %lld", (long long)rank->rank)), values,
                                        rank->steps.n, &USUAL_RANKING));
    }
    assign_tiers(ranks.v, ranks.n, &USUAL_RANKING);
    sort_variants(ranks.v, ranks.n, &USUAL_RANKING, true);
    tiers_write(ranks.v, ranks.n, v->in_ticks ? STR("ticks") : STR("ns"), out);
    vec_each (rank, &ranks) {
        free(rank->values);
        free((void *)rank->name.p);
    }
    vec_free(&ranks);
}

static void put_details(const struct verdict *v, struct buf *out)
{
    size_t graphs = 0;
    if (v->judged > 1)
        put_tiers(v, out);
    vec_each (f, &v->findings) {
        const struct member_rank *rank = f->note ? NULL : map_find(&v->ranks, KEY(f->rank));
        if (rank && rank->named && graphs++ < MOST_GRAPHS)
            free(compare_follows(v, rank, out));
    }
}

static void put_finding(const struct verdict *v, struct finding *f, struct buf *out)
{
    put_type(out, f->note ? "note" : "finding");
    put_text(out, "cause", f->cause);
    put_int(out, "rank", f->rank);
    put_int_if(out, "step", f->step);
    put_int_if(out, "src_rank", f->src_rank);
    put_int_if(out, "dst_rank", f->dst_rank);
    put_int(out, "lost", v->in_ticks ? NONE : round_to_int(f->lost));
    put_ratio(out, "share", f->share, 1);
    put_name(out, "site", &v->names, f->site);
    if (f->caller)
        put_name(out, "caller", &v->names, f->caller);
    put_text(out, "summary", f->summary);
    put_text(out, "advice", f->advice);
    if (f->differs)
        put_text(out, "differs", f->differs);
    put_text(out, "dig", f->dig);
    put_close(&f->evidence, 0);
    put_json(out, "evidence", buf_str(&f->evidence));
    put_end(out);
}

SORT_DEFINE(sort_findings, struct finding,
            a->note != b->note ? b->note
            : a->note          ? a->step == NONE && b->step != NONE
                               : a->share > b->share)

SORT_DEFINE(sort_steps, struct step, a->number < b->number)

bool verdict_write(struct verdict *v, bool details, struct buf *out)
{
    TP_TASK_SCOPE(Diagnose);
    static void (*const parts[])(struct verdict *) = {form_cohorts,    find_slow_groups, find_slow_ranks,
                                                      find_late_peers, find_slow_links,  find_job_causes};
    if (!v->ranks.n)
        return false;
    vec_each (rank, &v->ranks)
        sort_steps(rank->steps.v, rank->steps.n);
    set_aside_unsound(v);
    v->step_time = typical(v, WALL);
    for (size_t i = 0; v->judged && i < COUNT_OF(parts); i++)
        parts[i](v);
    note_missing(v);
    sort_findings(v->findings.v, v->findings.n);
    vec_each (f, &v->findings)
        put_finding(v, f, out);
    put_job(v, out);
    if (details)
        put_details(v, out);
    return true;
}
