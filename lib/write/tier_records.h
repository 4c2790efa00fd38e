/* Rankings and their directly-follows graphs as records. */
#ifndef WRITE_TIER_RECORDS_H
#define WRITE_TIER_RECORDS_H

#include "base/buf.h"
#include "ranking/dfg.h"
#include "ranking/ranking.h"

/* A `tier` record for each variant, in their order. `unit` may be empty. */
void tiers_write(const struct variant *variants, size_t count, struct str unit, struct buf *out);

/* A `stability` record for each width. */
void stability_write(const struct stability *stability, struct buf *out);

/* `dfg_node` and `dfg_edge` records in the graph's order (see dfg_sort), with a `rank` unless that is NONE.
 */
void dfg_write(const struct dfg *graph, const struct intern *names, int64_t rank, struct buf *out);

#endif
