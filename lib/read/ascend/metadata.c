#include "read/ascend/metadata.h"

#include <cjson/cJSON.h>
#include <math.h>

#include "base/file.h"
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

/* The vendor writes numbers as strings too. NAN for what is neither. */
static double number_of(const cJSON *value)
{
    double number;

    if (cJSON_IsNumber(value))
        return value->valuedouble;
    if (cJSON_IsString(value) && parse_double(str_trim(str_of(value->valuestring)), &number))
        return number;
    return NAN;
}

/* NONE also for -1 and 2^32 - 1, with which the vendor says "unknown". */
static int64_t count_of(const cJSON *value)
{
    double number = number_of(value);
    return number >= 0 && number < UINT32_MAX ? (int64_t)number : NONE;
}

static void add_ranks(int_vec *ranks, const cJSON *group)
{
    const cJSON *list = member(group, "global_ranks");

    for (const cJSON *rank = cJSON_IsArray(list) ? list->child : NULL; rank; rank = rank->next)
        if (count_of(rank) != NONE)
            vec_push(ranks, count_of(rank));
}

static void take_pipeline(struct metadata *found, const cJSON *groups)
{
    for (const cJSON *group = cJSON_IsObject(groups) ? groups->child : NULL; group; group = group->next) {
        if (str_is(str_of(cJSON_GetStringValue(member(group, "group_name"))), "pp")) {
            add_ranks(&found->pipeline, group);
            found->stage = count_of(member(group, "group_rank"));
            return;
        }
    }
}

/* N for the "LevelN" of a profiler_info.json, else NONE. */
static int64_t level_of(const cJSON *info)
{
    const cJSON *config = member(member(info, "config"), "experimental_config");
    struct str name = str_of(cJSON_GetStringValue(member(config, "_profiler_level")));

    return str_starts(name, "Level") ? parse_int(str_after(name, strlen("Level"))) : NONE;
}

/* Returns the rank that it names, or NONE. */
static int64_t take_info_file(struct metadata *found, const char *path)
{
    cJSON *info = load(path);
    int64_t rank = count_of(member(info, "rank_id")), level = level_of(info);
    double mhz = number_of(member(cJSON_GetArrayItem(member(info, "DeviceInfo"), 0), "hwts_frequency"));

    if (mhz > 0)
        found->tick_mhz = (struct stated){mhz, path};
    if (level >= 0)
        found->level = (struct stated){(double)level, path};

    cJSON_Delete(info);
    return rank;
}

static void take_groups_file(struct metadata *found, const char *path)
{
    cJSON *document = load(path);
    if (!document)
        return;

    found->groups_path = path;
    found->world_size = count_of(member(member(document, "distributed_args"), "world_size"));
    take_pipeline(found, member(document, "parallel_group_info"));
    cJSON_Delete(document);
}

static bool is_info_file(struct str name)
{
    return (str_starts(name, "profiler_info") && str_find(name, ".json")) ||
           (str_starts(name, "info.json") && !str_ends(name, ".done"));
}

static const char *keep_path(struct metadata_cache *cache, const char *folder, const char *name)
{
    vec_push(&cache->paths, folder_join(folder, name));
    return *vec_last(&cache->paths);
}

static struct metadata metadata_in(struct metadata_cache *cache, const path_list *names, const char *folder)
{
    struct metadata found = {.world_size = NONE, .stage = NONE};
    bool ranks_differ = false;

    vec_each (name, names) {
        if (!found.groups_path && str_starts(str_of(*name), "profiler_metadata.json"))
            take_groups_file(&found, keep_path(cache, folder, *name));
        if (!is_info_file(str_of(*name)))
            continue;

        const char *path = keep_path(cache, folder, *name);
        int64_t rank = take_info_file(&found, path);
        if (rank != NONE) {
            ranks_differ |= found.rank.path && (int64_t)found.rank.value != rank;
            found.rank = (struct stated){(double)rank, path};
        }
    }

