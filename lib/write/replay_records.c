#include "write/replay_records.h"

#include "record/put.h"

enum { MOST_PARTS_OF_PATH = 20 };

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

static void put_pieces(struct buf *out, const struct job_graph *g, const piece_list *pieces)
{
    const struct job *job = g->job;

    vec_each (piece, pieces) {
        const struct label *label = &piece->label;
        uint32_t name = label->name;
        if (!name)
            name = label->op ? label->op : label->site;

        put_begin(out, "path", job->ranks.v[piece->rank].rank);
        put_int(out, "step", g->matching->slots.v[piece->slot].number);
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
        put_end(out);
    }
}

void step_path_write(const struct job_graph *g, const struct timing *timing, const struct replay *replay,
                     size_t slot, struct buf *out)
{
    piece_list pieces = {0};
    if (g->slots[slot].counts)
        add_critical_path(&pieces, g, timing, replay, slot);
    put_pieces(out, g, &pieces);
    vec_free(&pieces);
}

void critical_path_write(const struct job_graph *g, const struct timing *timing, struct buf *out)
{
    struct replay replay = replay_for_paths(g, timing);
    for (size_t slot = 0; slot < g->matching->slots.n; slot++)
        step_path_write(g, timing, &replay, slot, out);
    replay_free(&replay);
}

void path_parts_write(const struct job_graph *g, const struct timing *timing, struct buf *out)
{
    static const char *const groupings[PATH_GROUPINGS] = {"kernel", "operator", "line"};
    struct mean_path mean = mean_path_of(g, timing);

    for (enum path_grouping by = 0; by < PATH_GROUPINGS; by++) {
        path_parts parts = largest_parts(&mean, by);
        parts.n = LEAST(parts.n, (size_t)MOST_PARTS_OF_PATH);

        vec_each (part, &parts) {
            put_type(out, "path_part");
            put_text(out, "by", groupings[by]);
            put_text(out, "kind", by == BY_KERNEL ? cost_names[part->cost] : NULL);
            if (part->text)
                put_name(out, "name", &g->job->names, part->text);
            else
                put_text(out, "name", unnamed_time(part->cost, part->pause));
            put_int(out, "dur", round_to_int(part->time));
            put_ratio(out, "share", part->time, mean.length);
            put_end(out);
        }
        vec_free(&parts);
    }
    mean_path_free(&mean);
}
