/* The three steps of the main job, and the files in OUT/ranks through which they talk:
 *
 *     list          plan       the names of the units: a rank's number, or otherN where files bring their own
 *     NAME.job      plan       the unit's key: the version, the options, and its files with their stamps
 *     name          plan       the last part of the first operand, which is the report's title by default
 *     left-out      plan       a `source` record for each file that is not read, if there is one
 *     plan.failed   plan       a line for each error of the plan: a rank, FAILED_FILE or FAILED_WARNINGS
 *     NAME.ndjson   summarize  the summary
 *     NAME.timeline summarize  the spans that the report may show
 *     NAME.failed   summarize  there when the unit must be tried again; may hold FAILED_WARNINGS
 *     digest        merge      what a comparison needs of the run
 *     merged        merge      a checksum of the summaries and the results, then the verdict as it was
 * printed
 */
#ifndef OUTDIR_STEPS_H
#define OUTDIR_STEPS_H

#include "outdir/outdir.h"
#include "outdir/page.h"
#include "read/format.h"

/* Raise it when a summary's contents change, so that stored ones are made again. */
#define SUMMARY_VERSION "5"

#define NAME_FILE "ranks/name"
#define DIGEST_FILE "ranks/digest"
#define MERGED_FILE "ranks/merged"
#define DIFFERENCES_FILE "differences.ndjson"

#define FAILED_FILE "file"
#define FAILED_WARNINGS "warnings" /* under --strict */

/* The memory of a process, where the user names none. */
enum { USUAL_MEMORY = 120 << 20 };

/* How each step is run. */
struct job_options {
    bool strict;
    struct str reading; /* the options for reading, as read_options_store gives them */
    int64_t jobs;       /* the most cores to use; 0 leaves it to the machine */
    int64_t memory;     /* the bytes that each process is to take at most; 0 for the default */
    bool quiet;         /* merge says nothing when the results are up to date */

    const char *against; /* for merge: the folder of results of an earlier run, or NULL */
    struct page_options page;
};

/* A step returns -1, with the cause in failure(), when it could not be taken. */
enum step_result { STEP_FAILED = -1, STEP_DONE, STEP_INCOMPLETE /* it has said what it goes without */ };

/* Finds the units, writes their keys, and removes the summaries whose keys changed. It changes nothing if it
 * finds no profile, or if a user's file is in the way of any step. */
MUST_CHECK enum step_result step_plan(struct outdir *out, const struct job_options *options,
                                      char *const *operands, size_t count);
/* Summarizes the named units in worker processes, each with the options that it was planned with. */
MUST_CHECK enum step_result step_summarize(struct outdir *out, const struct job_options *options,
                                           const name_list *names);
/* Reads each summary once, and writes the tables, the findings and the report, unless they are up to date.
 * The verdict in plain lines goes to `terminal`. */
MUST_CHECK enum step_result step_merge(struct outdir *out, const struct job_options *options,
                                       struct buf *terminal);
/* Sets `current` to whether step_merge would have nothing to do. */
MUST_CHECK int results_are_current(struct outdir *out, const struct job_options *options, bool *current);

/* The units of the plan, in order; with `pending_only`, those that have no summary. */
MUST_CHECK int list_units(const struct outdir *out, bool pending_only, name_list *names);
/* "ranks/NAME.EXTENSION"; the caller frees it. */
char *unit_file(const char *name, const char *extension);
bool unit_has(const struct outdir *out, const char *name, const char *extension);
/* Whether it is a number, or "other" and a number. */
bool is_unit_name(struct str name);

/* Appends the start of a key. The words of unit_store follow it. */
void key_begin(struct buf *key, const struct job_options *options);
/* Splits a key into its options and the words of its unit. Fails for one of another version. */
MUST_CHECK int key_split(struct str key, struct job_options *options, struct str *unit);

#endif
