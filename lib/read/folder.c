#include "read/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

void path_list_free(path_list *paths)
{
    vec_each (path, paths)
        xfree(*path);
    vec_free(paths);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static struct listing read_folder(const char *folder)
{
    struct listing listing = {0};
    struct dirent **entries;

    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return (struct listing){.error = errno};

    for (int i = 0; i < count; i++) {
        vec_push(&listing.names, xstrdup(entries[i]->d_name));
        xfree(entries[i]);
    }
    xfree(entries);
    return listing;
}

struct listing folder_list(folder_cache *cache, const char *folder)
{
    struct stat info;
    if (stat(folder, &info))
        return (struct listing){.error = errno};

    size_t known = cache->n;
    struct listing *listing = map_at(cache, KEY((int64_t)info.st_dev, (int64_t)info.st_ino));
    if (cache->n > known)
        *listing = read_folder(folder);
    return *listing;
}

void folder_cache_free(folder_cache *cache)
{
    vec_each (listing, cache)
        path_list_free(&listing->names);
    map_free(cache);
}

char *folder_join(const char *folder, const char *name)
{
    return xprintf("%s%s%s", folder, str_ends(str_of(folder), "/") ? "" : "/", name);
}
