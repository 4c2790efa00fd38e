/* The names in folders. Each folder is listed once, since that is slow on a shared disk. */
#ifndef READ_FOLDER_H
#define READ_FOLDER_H

#include "base/map.h"

typedef VEC(char *) path_list;

/* Frees the paths too. */
void path_list_free(path_list *paths);

struct listing {
    path_list names; /* but for hidden ones; rank2 comes before rank10 */
    int error;       /* errno if the folder could not be listed, else 0 */
};

/* All zero is empty. */
typedef MAP(struct listing) folder_cache;

/* The cache owns the names. */
struct listing folder_list(folder_cache *cache, const char *folder);
void folder_cache_free(folder_cache *cache);

/* The path of `name` in `folder`, which the caller frees. */
char *folder_join(const char *folder, const char *name);

#endif
