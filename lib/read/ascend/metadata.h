/* The small JSON files that Ascend's profilers leave beside a profile. */
#ifndef READ_ASCEND_METADATA_H
#define READ_ASCEND_METADATA_H

#include "read/format.h"

/* A number, and the file that gave it. `path` is NULL when none did. */
struct stated {
    double value;
    const char *path;
};

/* What the files in a folder and above it say; the nearest wins. */
struct metadata {
    struct stated rank, tick_mhz, level; /* from profiler_info*.json and info.json* */

    const char *groups_path; /* the profiler_metadata.json, or NULL */
    int64_t world_size;      /* NONE when not known */
    int_vec pipeline;        /* the ranks of its `pp` group, by stage */
    int64_t stage;           /* of the rank that wrote it, or NONE */
};

/* All zero is empty. It owns all that a `struct metadata` points to. */
struct metadata_cache {
    MAP(struct metadata) folders;
    path_list paths;
    VEC(int_vec) pipelines;
};

/* `folder` is absolute. */
struct metadata metadata_near(struct metadata_cache *cache, folder_cache *folders, const char *folder);
void metadata_cache_free(struct metadata_cache *cache);
/* Gives a profile all that applies to it but the rank, and notes the side files. `rank` is the one that it
 * claims, or NONE. */
void metadata_apply(const struct metadata *metadata, struct profile *p, int64_t rank);

/* Fills in the timeline's groups from a profiler_metadata.json; `path` may be NULL. */
void metadata_load_groups(struct timeline *t, const char *path);
/* The same from the text of a parallel_group_info. */
void metadata_parse_groups(struct timeline *t, struct str json);
/* Sets the profile's stage from the same text. */
void metadata_parse_stage(struct profile *p, int64_t rank, struct str json);
/* world_size in the text of a distributed_args, or NONE. */
int64_t metadata_parse_world_size(struct str json);

#endif
