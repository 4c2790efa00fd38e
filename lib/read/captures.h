/* Traces of the capture of graphs. A replayed graph's kernels have no operator, but the launches that were
 * captured have. captures_file.c knows those files, and captures_join.c joins their launches to the kernels.
 */
#ifndef READ_CAPTURES_H
#define READ_CAPTURES_H

#include "read/format.h"

/* Whether the engines write a capture under this name, or into this folder. */
bool is_capture_path(const char *path);
/* The length of the start of a capture's path that names the folder of its server's traces. */
size_t capture_home_length(const char *path);
/* The rank in a capture's name, or NONE. */
int64_t capture_rank(const char *path);

/* Gives the kernels that graphs launched what the profile's captures say of them, and sets the timeline's
 * `graph_dur` and `joined_dur`. The timeline is finished. A capture that cannot be read gets a warning. */
void captures_join(struct timeline *t, const struct profile *p);

/* Between the two files. Texts are among the names of the timeline that replays. */

struct captured_launch {
    uint32_t kernel; /* its name; 0 where the profiler does not record that */
    uint32_t op, shapes, operands, site, module;
    uint32_t call; /* numbers the calls of operators; the same for all launches of one call */
};

typedef VEC(struct captured_launch) captured_graph;

/* The batch that a graph was captured for. */
struct capture_size {
    int64_t count;    /* NONE when it is not known */
    bool in_requests; /* else in tokens */
};

/* One pass through the model: one graph, or the pieces of a piecewise one in their order. */
struct captured_pass {
    struct capture_size size;
    VEC(captured_graph) graphs;
};

typedef VEC(struct captured_pass) pass_list;

/* The size of the file's first pass, which is its largest. It looks no further than it must. */
struct capture_size capture_first_size(const char *path);
/* Appends the file's passes of a known size, and adds their texts to `names`. */
MUST_CHECK int capture_read(const char *path, struct intern *names, pass_list *passes);

#endif
