/* Takes a recording's bytes apart: into chunks, and a chunk into its names or its events. */
#ifndef READ_POINTS_CHUNKS_H
#define READ_POINTS_CHUNKS_H

#include "base/str.h"
#include "points/layout.h"

/* Set `rest` to all that follows the file's header, and the others to zero. */
struct chunk_reader {
    struct str rest;
    size_t damaged; /* parts that were passed over */
    bool cut;       /* it ended inside a chunk */
};

struct chunk {
    struct tp_chunk head;
    struct str body; /* points into the reader's bytes */
};

struct recorded_name {
    uint32_t id, kind;
    struct str text;
};

struct recorded_event {
    uint32_t operation, name;
    struct tp_values values;
};

/* Each gives the next one that is whole, and returns false at the end. */
bool chunk_next(struct chunk_reader *reader, struct chunk *chunk);
bool chunk_next_name(struct str *body, struct recorded_name *name);
/* `event` must hold the event before, or zeros at the start of a body. */
bool chunk_next_event(struct str *body, struct recorded_event *event);

#endif
