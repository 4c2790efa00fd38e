/* An inference server's steps, which differ by design, in groups that can be compared. */
#ifndef ANALYSIS_SERVING_H
#define ANALYSIS_SERVING_H

#include "analysis/account.h"

/* Steps of one kind do about the same work. All of a training job's are of the kind that is all zero. */
struct step_kind {
    enum phase phase;
    bool by_tokens;    /* the batch counts tokens; else requests */
    int64_t max_batch; /* a power of two, and the batch is more than half of it; 0 when it is not known */
};

/* For a map. */
#define STEP_KIND_KEY(kind) KEY((kind).phase, (kind).by_tokens, (kind).max_batch)

/* A decode goes by its requests. Other steps go by their tokens, where the profile gives those. */
struct step_kind step_kind_of(const struct rank_step *step);

static inline int64_t min_batch(struct step_kind kind)
{
    return kind.max_batch / 2 + 1;
}

static inline bool same_step_kind(struct step_kind a, struct step_kind b)
{
    return a.phase == b.phase && a.by_tokens == b.by_tokens && a.max_batch == b.max_batch;
}

/* Whether an inference engine described the step. */
static inline bool is_serving_kind(struct step_kind kind)
{
    return kind.phase != PHASE_NONE || kind.max_batch;
}

/* Whether an inference engine described any of the rank's steps. */
bool is_serving_rank(const struct rank *rank);

/* By step of the job, its phase on the first rank that has it. The caller frees the array. */
enum phase *job_step_phases(const struct account *account);

/* By step of the job, whether it is worth a row for each piece of work. A server has thousands of steps that
 * are alike, so of each kind only the slowest and those around the median are. The caller frees the array. */
bool *sample_steps(const struct account *account);

/* The counted steps of one kind. Times are nanoseconds, and a figure that is not known is NAN. */
struct serving_row {
    struct step_kind kind;
    int64_t steps;
    double total, median, p99;
    double share;            /* of the time of all rows */
    double requests, tokens; /* in a mean step */
    double tokens_per_second;

    /* Over all ranks. */
    double idle_share, graph_share;
    double mfu, mbu, modeled_share;

    /* How much later these steps make the tokens of requests that are decoding: in all, and in the longest
     * run of prefill and mixed steps that one of them ends. */
    double hold_up, longest_hold_up;
};

typedef VEC(struct serving_row) serving_rows;

/* By phase, then by batch. There are none for a job that is no server. The caller frees the list. */
serving_rows serving_rows_of(const struct account *account);

#endif
