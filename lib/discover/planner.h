/* What the steps of planning share. search.c finds the files, choose.c drops those that say nothing new,
 * processes.c joins those that follow each other in time, and ranks.c numbers the processes. */
#ifndef DISCOVER_PLANNER_H
#define DISCOVER_PLANNER_H

#include "discover/plan.h"
#include "read/layout.h"
#include "read/survey.h"

/* A file that was found. */
struct entry {
    struct profile p;
    struct survey survey;
    struct whereabouts where;

    size_t operand;
    bool in_folder;  /* else the user named it, and it is read even where another file is richer */
    bool is_dropped; /* it is not read */
    bool is_surveyed;

    int64_t claim;   /* the rank that it or its surroundings name, or NONE */
    uint32_t worker; /* the same for paths that differ only as those of one worker's files do */
    uint32_t family; /* the same for files that may be one process even without a rank */
    bool has_time_stamp;
};

typedef VEC(struct entry *) entry_list;

/* The files that are read as one rank. */
struct job_process {
    entry_list files;
    const struct entry *latest[CONTENT_COUNT]; /* the file of each content that ends last, or NULL */
    const struct entry *first;                 /* in the order of the paths */
    int64_t rank;                              /* NONE until it has one */
    size_t replica; /* its index among the sets of processes that claim the same ranks */
    bool is_merged; /* its files hold several ranks each */
    bool has_rival; /* another process claims the same rank at the same time */
};

typedef VEC(struct job_process) process_list;

/* A trace of the capture of graphs. It owns its texts. */
struct found_capture {
    char *path;
    char *home;   /* the real path of the folder of its server's traces, with a final slash */
    int64_t rank; /* NONE if its name has none */
};

/* A dump of the flight recorder. Its richness is 0 if only its name says that it is one. */
struct found_dump {
    struct profile p;
    size_t operand;
};

struct planner {
    struct layout layout;
    VEC(struct entry)
    entries; /* in the order of the operands and paths; they stay in place after the search */
    process_list processes;
    VEC(struct found_capture) captures;
    VEC(struct found_dump) dumps;
    path_list possible_dumps;
    left_out_list left_out;
    int_vec reserved;           /* the ranks of files that cannot be read */
    struct intern raw_families; /* the raw files in slices that were met */
};

/* Adds the entries of a file, or of a folder to any depth, and notes what cannot be read. */
void search_operand(struct planner *plan, const char *path, size_t operand);

/* Learns the stretch of time, and all else that the end of the file tells. Only the first call costs. */
void entry_survey(struct entry *entry);
/* Whether two surveyed files were recorded at the same time. Where one has no times, they may have been. */
bool entries_overlap(const struct entry *a, const struct entry *b);
/* Drops the file. Unless `problem` is NULL, which is taken over, that is noted. */
void entry_drop(struct planner *plan, struct entry *entry, enum left_out_cause cause, char *problem);

/* In each folder of one recording, drops all but the richest form. Needs no survey. */
void choose_within_homes(struct planner *plan);
/* Of the files of one rank, drops results and sub-tasks that a profile has too. */
void choose_contents(const entry_list *files);
/* Of the surveyed files of one rank and content, drops copies, and what a richer file covers. */
void choose_by_time(struct planner *plan, const entry_list *files);

/* Makes processes of the entries that are not dropped. */
void find_processes(struct planner *plan);
/* Drops the processes that have no device work, beside others that have some. */
void drop_front_ends(struct planner *plan);
/* Gives each process that has files its rank, and the files too. */
void assign_ranks(struct planner *plan);

/* Whether the file's name gives a rank, as that of a dump must. */
bool name_has_rank(const char *path);
/* Takes the profile of a dump over, and gives it the rank in its name. */
void add_dump(struct planner *plan, struct profile *p, size_t operand);
/* The same for a file that does not look like a dump. Reading it will say what is wrong. */
void add_damaged_dump(struct planner *plan, const char *path, size_t operand);
/* Notes a file that is passed over, unless it turns out to be named like the dumps. */
void add_possible_dump(struct planner *plan, const char *path);
/* After the search: takes each file that is no profile, and is named like the dumps, for a damaged one. */
void find_damaged_dumps(struct planner *plan);
/* Leaves one dump for each rank, in the order of the ranks. */
void choose_dumps(struct planner *plan);

/* Notes a capture, without opening it. */
void add_capture(struct planner *plan, const char *path);
/* Gives each trace the captures of its rank. */
void give_captures(struct planner *plan);

#endif
