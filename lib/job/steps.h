/* The three steps of the main job, and the files in OUT/ranks through which they talk:
 *
 *     list                 plan       the units: a rank's number, or otherN where files bring their own ranks
 *     NAME.job             plan       the unit's key: the version, the options, its files and their stamps
 *     dumps                plan       the dumps of the flight recorder, as one unit, if there are any
 *     name                 plan       the last part of the first operand: the report's default title
 *     left-out             plan       a `source` record for each file that is not read, if there is one
 *     plan.failed          plan       a line for each error: a rank, FAILED_FILE or FAILED_WARNINGS
 *     NAME.ndjson          summarize  the summary; its last record names the next file, if there is one
 *     NAME.bulk.ndjson.gz  summarize  the summary's records that grow with the trace, unless they are few
 *     NAME.timeline        summarize  the spans that the report may show, in gzip
 *     NAME.failed          summarize  there when the unit must be tried again; may hold FAILED_WARNINGS
 *     digest               merge      what a comparison needs of the run
 *     merged               merge      a checksum of the summaries and the results, then the printed verdict
 */
#ifndef JOB_STEPS_H
#define JOB_STEPS_H

#include "job/page.h"
#include "outdir/outdir.h"
#include "read/format.h"

/* Raise it when a summary's contents change, so that stored ones are made again. */
#define SUMMARY_VERSION "6"

#define NAME_FILE "ranks/name"
#define DUMPS_FILE "ranks/dumps"
#define DIGEST_FILE "ranks/digest"
#define MERGED_FILE "ranks/merged"
#define VERDICT_FILE "verdict.md"
#define DIFFERENCES_FILE "differences.ndjson"
#define DIFFERENCES_TABLE "differences.csv"
#define AGAINST_FOLDER "against" /* the results of an earlier run that was given as profiles */

/* The files that summarize writes for a unit. */
enum summary_part { PART_SUMMARY, PART_BULK, PART_TIMELINE, SUMMARY_PARTS };
extern const char *const summary_extensions[SUMMARY_PARTS];

#define FAILED_FILE "file"
#define FAILED_WARNINGS "warnings" /* under --strict */

/* The memory for reading a rank, unless the user gives -S. */
enum { DEFAULT_MEMORY = 120 << 20 };

/* How each step is run. */
struct job_options {
    bool strict;
    struct str reading; /* the options for reading, as read_options_store gives them */
    int64_t jobs;       /* the most cores to use; 0 leaves it to the machine */
    int64_t memory;     /* the bytes that each worker is to take at most; 0 for the default */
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
