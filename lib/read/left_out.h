/* Something that was not read, and why. The verdict makes a note of each. */
#ifndef READ_LEFT_OUT_H
#define READ_LEFT_OUT_H

#include "base/buf.h"

enum left_out_cause {
    LEFT_UNREADABLE,     /* damaged, cut, locked or not allowed; a part of it may have been read */
    LEFT_EMPTY,          /* no bytes, or no events */
    LEFT_OUT_OF_MEMORY,  /* its worker ran out of memory */
    LEFT_WORKER_DIED,    /* its worker ended in another way */
    LEFT_UNKNOWN_FORMAT, /* a profile of a kind that has no reader */
    LEFT_NOT_A_RANK,     /* a front end or a driver */
    LEFT_DUPLICATE,      /* a copy of a file that is read */
    LEFT_CAUSE_COUNT
};

struct left_out {
    char *path;         /* NULL when it is no single file */
    const char *format; /* a literal; NULL when not known */
    int64_t rank;       /* NONE when not known */
    enum left_out_cause cause;
    char *problem; /* a sentence for the user: the file, the cause, and what to do */
    bool alone;    /* nothing else of its operand is read */
};

typedef VEC(struct left_out) left_out_list;

/* Whether a command fails over it. If not, it is a warning. */
bool left_out_is_error(const struct left_out *item);
/* Writes the `source` record that stands for it. */
void put_left_out(struct buf *out, const struct left_out *item);
/* Frees its path and its problem. */
void left_out_free(struct left_out *item);

#endif
