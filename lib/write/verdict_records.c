#include "write/verdict_records.h"

#include <math.h>

#include "record/put.h"
#include "write/breakdown_records.h"
#include "write/summary_records.h"
#include "write/tier_records.h"

/* Ticks of an unknown rate are no times. */
static void put_time(struct buf *out, const struct verdict *v, const char *key, double time)
{
    put_int(out, key, v->account->in_ticks || isnan(time) ? NONE : round_to_int(time));
}

static void put_evidence(struct buf *out, const struct verdict *v, const struct finding *f)
{
    struct buf fields = {0};
    vec_each (evidence, &f->evidence) {
        char *key =
            xprintf("%s%s", evidence->name, evidence->is_time && v->account->in_ticks ? "_ticks" : "");
        if (evidence->is_time)
            put_int(&fields, key, round_to_int(evidence->value));
        else
            put_real(&fields, key, round_to_places(evidence->value, 4));
        xfree(key);
    }

    put_close(&fields, 0);
    put_json(out, "evidence", buf_str(&fields));
    buf_free(&fields);
}

static const char *type_of(const struct finding *f)
{
    if (f->is_note)
        return "note";
    return f->is_opportunity ? "opportunity" : "finding";
}

static void put_finding(struct buf *out, const struct verdict *v, const struct finding *f)
{
    const struct intern *names = &v->account->job->names;
    put_type(out, type_of(f));
    put_text(out, "cause", f->cause);
    put_int(out, "rank", f->rank);
    put_int_if(out, "step", f->step);
    put_int_if(out, "src_rank", f->src_rank);
    put_int_if(out, "dst_rank", f->dst_rank);
    if (f->phase && !f->is_note)
        put_text(out, "phase", phase_names[f->phase]);
    put_time(out, v, "lost", f->lost);
    put_ratio(out, "share", f->lost, v->step.wall);

    put_name(out, "site", names, f->site);
    put_text(out, "summary", f->summary);
    put_text(out, "advice", f->advice);
    if (f->differs)
        put_text(out, "differs", f->differs);
    put_text(out, "dig", f->dig);
    put_evidence(out, v, f);

    if (!f->is_note) {
        put_int(out, "fix", f->fix);
        put_time(out, v, "gain", f->gain);
        put_bool(out, "gain_is_bound", f->gain_is_bound);
        put_bool(out, "rotating", f->rotating);
        put_int(out, "stage", f->stage);
        put_name(out, "op", names, f->op);
    }
    put_bool(out, "limits_verdict", f->limits_verdict);
    put_end(out);
}

/* The parts are rounded so that they still add up. */
static struct step_parts rounded(struct step_parts parts)
{
    parts.wall = round(parts.wall);
    parts.computing = round(parts.computing);
    parts.exposed = round(parts.exposed);
    parts.transfer = round(parts.transfer);
    parts.waiting = parts.exposed - parts.transfer;
    if (!isnan(parts.exposed))
        parts.idle = fmax(parts.wall - parts.computing - parts.exposed, 0);
    return parts;
}

static void put_job(struct buf *out, const struct verdict *v)
{
    struct step_parts step = rounded(v->step);
    put_type(out, "job");
    put_int(out, "ranks", (int64_t)v->account->counted_ranks);
    put_int(out, "world_size", v->account->matching.world_size > 0 ? v->account->matching.world_size : NONE);
    put_int(out, "steps", (int64_t)v->account->counted_steps);
    put_time(out, v, "wall", step.wall);
    put_time(out, v, "computing", step.computing);
    put_time(out, v, "exposed", step.exposed);
    put_time(out, v, "idle", step.idle);
    put_int(out, "focus_rank", v->focus_rank);
    put_int(out, "peer_rank", v->peer_rank);

    put_time(out, v, "transfer", step.transfer);
    put_time(out, v, "waiting", step.waiting);
    put_time(out, v, "after_fixes", v->step_after_fixes);
    put_int(out, "stages", v->account->matching.stage_count > 1 ? v->account->matching.stage_count : NONE);
    put_text(out, "headline", v->headline);
    put_time(out, v, "after_tuning", v->step_after_tuning);
    put_end(out);
}

void verdict_write(const struct verdict *v, struct buf *out)
{
    vec_each (f, &v->findings)
        put_finding(out, v, f);
    put_job(out, v);
}

/* By the time that each rank needs for a step. One step shows no noise, and so makes no tiers. */
static void put_tiers(struct buf *out, const struct verdict *v)
{
    if (v->account->counted_ranks < 2 || v->account->counted_steps < 2)
        return;

    VEC(struct variant) ranks = {0};
    vec_each (rank, &v->overview)
        vec_push(&ranks, variant_of(str_of(xprintf("rank %lld", (long long)rank->rank)), rank->own_times.v,
                                    rank->own_times.n, &USUAL_RANKING));

    assign_tiers(ranks.v, ranks.n, &USUAL_RANKING);
    sort_variants(ranks.v, ranks.n, &USUAL_RANKING, true);
    tiers_write(ranks.v, ranks.n, v->account->in_ticks ? STR("ticks") : STR("ns"), out);

    vec_each (rank, &ranks)
        xfree((void *)rank->name.p);
    vec_free(&ranks);
}

static void put_overview(struct buf *out, const struct verdict *v)
{
    vec_each (rank, &v->overview) {
        struct step_parts step = rounded(rank->account->mean);
        put_begin(out, "rank_summary", rank->rank);
        put_int(out, "stage", rank->stage);
        put_bool(out, "named", rank->named);
        put_int(out, "peer_rank", rank->peer_rank);
        put_time(out, v, "wall", step.wall);
        put_time(out, v, "computing", step.computing);
        put_time(out, v, "idle", step.idle);
        put_time(out, v, "exposed", step.exposed);
        put_time(out, v, "transfer", step.transfer);
        put_time(out, v, "waiting", step.waiting);
        put_end(out);
    }

    vec_each (rank, &v->overview) {
        vec_each (wait, &rank->account->waits) {
            put_begin(out, "rank_wait", rank->rank);
            put_int(out, "peer", wait->peer);
            put_time(out, v, "wait", wait->wait);
            put_time(out, v, "exposed", wait->exposed);
            put_int(out, "other_peers", wait->others ? wait->others : NONE);
            put_end(out);
        }
    }
}

void account_rows_write(const struct account *account, size_t rank, struct buf *out)
{
    vec_each (row, &account->ranks[rank].rows) {
        put_rank_step(out, &account->job->ranks.v[rank], row);
        put_bool(out, "counted", is_counted_row(account, row));
        put_end(out);
    }
}

void verdict_details_write(const struct verdict *v, struct buf *out)
{
    put_overview(out, v);
    put_tiers(out, v);
    if (v->account->path_graph)
        kernel_times_write(v->account->path_graph, v->account->path_timing, out);
    vec_each (difference, &v->differences)
        dfg_write(&difference->graph, &v->account->job->names, difference->rank, out);
}
