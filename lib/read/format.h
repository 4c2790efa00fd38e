/* The formats that trace-read knows. Adding one is a file that defines a `struct format`, and a row in
 * format.c. */
#ifndef READ_FORMAT_H
#define READ_FORMAT_H

#include <sqlite3.h>

#include "base/input.h"
#include "base/pattern.h"
#include "read/folder.h"
#include "timeline/emit.h"

/* What a file adds to a rank. Of each content, a folder gives each stretch of a rank's time its richest
 * file. */
enum content {
    HOLDS_TIMELINE,
    HOLDS_TASKS,   /* sub-tasks alone, which a rich timeline has too */
    HOLDS_RESULTS, /* what another tool derived: only for a rank that has nothing else */
    HOLDS_DUMP,    /* the last calls that a flight recorder kept; a unit of its own */
    HOLDS_MARKS,
    HOLDS_TABLE, /* no profile: taken from a folder only when that holds none */
    CONTENT_COUNT
};

/* Richness is how much a file tells. Timelines, poorest first; from msprof's database on, they hold
 * sub-tasks. */
enum {
    RICH_TOPIC_TRACE = 1,
    RICH_OP_SUMMARY,
    RICH_KERNEL_DETAILS,
    RICH_MSPROF_DB,
    RICH_MSPROF_TRACE,
    RICH_PYTORCH_DB,
    RICH_TRACE,
    RICH_WITH_TASKS = RICH_MSPROF_DB
};

/* rocprofv3 can write one recording in all of these. */
enum { RICH_ROCPROF_CSV = RICH_KERNEL_DETAILS, RICH_ROCPROF_JSON = RICH_PYTORCH_DB, RICH_ROCPD = RICH_TRACE };

/* Only a pickle has stacks. */
enum { RICH_DUMP_JSON = 1, RICH_DUMP_PICKLE };

enum { RICH_MARKS_TABLE = 1, RICH_MARKS_RAW, RICH_MARKS_DB };

enum {
    KEEP_MARKS = KEEP_COUNTERS << 1,
    KEEP_EVENTS = KEEP_MARKS << 1,
    KEEP_ROWS = KEEP_EVENTS << 1,
    KEEP_OTHERS = KEEP_ROWS << 1,
    KEEP_ALL = (KEEP_OTHERS << 1) - 1
};

/* One file to read. It is opened once to tell its format and again to read it; a pipe stays open in between.
 * It owns its texts. Integers that are not known are NONE. */
struct profile {
    char *path;
    const struct format *format;
    int richness;
    bool is_named; /* by the user, and not found in a folder */

    int64_t rank, device, world_size;
    bool rank_is_guess;  /* the file's own word, met while reading, overrules it */
    bool rank_is_forced; /* by the user, so that a rank column does not count */

    /* Where several processes claim one rank at once. */
    int64_t replica;     /* which of them this is, from 0 */
    int64_t own_rank;    /* the rank that it claims, if it is read as another */
    int64_t rank_offset; /* added to all ranks of its replica; else 0 */

    /* What the files around it say. */
    int64_t level, stage, stage_count;
    double tick_mhz; /* 0 when unknown */
    char *metadata;  /* the path of the profiler_metadata.json that goes with it, or NULL */
    char *members;   /* of its communicators, as members_format gives them; NULL if no other file has any */
    path_list side_files; /* all other files that go into it, but for those below */
    path_list slices;     /* of a raw file that comes in slices: all of them, in the order of their numbers */
    path_list captures;   /* the traces of the capture of the graphs that it replays */
    bool borrows_captures; /* those are another rank's */

    struct input in;
    sqlite3 *db; /* when the file is a database */
};

/* One run of trace-read. */
struct reading {
    struct buf *out;
    int64_t epoch;   /* NONE until a file with times sets it */
    double tick_mhz; /* as the user gave it, or 0 */
    bool only_clock; /* of the counters, nothing but the core clock is used, so a reader may leave out others
                      */
    unsigned keep;
    bool args, salvage, new_marks;

