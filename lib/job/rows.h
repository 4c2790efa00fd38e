/* Hands records to another thread, which parses and takes them. */
#ifndef JOB_ROWS_H
#define JOB_ROWS_H

#include "base/relay.h"
#include "record/stream.h"

/* The other thread's side. */
struct row_taker {
    int (*take)(void *context, struct record *r);
    void *context;

    /* The row that is being taken, and where it is from. */
    struct record record;
    struct buf path; /* or empty */
    int64_t line;
};

struct rows {
    struct relay *relay; /* records that come from no file can be written right there */
    struct row_taker taker;

    /* Where the last row was that has been sent. */
    size_t sent_file;
    bool sent_from_bulk;
    uint64_t sent_line;
};

/* `take` returns -1 for a faulty record, and then gets no more. `rows` must not move until rows_finish. */
void rows_start(struct rows *rows, int (*take)(void *context, struct record *r), void *context);
/* Sends the line that the stream has just read. */
void rows_send(struct rows *rows, const struct stream *from, struct str line);
/* Sends `more` records. These, and what is written to the relay from now on, come from no file. */
void rows_end_files(struct rows *rows, struct str more);
/* Waits until all rows are taken. A failure names the file and the line. `status` is the sender's; if that
 * has failed, and no row before it has, its failure stands. */
MUST_CHECK int rows_finish(struct rows *rows, int status);

#endif
