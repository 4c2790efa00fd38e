/* A unit is what one worker reads into one summary: as a rule, one rank with all its files. */
#ifndef DISCOVER_UNIT_H
#define DISCOVER_UNIT_H

#include "read/format.h"
#include "read/left_out.h"

typedef VEC(struct profile) profile_list;

struct unit {
    int64_t rank;       /* NONE when its files bring their own ranks, as records and merged traces do */
    profile_list files; /* in the order of time; never empty */
};

/* Reads each file in turn, and shows its warnings. After a file that fails, it calls `complain`, with the
 * cause in failure(), and goes on. Returns how many failed. */
size_t unit_read(struct reading *run, struct unit *unit, void (*complain)(void));

/* Appends the unit as words that each end in a NUL. They hold all that planning found out, and the stamp of
 * every file, so they are also the key of a summary: they change when anything that goes into it does. */
void unit_store(const struct unit *unit, struct buf *out);
/* Fills in a unit from the words of unit_store, without looking at any file. Fails if they are something
 * else. Free the unit in either case. */
MUST_CHECK int unit_load(struct unit *unit, struct str words);
void unit_free(struct unit *unit);

/* Appends a word that changes when the file does, or when one of its slices, logs, side files or captures
 * changes, comes or goes. */
void profile_stamp(struct buf *out, const struct profile *p);

#endif
