/* A rank's Python frames, on all its threads, against its peers'. */
#include "verdict/inquiry.h"

/* A frame in a mean step, with all that it calls. */
struct frame_time {
    double total, background;
};

typedef MAP(struct frame_time) frame_times;

static struct frame_time time_of(const struct rank *rank, const struct activity *frame)
{
    double steps = (double)rank->steps.n;
    return (struct frame_time){(double)frame->total / steps, (double)frame->background / steps};
}

/* By name, the mean over the peers. The caller frees the map. */
static frame_times usual_frames(const struct inquiry *q, const id_vec *peers)
{
    frame_times usual = {0};
    vec_each (peer, peers) {
        vec_each (frame, &rank_at(q, *peer)->summary.activities) {
            if (!frame->is_frame)
                continue;

            struct frame_time time = time_of(rank_at(q, *peer), frame),
                              *sum = map_at(&usual, KEY(frame->name));
            sum->total += time.total / (double)peers->n;
            sum->background += time.background / (double)peers->n;
        }
    }
    return usual;
}

uint32_t own_frame(const struct inquiry *q, size_t rank, const id_vec *peers, double excess)
{
    frame_times usual = usual_frames(q, peers);
    bool peers_have_stacks = usual.n > 0;
    int64_t min_calls = MIN((int64_t)q->account->counted_steps, MIN_REPEATS_AT_LINE);
    uint32_t deepest = 0;
    double shortest = INFINITY; /* a frame takes no longer than the one that calls it */

    vec_each (frame, &rank_at(q, rank)->summary.activities) {
        if (!frame->is_frame || frame->count < min_calls || !peers_have_stacks)
            continue;

        double own = time_of(rank_at(q, rank), frame).total, others = map_at(&usual, KEY(frame->name))->total;
        if (others <= MAX_PEERS_PART_OF_OWN_FRAME * own && own >= LINE_PART_OF_EXCESS * excess &&
            own < shortest) {
            shortest = own;
            deepest = frame->name;
        }
    }

    map_free(&usual);
    return deepest;
}

uint32_t busy_thread(const struct inquiry *q, size_t rank, const id_vec *peers)
{
    frame_times usual = usual_frames(q, peers);
    uint32_t busiest = 0;
    double longest = BUSY_THREAD_SHARE * q->whole->step;

    vec_each (frame, &rank_at(q, rank)->summary.activities) {
        double own = time_of(rank_at(q, rank), frame).background;
        if (own > longest && own >= LINE_TIMES_PEERS * map_at(&usual, KEY(frame->name))->background) {
            longest = own;
            busiest = frame->name;
        }
    }

    map_free(&usual);
    return busiest;
}

enum frame_work work_of_frame(const struct inquiry *q, size_t rank, uint32_t name)
{
    vec_each (frame, &rank_at(q, rank)->summary.activities)
        if (frame->name == name)
            return frame->work;
    return FRAME_UNKNOWN;
}
