/* From records to the values of each variant: a field of each record, or the length of each run of events or
 * spans. */
#ifndef RANKING_MEASUREMENTS_H
#define RANKING_MEASUREMENTS_H

#include "base/pattern.h"
#include "ranking/dfg.h"
#include "ranking/ranking.h"
#include "record/record.h"

struct run_of_events {
    uint32_t variant;
    bool begun;
    int64_t start, end;
};

struct activity {
    int64_t ts, dur;
    uint32_t run, name;
};

/* Set the first part in one that is otherwise zero. */
struct measurements {
    struct field_name by, value, activity;
    bool value_chosen;              /* then events are measured by it too */
    VEC(struct field_name) run_key; /* the fields that make runs of spans, if any */
    struct pattern by_pattern, activity_pattern;
    bool wants_graph;

    struct intern variants, activities, units;
    id_vec owners; /* the variant of each value */
    double_vec values;
    struct buf pending; /* the names of the last values, which are looked up in batches */
    size_t pending_ends[INTERN_BATCH];
    MAP(struct run_of_events) runs;
    VEC(struct activity) sequence;
    size_t no_variant, no_match, no_value, no_run, whole_activities;
    struct buf key;
};

typedef VEC(struct variant) variant_list;

MUST_CHECK int measurements_add(struct measurements *m, struct record *r);
/* The variants in order of arrival, each with its number among `variants` as its id. Warns of what was
 * skipped. */
variant_list measurements_finish(struct measurements *m, const struct ranking *how);
/* The unit of the values, if all have the same. */
struct str measurements_unit(const struct measurements *m);
/* The graph of the runs of these variants, of which the first `fast` are the fast side. */
struct dfg measurements_graph(struct measurements *m, const variant_list *variants, size_t fast);

#endif
