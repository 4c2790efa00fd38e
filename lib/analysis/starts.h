/* When each rank's profile and each of its steps begin, for times that count from there. */
#ifndef ANALYSIS_STARTS_H
#define ANALYSIS_STARTS_H

#include "record/record.h"

enum time_base { SINCE_EPOCH, SINCE_PROFILE, SINCE_STEP };

struct start {
    int64_t ts;
    bool is_marked; /* by a `step` span, which counts for more than any other record */
};

/* All zero is empty. */
struct starts {
    MAP(struct start) of_profiles, of_steps;
};

/* Takes a record that has a time. Check the record afterwards. */
void starts_add(struct starts *starts, struct record *r);
/* The time from which the base counts for this record; NONE for the step of one that is in none. */
int64_t start_for(const struct starts *starts, enum time_base base, struct record *r);
void starts_free(struct starts *starts);

#endif
