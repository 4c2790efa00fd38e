/* The small JSON files that Ascend's profilers leave beside a profile. */
#ifndef READ_ASCEND_METADATA_H
#define READ_ASCEND_METADATA_H

#include "timeline/timeline.h"

/* What is not known is NONE, 0 or NULL. */
struct metadata {
    int64_t rank, world_size;
    double tick_mhz;
    const char *groups_path; /* owned by the cache */
};

typedef MAP(struct metadata) metadata_cache;

/* What the files in `folder` and above it say; the nearest wins. `folder` is absolute. */
struct metadata metadata_near(metadata_cache *cache, const char *folder);
void metadata_cache_free(metadata_cache *cache);

/* Fills in the timeline's groups from a profiler_metadata.json; `path` may be NULL. */
void metadata_load_groups(struct timeline *t, const char *path);
/* The same from the text of a parallel_group_info. */
void metadata_parse_groups(struct timeline *t, struct str json);
/* world_size in the text of a distributed_args, or NONE. */
int64_t metadata_parse_world_size(struct str json);

#endif
