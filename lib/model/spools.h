/* Where a job that streams keeps its spans between the input and the passes of window.h. */
#ifndef MODEL_SPOOLS_H
#define MODEL_SPOOLS_H

#include "base/spool.h"
#include "model/job.h"

/* The size of a window, counted in host spans. Modelling one takes about 140 bytes for each. */
enum { WINDOW_SIZE = 200000 };

/* The lists of a rank that hold one window. */
enum window_list { LIST_WORK, LIST_HOST, LIST_WAITS, LIST_TASKS, LIST_COUNT };

/* Adds an item to the rank's list, or to its spool if it has one. Spools all lists when they are full. */
void spools_add(struct job *job, struct rank *rank, enum window_list list, const void *item);
/* At least so many spans will come. Makes room for them, or starts the spools at once if they will not fit:
 * either spares a copy. */
void spools_expect(struct job *job, struct rank *rank, size_t work, size_t host);
/* After the last item. */
void spools_close_input(struct job *job);
/* Takes a rank's items out of the job's spools: into its lists if it is one window, else into spools of its
 * own. Take the ranks in order. */
void spools_take_rank(const struct job *job, struct rank *rank);

/* Both take NULL too. The first returns -1 if a temporary file failed. */
MUST_CHECK int spools_check(const struct spools *spools);
void spools_free(struct spools *spools);

/* The items of all windows, in a rank that has spools. */
size_t spools_count(const struct rank *rank, enum window_list list);
/* Reads a list of a rank that has spools, in time order. The caller closes the reader. */
struct spool_reader *spools_open(const struct rank *rank, enum window_list list);
/* Adds to the rank's list up to `max` items whose time is `until` at most, and sets `latest` to the time of
 * the last. Returns their size, in the measure of WINDOW_SIZE. */
size_t spools_read(struct spool_reader *reader, struct rank *rank, enum window_list list, size_t max,
                   int64_t until, int64_t *latest);
/* Adds the reader's next item, if it has one, and leaves it unread. */
void spools_peek(const struct spool_reader *reader, struct rank *rank, enum window_list list);

#endif
