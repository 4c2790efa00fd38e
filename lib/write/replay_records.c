#include "write/replay_records.h"

#include "analysis/serving.h"
#include "record/put.h"

enum { MAX_PARTS_OF_PATH = 20 };

static void put_replay(struct buf *out, const struct replayed_step *step)
{
    int64_t replayed = round_to_int(step->replayed), predicted = round_to_int(step->predicted);

    put_type(out, "replay");
    put_int(out, "step", step->step);
    put_int(out, "recorded", round_to_int(step->recorded));
    put_int(out, "replayed", replayed);
    put_int(out, "predicted", predicted);
    put_int(out, "gain", replayed - predicted);
    put_int(out, "unexplained", round_to_int(step->unexplained));
    put_end(out);
}

struct replayed_step replay_steps_write(const struct job_graph *g, const struct timing *changed,
                                        struct buf *out)
{
    replayed_steps steps = replay_steps(g, changed);
    vec_each (step, &steps)
        put_replay(out, step);

    struct replayed_step mean = *vec_last(&steps);
    vec_free(&steps);
    return mean;
}

/* What a piece of a path is called where its label has no name. */
static const char *unnamed_time(enum cost cost, enum pause pause)
{
    static const char *const pauses[] = {[PAUSE_LATENCY] = "(launch latency and gaps between kernels)",
                                         [PAUSE_ABSENT] = "(a rank with no profile, on its way)",
                                         [PAUSE_UNEXPLAINED] = "(idle, unexplained)"};
    static const char *const costs[COST_COUNT] = {"(computing)", "(communication)", "(copies)", "(host)",
                                                  "(idle)"};
    return pause == PAUSE_NONE ? costs[cost] : pauses[pause];
}

static void put_operation(struct buf *out, const struct job_graph *g, const struct path_piece *piece)
{
    struct comm_kind kind = {.size = NONE};
    if (piece->node != NO_ID && g->nodes.v[piece->node].node.type == NODE_TRANSFER)
        kind = *kind_of(g->job, comm_of(g, &g->nodes.v[piece->node]));

    put_text(out, "operation", kind.operation ? operation_names[kind.operation] : NULL);
    put_name(out, "group_name", &g->job->names, kind.group_name);
    put_int(out, "size", kind.size < 0 ? NONE : kind.size);
}

void path_step_write(const struct path_walk *walk, struct buf *out)
{
    const struct job_graph *g = walk->g;
    const struct job *job = g->job;
    int64_t run = 0;

    vec_each (piece, &walk->pieces) {
        if (piece->in_run && (piece == walk->pieces.v || piece[-1].node != piece->node))
            run++;

        const struct label *label = &piece->label;
        uint32_t name = label->name;
        if (!name)
            name = label->op ? label->op : label->site;

        put_begin(out, "path", job->ranks.v[piece->rank].rank);
        put_int(out, "step", g->matching->steps.v[piece->job_step].number);
        put_int(out, "ts", piece->ts);
        put_int(out, "dur", piece->dur);
        put_text(out, "kind", cost_names[label->cost]);
        if (name)
            put_name(out, "name", &job->names, name);
        else
            put_text(out, "name", unnamed_time(label->cost, piece->pause));
        put_name(out, "op", &job->names, label->op);
        put_name(out, "site", &job->names, label->site);
        put_int(out, "calls", label->cost == COST_HOST || label->cost == COST_IDLE ? NONE : piece->calls);
        put_int(out, "peer", piece->peer);
        put_text(out, "class", label->work_class ? class_names[label->work_class] : NULL);
        put_text(out, "phase", label->phase ? phase_names[label->phase] : NULL);
        put_operation(out, g, piece);
        put_int(out, "run", piece->in_run ? run : NONE);
        put_end(out);
    }
}

static void put_parts(const struct job_graph *g, const struct mean_path *mean, enum phase phase,
                      struct buf *out)
{
    static const char *const groupings[PATH_GROUPINGS] = {"kernel", "operator", "line", "class"};

    for (enum path_grouping by = 0; by < PATH_GROUPINGS; by++) {
        path_parts parts = largest_parts(mean, by);
        parts.n = MIN(parts.n, (size_t)MAX_PARTS_OF_PATH);

        vec_each (part, &parts) {
            put_type(out, "path_part");
            put_text(out, "by", groupings[by]);
            put_text(out, "kind", by == BY_KERNEL ? cost_names[part->cost] : NULL);
            if (by == BY_CLASS)
                put_text(out, "name", class_names[part->work_class]);
            else if (part->text)
                put_name(out, "name", &g->job->names, part->text);
            else
                put_text(out, "name", unnamed_time(part->cost, part->pause));
            put_int(out, "dur", round_to_int(part->time));
            put_ratio(out, "share", part->time, mean->length);
            if (phase)
                put_text(out, "phase", phase_names[phase]);
            put_end(out);
        }
        vec_free(&parts);
    }
}

void path_parts_write(const struct account *account, struct buf *out)
{
    enum phase *phases = job_step_phases(account);
    bool occurs[PHASE_COUNT] = {0};
    for (size_t i = 0; i < account->matching.steps.n; i++)
        occurs[phases[i]] = true;

    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (!occurs[phase])
            continue;

        struct mean_path mean = phase_path_of(account->path_graph, account->path_timing, phases, phase);
        put_parts(account->path_graph, &mean, phase, out);
        mean_path_free(&mean);
    }
    xfree(phases);
}