    /* Files in one folder that name different ranks say nothing about any profile's. */
    if (ranks_differ)
        found.rank.path = NULL;
    vec_push(&cache->pipelines, found.pipeline);
    return found;
}

static void inherit(struct metadata *here, const struct metadata *above)
{
    if (!here->rank.path)
        here->rank = above->rank;
    if (!here->tick_mhz.path)
        here->tick_mhz = above->tick_mhz;
    if (!here->level.path)
        here->level = above->level;
    if (here->world_size == NONE)
        here->world_size = above->world_size;

    if (!here->groups_path) {
        here->groups_path = above->groups_path;
        here->pipeline = above->pipeline;
        here->stage = above->stage;
    }
}

struct metadata metadata_near(struct metadata_cache *cache, folder_cache *folders, const char *folder)
{
    const struct metadata *known = map_find(&cache->folders, str_of(folder));
    if (known)
        return *known;

    struct listing listing = folder_list(folders, folder);
    struct metadata here = metadata_in(cache, &listing.names, folder);

    char *parent = path_folder(folder);
    if (strcmp(parent, folder) != 0) {
        struct metadata above = metadata_near(cache, folders, parent);
        inherit(&here, &above);
    }
    xfree(parent);

    *map_at(&cache->folders, str_of(folder)) = here;
    return here;
}

void metadata_cache_free(struct metadata_cache *cache)
{
    vec_each (pipeline, &cache->pipelines)
        vec_free(pipeline);
    vec_free(&cache->pipelines);
    path_list_free(&cache->paths);
    map_free(&cache->folders);
}

/* The file may be another rank's, if several share a folder. So a rank that is known goes by its place in the
 * group. */
static void set_stage(struct profile *p, const struct metadata *metadata, int64_t rank)
{
    const int_vec *pipeline = &metadata->pipeline;
    int64_t stage = rank == NONE ? metadata->stage : NONE;

    vec_each (member_rank, pipeline)
        if (*member_rank == rank)
            stage = member_rank - pipeline->v;

    if (stage != NONE && stage < (int64_t)pipeline->n) {
        p->stage = stage;
        p->stage_count = (int64_t)pipeline->n;
    }
}

void metadata_apply(const struct metadata *metadata, struct profile *p, int64_t rank)
{
    p->world_size = metadata->world_size;
    if (metadata->tick_mhz.path)
        p->tick_mhz = metadata->tick_mhz.value;
    if (metadata->level.path)
        p->level = (int64_t)metadata->level.value;
    if (metadata->groups_path)
        p->metadata = xstrdup(metadata->groups_path);
    if (p->stage == NONE)
        set_stage(p, metadata, rank);

    profile_add_side_file(p, metadata->rank.path);
    profile_add_side_file(p, metadata->tick_mhz.path);
    profile_add_side_file(p, metadata->level.path);
    profile_add_side_file(p, metadata->groups_path);
}

static void add_groups(struct timeline *t, const cJSON *groups)
{
    for (const cJSON *group = cJSON_IsObject(groups) ? groups->child : NULL; group; group = group->next) {
        uint32_t name = timeline_name(t, str_of(group->string));
        int_vec *members = map_at(&t->groups, timeline_text(t, name));

        members->n = 0;
        add_ranks(members, group);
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
    cJSON *groups = cJSON_ParseWithLength(json.p, json.n);
    add_groups(t, groups);
    cJSON_Delete(groups);
}

void metadata_parse_stage(struct profile *p, int64_t rank, struct str json)
{
    struct metadata found = {.stage = NONE};
    cJSON *groups = cJSON_ParseWithLength(json.p, json.n);

    take_pipeline(&found, groups);
    set_stage(p, &found, rank);

    vec_free(&found.pipeline);
    cJSON_Delete(groups);
}

int64_t metadata_parse_world_size(struct str json)
{
    cJSON *args = cJSON_ParseWithLength(json.p, json.n);
    int64_t size = count_of(member(args, "world_size"));

    cJSON_Delete(args);
    return size;
}
