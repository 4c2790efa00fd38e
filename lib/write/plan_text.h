/* The plan: the findings and the larger opportunities in the order of their fixes, and the step after all. */
#ifndef WRITE_PLAN_TEXT_H
#define WRITE_PLAN_TEXT_H

#include "record/record.h"
#include "write/document.h"

/* Ranks with the same cause at the same line, such as those of one host, make one entry. */
struct plan_entry {
    bool is_opportunity, gain_is_bound, limits_verdict;
    int64_t fix;              /* NONE where no fix is known, or no estimate */
    double lost, share, gain; /* NAN when not known */
    char *cause, *summary, *site, *caller, *op, *differs, *advice, *dig, *phase;
    int_vec other_ranks;
};

/* All zero is empty. */
struct plan_text {
    MAP(struct plan_entry) entries;
    bool has_findings;
    double wall, after_fixes, after_tuning;
};

/* Takes a `finding`, an `opportunity` or a `job` record, and ignores others. */
void plan_text_add(struct plan_text *plan, struct record *r);
/* Opportunities past the first `whole_opportunities` are described in short. Add no record afterwards. */
void plan_text_describe(struct plan_text *plan, size_t whole_opportunities, document *d);
/* The command that looks into the first entry. It comes after plan_text_describe. */
void plan_text_describe_next_command(const struct plan_text *plan, document *d);

/* Whether it is worth a place in the plan that people read. `share` is of a step of `wall`, by itself. */
bool is_large_opportunity(double share, double gain, double wall);

#endif
