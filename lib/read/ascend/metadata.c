#include "read/ascend/metadata.h"

#include <cjson/cJSON.h>
#include <dirent.h>

#include "base/file.h"
#include "base/input.h"
#include "base/message.h"

static cJSON *load(const char *path)
{
    struct input in;
    cJSON *document = NULL;
    if (!input_open(&in, path) && !input_want(&in, INPUT_LIMIT))
        document = cJSON_ParseWithLength(in.at, input_window(&in).n);
    if (!document)
        warning(1, "%s: ignored, because it cannot be read as JSON", path);
    input_close(&in);
    return document;
}

static const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

/* The vendor writes numbers as strings too; below 0 means unknown, and so does what is missing. */
static double number_of(const cJSON *value)
{
    double number = cJSON_IsNumber(value) ? value->valuedouble : -1;
    return cJSON_IsString(value) && !parse_double(str_trim(str_of(value->valuestring)), &number) ? -1
                                                                                                 : number;
}

static int64_t count_of(const cJSON *value)
{
    double number = number_of(value);
    return number >= 0 && number < UINT32_MAX ? (int64_t)number : NONE;
}

static bool is_info_file(struct str name)
{
    return (str_starts(name, "profiler_info") && str_find(name, ".json")) ||
           (str_starts(name, "info.json") && !str_ends(name, ".done"));
}

/* Files in one folder that name different ranks say nothing about any profile. */
static void take_file(struct metadata *found, bool *disagree, const char *folder, const char *name)
{
    char *path = xprintf("%s/%s", folder, name);
    cJSON *document = load(path);
    if (is_info_file(str_of(name))) {
        int64_t rank = count_of(member(document, "rank_id"));
        double mhz =
            number_of(member(cJSON_GetArrayItem(member(document, "DeviceInfo"), 0), "hwts_frequency"));
        *disagree |= rank != NONE && found->rank != NONE && rank != found->rank;
        found->rank = rank != NONE ? rank : found->rank;
        found->tick_mhz = mhz > 0 ? mhz : found->tick_mhz;
    } else if (document && !found->groups_path) {
        found->world_size = count_of(member(member(document, "distributed_args"), "world_size"));
        found->groups_path = xstrdup(path);
    }
    cJSON_Delete(document);
    free(path);
}

static struct metadata metadata_in(metadata_cache *cache, const char *folder)
{
    const struct metadata *known = map_find(cache, str_of(folder));
    if (known)
        return *known;
    struct metadata found = {.rank = NONE, .world_size = NONE};
    bool disagree = false;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (is_info_file(str_of(entry->d_name)) ||
            str_starts(str_of(entry->d_name), "profiler_metadata.json"))
            take_file(&found, &disagree, folder, entry->d_name);
    if (listing)
        closedir(listing);
    found.rank = disagree ? NONE : found.rank;
    return *map_at(cache, str_of(folder)) = found;
}

struct metadata metadata_near(metadata_cache *cache, const char *folder)
{
    struct metadata here = metadata_in(cache, folder);
    char *parent = path_folder(folder);
    if (strcmp(parent, folder) != 0) {
        struct metadata above = metadata_near(cache, parent);
        here.rank = here.rank != NONE ? here.rank : above.rank;
        here.world_size = here.world_size != NONE ? here.world_size : above.world_size;
        here.tick_mhz = here.tick_mhz > 0 ? here.tick_mhz : above.tick_mhz;
        here.groups_path = here.groups_path ? here.groups_path : above.groups_path;
    }
    free(parent);
    return here;
}

void metadata_cache_free(metadata_cache *cache)
{
    vec_each (entry, cache)
        free((void *)entry->groups_path);
    map_free(cache);
}

static void add_groups(struct timeline *t, const cJSON *info)
{
    for (const cJSON *group = cJSON_IsObject(info) ? info->child : NULL; group; group = group->next) {
        const cJSON *ranks = member(group, "global_ranks");
        uint32_t name = timeline_name(t, str_of(group->string));
        int_vec *members = map_at(&t->groups, timeline_text(t, name));
        members->n = 0;
        for (const cJSON *rank = cJSON_IsArray(ranks) ? ranks->child : NULL; rank; rank = rank->next)
            if (count_of(rank) != NONE)
                vec_push(members, count_of(rank));
    }
}

void metadata_load_groups(struct timeline *t, const char *path)
{
    cJSON *document = path ? load(path) : NULL;
    add_groups(t, member(document, "parallel_group_info"));
    cJSON_Delete(document);
}

void metadata_parse_groups(struct timeline *t, struct str json)
{
    cJSON *info = cJSON_ParseWithLength(json.p, json.n);
    add_groups(t, info);
    cJSON_Delete(info);
}

int64_t metadata_parse_world_size(struct str json)
{
    cJSON *args = cJSON_ParseWithLength(json.p, json.n);
    int64_t size = count_of(member(args, "world_size"));
    cJSON_Delete(args);
    return size;
}
