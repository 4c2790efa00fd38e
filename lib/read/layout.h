/* The profilers' conventions for naming files and folders, and what those tell about a file. */
#ifndef READ_LAYOUT_H
#define READ_LAYOUT_H

#include "read/ascend/metadata.h"
#include "read/format.h"

/* Numbers among the layout's `names` are 0 for none. */
struct whereabouts {
    int64_t rank; /* that the files around it or its path give it, or NONE */

    /* The folder whose files are one recording in several forms. */
    uint32_t home;
    bool has_one_process; /* the profiler made that folder; another may hold the files of several ranks */

    uint32_t series; /* the same for the slices of one export */
    int64_t slice;   /* its number in that series */
};

/* What a folder gives to all files in it. */
struct index {
    char *real_path; /* NULL if it has none */
    int64_t rank, device;
    uint32_t home;
    struct metadata metadata;
};

/* All zero is ready for use. It remembers what it saw of each folder. */
struct layout {
    folder_cache folders;
    struct metadata_cache metadata;
    MAP(struct index) indexes;
    struct intern names;
};

/* Fills in the profile's device, slices, side files and what those say. `own_rank` is the file's own word, or
 * NONE. The profile need not have a format. */
struct whereabouts layout_look(struct layout *layout, struct profile *p, int64_t own_rank);
void layout_free(struct layout *layout);

/* Whether a file of this name must not go missing in silence when it cannot be read. With
 * `is_valid_database`, names that results have too do not count. */
bool is_named_like_profile(const char *path, bool is_valid_database);

/* Whether a file of this name is all that a rank has, if no profile lies beside it. */
bool is_named_like_last_resort(const char *path);

/* Appends `path` without its time stamps, which leaves what the files of one worker have in common. Returns
 * whether it had any. */
bool put_without_time_stamps(struct buf *out, struct str path);
/* Appends `path` without any digits, and without a final ".gz". */
void put_without_digits(struct buf *out, struct str path);

#endif