    struct pattern *comm_name; /* more kernels that are communication; NULL when the user named none */
    struct pattern *step_name; /* the spans that are steps; NULL when the user named none */
    int64_t first_step; /* where derived step numbers start, so that a rank's files do not repeat them */

    bool notes_left_out; /* a file that fails or is empty gets a `source` record that says so */

    /* Optional: takes each timeline in place of timeline_emit, for each rank in it, after that rank's
     * `source` record went to `out`. It is called for each window of events, in the file's order, and then
     * for windows of allocations. All else in the timeline is the same while `how->continues`. */
    void (*take_timeline)(void *context, const struct timeline *t, const struct emitting *how);
    void *context;

    char *failure; /* why put_timeline could not do its work, until profile_read reports it */
};

struct survey;

/* How far a survey goes. */
enum survey_depth {
    SURVEY_HEAD,  /* only the first bytes; leaves the file where it stands */
    SURVEY_WHOLE, /* the end too, for which a gzip file must be unpacked; never for a pipe */
};

struct format {
    const char *name;
    enum content content;
    /* Looks at the open file without consuming it. Returns its richness, from 1, or 0 if it is another
     * format. `named` says that the user named this very file, so that a doubtful one is worth trying. */
    int (*detect)(struct profile *p, bool named);
    /* Optional: adds to `s` what the open file tells of its rank and its time; see survey.h. */
    void (*survey)(struct profile *p, enum survey_depth depth, struct survey *s);
    /* Writes its `source` and its records. */
    int (*read)(struct reading *run, struct profile *p);
    bool has_ranks; /* its records bring their own */
};

extern const struct format points_format, chrome_export_format, benchmarks_format, event_log_format,
    rows_format, marks_db_format, marks_raw_format, marks_csv_format, chrome_format, records_format,
    ascend_db_format, hccl_db_format, kernel_csv_format, ascend_results_format, nsight_format, rocpd_format,
    rocprof_json_format, rocprof_csv_format, rocprof_further_format, flight_format;

/* The format of this name, or NULL. */
const struct format *format_named(struct str name);

/* A profile of which only the path is known. It copies the path. */
struct profile profile_new(const char *path);
/* Sets the profile's format and richness; `format` stays NULL when none fits. -1 when it cannot be opened. */
MUST_CHECK int profile_detect(struct profile *p, bool named);
/* Copies the path. Does nothing for NULL, or for one that it has. */
void profile_add_side_file(struct profile *p, const char *path);
/* Does nothing when it is open. */
MUST_CHECK int profile_open(struct profile *p);
/* Closes the file, unless it is a pipe, which could not be opened again. */
void profile_rest(struct profile *p);
/* Opens the file, writes its records, and closes it. */
MUST_CHECK int profile_read(struct reading *run, struct profile *p);
void profile_free(struct profile *p);

/* The bits of `keep` that a type or a kind stands for, or 0. */
unsigned keep_bits(struct str word);

/* The length of what the slices of one ts_track file have in common in their paths; 0 for another file. */
size_t slice_family(const char *path);

/* For the formats. */

struct source {
    const char *format; /* NULL for the profile's own */
    int64_t earliest;   /* NONE when the file has no times in nanoseconds */
    bool truncated;
};

/* Fixes the run's epoch if this is the first file with times, and writes the `source` record. */
void put_source(struct reading *run, const struct profile *p, struct source source);
/* Writes the source and all events, for each rank that the timeline holds. `base` is added to every time. */
void put_timeline(struct reading *run, const struct profile *p, struct timeline *t, struct source source,
                  int64_t base);
/* Writes a record that was read, if it is kept, under the rank that the user gave. */
void pass_record(const struct reading *run, const struct profile *p, const struct record *r);
/* Returns failure() as an error, or with --salvage makes it a warning. */
MUST_CHECK int report_loss(const struct reading *run);
/* The result of reading a table, whose last step gave `status`. */
MUST_CHECK int report_table_end(const struct reading *run, const struct profile *p, int status);
/* The end of a file that was cut at `offset`: an error, or with --salvage a warning. */
MUST_CHECK int report_cut(const struct reading *run, const struct profile *p, uint64_t offset);

#endif
