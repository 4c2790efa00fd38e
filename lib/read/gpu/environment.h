/* What the variables of a launcher say about a process's place in its job. */
#ifndef READ_GPU_ENVIRONMENT_H
#define READ_GPU_ENVIRONMENT_H

#include "base/number.h"

enum { LAUNCHER_COUNT = 6 };

/* Integers that are not known are NONE. */
struct job_place {
    int64_t rank, world_size;
};

struct environment {
    struct job_place by_launcher[LAUNCHER_COUNT];
    int64_t node_rank;
};

struct environment environment_new(void);
/* Takes any variable, and keeps only those that count. The value may stand in double quotes. */
void environment_take(struct environment *e, struct str name, struct str value);

/* Of a process that is a rank itself. */
struct job_place environment_place(const struct environment *e);
/* Of a process that starts the ranks of one node: which of these it is, or NONE. */
int64_t environment_node(const struct environment *e);

#endif
