/* Reads the records of summaries back into a job. */
#ifndef MODEL_SUMMARY_READER_H
#define MODEL_SUMMARY_READER_H

#include "model/job.h"

/* The numbers that stand for one node and for one edge in a `rank_graph` record. */
enum { NUMBERS_IN_NODE = 6, NUMBERS_IN_EDGE = 4, NUMBERS_IN_PORTION = 3 };

/* Takes any record, and holds it if it is of a summary and the job wants those. A `rank_step` is held in any
 * case, since a reader gives it for a rank that has nothing but a step table. Returns -1 for a faulty record.
 */
MUST_CHECK int summary_reader_take(struct job *job, struct record *r);
/* Drops each graph that did not come whole, with a warning, and frees what the reading needed. */
void summary_reader_finish(struct job *job);

/* For graph_reader.c. */
MUST_CHECK int read_graph_part(struct job *job, struct rank *rank, struct record *r);

#endif
