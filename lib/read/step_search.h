/* What the ways of finding steps have in common. Callers free the lists. */
#ifndef READ_STEP_SEARCH_H
#define READ_STEP_SEARCH_H

#include "read/finish.h"

struct search {
    const struct reading *run;
    struct timeline *t;
    bool until_next;  /* see timeline_assign_steps */
    bool plain_names; /* see plain_step_names in finish.h */
    uint32_t host;    /* the process that is being searched */

    nest profiler_steps;     /* those that gave way to an engine's; an item is a step's number */
    size_t unparsed;         /* steps whose engine's annotation has no known form */
    uint32_t first_unparsed; /* its name */
};

/* A span whose name may mark a step. */
struct mark {
    int64_t start, end;
    int64_t issue; /* of device work; else NONE */
    uint32_t index, name, lane;
};

typedef VEC(struct mark) mark_list;

typedef bool name_test(const struct search *s, struct str name);

/* A profiler repeats the host's annotations on the device's streams, and those do not count. */
bool is_searched(const struct search *s, const struct event *event, unsigned kinds);
void keep_outermost(mark_list *marks);
/* The spans of these kinds whose names pass. */
mark_list gather_marks(const struct search *s, unsigned kinds, name_test *test);
/* The outermost of those, in time order. */
mark_list find_marks(const struct search *s, unsigned kinds, name_test *test);
/* When each kernel was issued, in order. Operators stand for the kernels of a job that has no device. */
int_vec launch_times(const struct search *s);
int64_t count_between(const int_vec *times, int64_t start, int64_t end);

#endif
