/* A rank's steps. */
#ifndef MODEL_STEPS_H
#define MODEL_STEPS_H

#include "model/window.h"

/* Where a step's number comes back later, as in the files of two roles, the later steps get new numbers. */
void renumber_repeated_steps(struct rank *rank);
/* Gives those numbers to the spans that have come with the current window. */
void renumber_window(struct rank *rank);
/* Fills in the number and the time of the rank's steps, unless records gave them; then it puts them in order.
 */
void measure_steps(struct job *job, struct rank *rank);

/* The index of the rank's first step that ends after `time`, or their count. */
size_t step_search(const struct rank *rank, int64_t time);
/* The rank's step that holds `time`, or NULL. */
struct rank_step *step_holding(const struct rank *rank, int64_t time);

static inline int64_t step_end(const struct rank_step *step)
{
    return step->ts + step->wall;
}

static inline struct interval step_time(const struct rank_step *step)
{
    return (struct interval){step->ts, step_end(step)};
}

/* Finds a rank's steps by their numbers. */
typedef MAP(uint32_t) step_index;

/* The caller frees it with map_free. */
step_index index_steps(const struct rank *rank);
/* The step of work that has this number and starts at `ts`: by its number if it has one, else by its time.
 * NULL for work outside all steps. */
struct rank_step *step_of_work(const struct rank *rank, const step_index *steps, int64_t number, int64_t ts);

#endif
