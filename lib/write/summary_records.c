#include "write/summary_records.h"

#include <math.h>

#include "record/put.h"
#include "write/timeline_records.h"
#include "json/text.h"

static void put_marked_step(struct buf *out, const struct rank *rank, const struct rank_step *step)
{
    put_begin(out, "rank_step", rank->rank);
    put_id(out, "step", (uint64_t)step->number);
    put_int(out, "wall", step->wall);
    put_int(out, "idle", step->idle);
    put_int(out, "idle_data", step->idle_by[IDLE_DATA]);
    put_bool(out, "in_ticks", rank->summary.in_ticks);
}

static void put_figure(struct buf *out, const struct rank *rank, const struct rank_step *step,
                       const struct step_figure *figure)
{
    if (figure->type == FIGURE_REAL) {
        double value = *step_real(step, figure);
        put_real(out, figure->field, value > 0 ? value : NAN);
        return;
    }

    int64_t value = *step_amount(step, figure);
    bool is_known = value || figure->type == FIGURE_AMOUNT || rank->summary.sees_host;
    put_int(out, figure->field, is_known ? value : NONE);
}

void put_rank_step(struct buf *out, const struct rank *rank, const struct rank_step *step)
{
    if (rank->summary.from_marks) {
        put_marked_step(out, rank, step);
        return;
    }

    put_begin(out, "rank_step", rank->rank);
    put_int(out, "step", step->number);
    put_int(out, "ts", step->ts);
    for (const struct step_figure *figure = step_figures; figure->field; figure++)
        put_figure(out, rank, step, figure);
    put_bool(out, "on_host", rank->on_host);
    put_text(out, "phase", step->phase ? phase_names[step->phase] : NULL);
    put_int(out, "requests", step->requests ? step->requests : NONE);
    put_int(out, "tokens", step->tokens ? step->tokens : NONE);
}

static void put_idle_sites(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (site, &rank->summary.idle_sites) {
        put_begin(out, "rank_idle", rank->rank);
        put_text(out, "host", idle_cause_names[site->cause]);
        put_name(out, "frame", &job->names, site->frame);
        put_name(out, "site", &job->names, site->site);
        put_int(out, "idle", site->time);
        put_name(out, "op", &job->names, site->op);
        put_end(out);
    }
}

static void put_kernels(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (kernel, &rank->summary.kernels) {
        put_begin(out, "rank_kernel", rank->rank);
        put_name(out, "name", &job->names, kernel->name);
        put_name(out, "shapes", &job->names, kernel->shapes);
        put_int(out, "count", kernel->count);
        put_int(out, "total", round_to_int(kernel->total));
        put_real(out, "volume", kernel->volume);
        put_name(out, "site", &job->names, kernel->site);
        put_text(out, "class", kernel->work_class ? class_names[kernel->work_class] : NULL);
        put_text(out, "phase", kernel->phase ? phase_names[kernel->phase] : NULL);
        put_end(out);
    }
}

static void put_links(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (link, &rank->summary.links) {
        put_begin(out, "rank_link", rank->rank);
        put_int(out, "src_rank", link->src);
        put_int(out, "dst_rank", link->dst);
        put_name(out, "group_name", &job->names, link->group);
        put_name(out, "transport_type", &job->names, link->transport);
        put_int(out, "size_class", link->size_class);
        put_int(out, "count", link->count);
        put_int(out, "size", link->bytes);
        put_int(out, "total", link->total);
        put_int(out, "exposed", link->exposed);
        put_real(out, "pace", link->pace);
        put_end(out);
    }
}

static void put_collectives(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (sum, &rank->summary.collectives) {
        put_begin(out, "rank_collective", rank->rank);
        put_name(out, "group_name", &job->names, sum->group_name);
        put_json(out, "group_ranks", job_text(job, sum->group_ranks));
        put_int(out, "group_size", sum->group_size);
        put_name(out, "collective", &job->names, sum->collective);
        put_int(out, "size", sum->size);
        put_int(out, "count", sum->count);
        put_int(out, "p25", sum->lower_quartile);
        put_end(out);
    }
}

/* The successions are in the order of the activities that they come from. */
static void put_activities(struct buf *out, const struct job *job, const struct rank *rank)
{
    const struct rank_summary *summary = &rank->summary;
    size_t next = 0;

    for (size_t id = 0; id < summary->activities.n; id++) {
        const struct activity *activity = &summary->activities.v[id];
        put_begin(out, "rank_activity", rank->rank);
        put_int(out, "id", (int64_t)id);
        put_name(out, "name", &job->names, activity->name);
        put_int(out, "count", activity->count);
        put_int(out, "total", activity->total);

        put_key(out, "next");
        buf_char(out, '[');
        for (size_t first = next; next < summary->successions.n && summary->successions.v[next].from == id;
             next++)
            buf_printf(out, "%s[%u,%lld]", next > first ? "," : "", summary->successions.v[next].to,
                       (long long)summary->successions.v[next].count);
        buf_char(out, ']');

        if (activity->is_frame) {
            put_bool(out, "is_frame", true);
            put_text(out, "work", activity->work ? frame_work_names[activity->work] : NULL);
            put_int(out, "background", activity->background);
        }
        put_end(out);
    }
}

static void put_premises(struct buf *out, const struct job *job, const struct opportunity *o)
{
    struct buf fields = {0};
    vec_each (premise, &o->evidence) {
        const char *name = job_text(job, premise->name).p;
        if (premise->is_time)
            put_int(&fields, name, round_to_int(premise->value));
        else
            put_real(&fields, name, round_to_places(premise->value, 4));
    }

    put_close(&fields, 0);
    put_json(out, "evidence", buf_str(&fields));
    buf_free(&fields);
}

static void put_savings(struct buf *out, const struct job *job, const struct opportunity *o)
{
    put_key(out, "savings");
    buf_char(out, '[');
    vec_each (saving, &o->savings) {
        buf_printf(out, "%s[\"%s\",%.6g", saving == o->savings.v ? "" : ",", cost_names[saving->cost],
                   saving->share);
        if (!saving->is_rest) {
            buf_char(out, ',');
            json_quote(out, job_text(job, saving->name));
            buf_char(out, ',');
            json_quote(out, job_text(job, saving->site));
        }
        buf_char(out, ']');
    }
    buf_char(out, ']');
}

static void put_opportunities(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (o, &rank->summary.opportunities) {
        put_begin(out, "rank_opportunity", rank->rank);
        put_name(out, "cause", &job->names, o->cause);
        put_name(out, "site", &job->names, o->site);
        put_name(out, "op", &job->names, o->op);
        put_name(out, "summary", &job->names, o->summary);
        put_name(out, "advice", &job->names, o->advice);
        put_int(out, "saved", o->saved);
        put_premises(out, job, o);
        put_savings(out, job, o);
        put_end(out);
    }
}

void summary_write(const struct job *job, const struct rank *rank, struct buf *out)
{
    vec_each (step, &rank->steps) {
        put_rank_step(out, rank, step);
        put_end(out);
    }

    put_idle_sites(out, job, rank);
    put_kernels(out, job, rank);
    put_links(out, job, rank);
    put_collectives(out, job, rank);
    put_activities(out, job, rank);
    put_opportunities(out, job, rank);
}
