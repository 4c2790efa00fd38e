/* A rank boiled down to what the verdict needs. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/idle.h"
#include "analysis/windows.h"
#include "marks/iterations.h"

enum { SUMMARY_WANTS = IDLE_WANTS | WANT_TASKS | WANT_CLOCK | WANT_MARKS };

/* `timeline`, unless NULL, gets the spans of its slowest steps.
 * With `tables`, also what the other filters would write for the rank, so that its records are parsed only
 * once. */
void summary_write(const struct job *job, const struct rank *rank, bool tables, struct buf *timeline,
                   struct buf *out);

/* For the parts of the summary. */

struct summarizer {
    const struct job *job;
    const struct rank *rank;
    struct device_time time;
    struct host host;
    struct buf *out;
};

/* `rank_step` and `rank_idle` records. */
void summarize_steps(const struct summarizer *s);
/* `rank_step` records for a rank that has marks and no timeline. */
void summarize_marks(const struct summarizer *s, const struct step_tables *tables);
/* `rank_kernel`, `rank_link` and `rank_collective` records. */
void summarize_work(const struct summarizer *s);
void summarize_timeline(const struct summarizer *s, struct buf *out);
/* `rank_activity` records: the rank's directly-follows graph. */
void summarize_follows(const struct summarizer *s);

#endif
