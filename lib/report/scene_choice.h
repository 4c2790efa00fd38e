/* Which ranks and spans the timeline holds, and which step it shows first. */
#ifndef REPORT_SCENE_CHOICE_H
#define REPORT_SCENE_CHOICE_H

#include "report/scene.h"

/* Fills the scene's `ranks` from its finished job. */
void choose_ranks(struct scene *scene, const struct facts *facts);
/* Gives the ranks their excerpts, of `budget` spans in all. A second call replaces them, and so ends all
 * searches for spans. */
void choose_spans(struct scene *scene, size_t budget);
/* The step in which a named rank is furthest behind the second rank, else the slowest step. A step that is
 * not counted, or that the second rank lacks, is the last resort. */
int64_t choose_first_step(const struct scene *scene, const struct facts *facts);
/* The index of the rank to show first: the named one, else that with most of the first step's critical path.
 */
size_t choose_first_rank(const struct scene *scene, const struct facts *facts);

/* NULL if the rank has no such step. */
const struct rank_step *step_numbered(const struct rank *rank, int64_t number);

#endif
