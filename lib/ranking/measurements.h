/* From records to the values of each variant: a field of each record, or the length of each run of events or
 * spans. */
#ifndef RANKING_MEASUREMENTS_H
#define RANKING_MEASUREMENTS_H

#include "base/pattern.h"
#include "ranking/dfg.h"
#include "ranking/ranking.h"
#include "record/record.h"

typedef VEC(struct field_name) field_list;

/* The fields of a list with commas. They borrow their names from it. */
field_list fields_of_list(const char *list);

/* What to take from the records. */
struct measuring {
    struct field_name by; /* the variant's field, */
    field_list by_parts;  /* or where a record has none of that name, these together */
    struct pattern by_pattern;

    struct field_name value;
    bool value_chosen; /* by the user; then events are measured by it too */
    bool keeps_failed;
    field_list run_fields; /* those that make runs of spans, if any */

    bool wants_graph;
    struct field_name activity;
    struct pattern activity_pattern;
};

struct run_of_events {
    uint32_t variant;
    int64_t start, end;
};

struct activity {
    int64_t ts, dur;
    uint32_t run, name;
};

/* The records that gave no measurement, by cause. */
struct skipped {
    size_t no_variant, no_match, no_value, no_run;
    struct str lacking; /* the field that the first one without a variant lacked */
    struct buf fields;  /* the names of the fields of the first one that lacked any, with commas */
};

/* Set `how` in one that is otherwise zero. */
struct measurements {
    struct measuring how;

    struct intern variants, activities, units;
    double_vec values;
    id_vec owners; /* the variant of each value */

    /* The variants' names of the last values, which are looked up in batches, and where each ends. */
    struct buf pending;
    size_t pending_ends[INTERN_BATCH];

    MAP(struct run_of_events) runs;
    VEC(struct activity) sequence;

    struct skipped skipped;
    size_t whole_activities; /* that did not match their pattern */
    struct buf joined_name, run_key;
};

typedef VEC(struct variant) variant_list;

/* Fails at a faulty record. */
MUST_CHECK int measurements_add(struct measurements *m, struct record *r);

/* The variants in order of arrival, each with its number among `variants` as its id. They borrow from `m`,
 * and the caller frees the list. Warns of what was skipped. */
variant_list measurements_finish(struct measurements *m, const struct ranking *how);

/* The unit of the values if all have the same, else empty. */
struct str measurements_unit(const struct measurements *m);

/* The graph of the runs of these variants, of which the first `fast` are the fast side. Free it with
 * dfg_free. */
struct dfg measurements_graph(struct measurements *m, const variant_list *variants, size_t fast);

#endif
