#include "read/layout.h"

#include <ctype.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/file.h"
#include "read/ascend/results.h"
#include "read/ascend/side_tables.h"

/* Seconds since 1970 have ten digits. Ranks, steps and pids have fewer. */
enum { SHORTEST_TIME_STAMP = 10 };

static const struct {
    const char *pattern;
    bool results_too; /* a database of results can have this name */
} profile_names[] = {
    {"trace_view.json*"},
    {"*.trace.json"},
    {"*.trace.json.gz"},
    {"rank*[0-9].json"},
    {"rank*[0-9].json.gz"},
    {"rank*[0-9]_trace.json*"},
    {"msprof_[0-9]*.json*"},
    {"msprof_slice_*.json*"},
    {"msprof_[0-9]*.db"},
    {"ascend_pytorch_profiler*.db"},
    {"kernel_details.csv*"},
    {"op_summary*.csv*"},
    {"*[0-9]_results.json*"},
    {"*kernel_trace.csv*"},
    {"*.sqlite", .results_too = true},
    {"*_results.db", .results_too = true},
    {"hccl_single_device.db", .results_too = true},
    {"step_trace.db", .results_too = true},
};

/* The folders that torch_npu makes in that of a recording, beside a PROF_*. */
static const char *const recording_parts[] = {"ASCEND_PROFILER_OUTPUT", "FRAMEWORK"};

bool is_named_like_profile(const char *path, bool is_valid_database)
{
    for (size_t i = 0; i < COUNT_OF(profile_names); i++)
        if (fnmatch(profile_names[i].pattern, path_base(path), 0) == 0)
            return !(is_valid_database && profile_names[i].results_too);
    return false;
}

bool is_named_like_last_resort(const char *path)
{
    return str_starts(str_of(path_base(path)), STEP_TABLE_NAME ".csv");
}

static size_t count_digits(struct str text)
{
    size_t count = 0;
    while (count < text.n && is_digit(text.p[count]))
        count++;
    return count;
}

bool put_without_time_stamps(struct buf *out, struct str path)
{
    bool found = false;

    while (path.n) {
        size_t length = MAX(count_digits(path), 1);
        bool is_stamp = length >= SHORTEST_TIME_STAMP;

        if (!is_stamp)
            buf_add(out, (struct str){path.p, length});
        path = str_after(path, length);

        /* Its fraction of a second. */
        if (is_stamp && str_starts(path, "."))
            path = str_after(path, 1 + count_digits(str_after(path, 1)));
        found |= is_stamp;
    }
    return found;
}

void put_without_digits(struct buf *out, struct str path)
{
    if (str_ends(path, ".gz"))
        path.n -= strlen(".gz");

    for (size_t i = 0; i < path.n; i++)
        if (!is_digit(path.p[i]))
            buf_char(out, path.p[i]);
}

/* N in the last "`word`N" of a path, with one separator allowed between them; else NONE. */
static int64_t number_after(const char *path, const char *word)
{
    int64_t number = NONE;

    for (const char *at = path; (at = strcasestr(at, word)); at++) {
        const char *digits = at + strlen(word);
        if (*digits && strchr("-_ .=", *digits))
            digits++;

        bool starts_word = at == path || !isalpha((unsigned char)at[-1]);
        int64_t found = parse_leading(str_of(digits));
        if (starts_word && found != NONE && found < UINT32_MAX)
            number = found;
    }
    return number;
}

static bool is_device_folder(const char *name)
{
    return str_starts(str_of(name), "device_") && parse_int(str_of(name + strlen("device_"))) >= 0;
}

static bool is_prof_folder(const char *name)
{
    return str_starts(str_of(name), "PROF_");
}

static bool is_home_folder(const char *name)
{
    return is_device_folder(name) || is_prof_folder(name) || str_ends(str_of(name), "_ascend_pt") ||
           str_choose(str_of(name), recording_parts, COUNT_OF(recording_parts)) >= 0;
}

/* The innermost of an absolute `path` and the folders above it whose name `fits`, or NULL. The caller frees
 * it. */
static char *find_above(const char *path, bool (*fits)(const char *name))
{
    char *folder = xstrdup(path);

    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0')
        if (fits(slash + 1))
            return folder;

    xfree(folder);
    return NULL;
}

/* The one device folder of a PROF folder, or NULL. The caller frees it. */
static char *only_device(struct layout *layout, const char *prof)
{
    struct listing listing = folder_list(&layout->folders, prof);
    const char *device = NULL;

    vec_each (name, &listing.names) {
        if (!is_device_folder(*name))
            continue;
        if (device)
            return NULL;
        device = *name;
    }
    return device ? folder_join(prof, device) : NULL;
}

static bool is_recording(const char *folder)
{
    bool found = str_ends(str_of(folder), "_ascend_pt");

    for (size_t i = 0; i < COUNT_OF(recording_parts) && !found; i++) {
        char *part = folder_join(folder, recording_parts[i]);
        found = access(part, F_OK) == 0;
        xfree(part);
    }
    return found;
}

/* The recording that `part` lies in, or else `part` itself. */
static uint32_t name_recording(struct layout *layout, const char *part)
{
    char *parent = path_folder(part);
    bool is_part = !str_ends(str_of(part), "_ascend_pt") && is_recording(parent);
    uint32_t name = name_add(&layout->names, str_of(is_part ? parent : part));

    xfree(parent);
    return name;
}

/* Sets the home and the device of a folder that a profiler made. Returns the device's folder, or NULL; the
 * caller frees it. */
static char *find_home(struct layout *layout, struct index *index)
{
    char *inner = find_above(index->real_path, is_home_folder);
    if (!inner)
        return NULL;

    char *prof = find_above(inner, is_prof_folder);
    char *device = prof ? only_device(layout, prof) : NULL;

    if (is_device_folder(path_base(inner)) && !device) {
        device = xstrdup(inner);
        index->home = name_add(&layout->names, str_of(inner));
    } else {
        index->home = name_recording(layout, prof ? prof : inner);
    }
    if (device)
        index->device = number_after(path_base(device), "device");

    xfree(prof);
    xfree(inner);
    return device;
}

static struct index look_at_folder(struct layout *layout, const char *folder)
{
    struct index index = {.real_path = realpath(folder, NULL), .rank = NONE, .device = NONE};

    /* The shell's process substitution names a pipe there. */
    if (!index.real_path || str_starts(str_of(index.real_path), "/proc/")) {
        xfree(index.real_path);
        return (struct index){0};
    }

    /* A PROF folder's exports lie beside its device folder, which has the rank. */
    char *device = find_home(layout, &index);
    bool is_beside_device = device && !str_starts(str_of(index.real_path), device);
    index.metadata =
        metadata_near(&layout->metadata, &layout->folders, is_beside_device ? device : index.real_path);
    index.rank = number_after(index.real_path, "rank");

    xfree(device);
    return index;
}

static const struct index *place_of(struct layout *layout, const char *path)
{
    char *folder = path_folder(path);
    size_t known = layout->indexes.n;

    struct index *index = map_at(&layout->indexes, str_of(folder));
    if (layout->indexes.n > known)
        *index = look_at_folder(layout, folder);

    xfree(folder);
    return index;
}

/* Whether it is one of the forms in which Ascend's tools write a recording. */
static bool is_export(const struct profile *p)
{
    if (!p->format)
        return false;
    if (p->format == &chrome_format)
        return p->richness != RICH_TRACE || str_starts(str_of(path_base(p->path)), "trace_view");
    return p->format->content < HOLDS_TABLE && p->format != &marks_csv_format && p->format != &points_format;
}

/* msprof cuts a long export into files with _slice_N in their names, each with the time of its writing. */
static void find_series(struct layout *layout, const struct profile *p, struct whereabouts *where)
{
    const char *word = strstr(path_base(p->path), "_slice_");
    if (!word || !p->format || p->format->content != HOLDS_TIMELINE)
        return;

    struct str number = str_of(word + strlen("_slice_"));
    where->slice = parse_leading(number);
    if (where->slice == NONE)
        return;

    struct buf name = {0}, series = {0};
    buf_add(&name, str_between(path_base(p->path), word));
    buf_add(&name, str_after(number, count_digits(number)));
    if (str_ends(buf_str(&name), ".gz"))
        name.n -= strlen(".gz");

    /* Where the files of several processes may lie together, only those times tell them apart. */
    buf_add(&series, str_between(p->path, path_base(p->path)));
    if (where->has_one_process)
        put_without_time_stamps(&series, buf_str(&name));
    else
        buf_add(&series, buf_str(&name));
    where->series = name_add(&layout->names, buf_str(&series));

    buf_free(&name);
    buf_free(&series);
}

/* A raw file is cut at any byte, so that its slices are read as one. */
static void find_raw_slices(struct layout *layout, struct profile *p)
{
    const char *name = path_base(p->path);
    size_t family = slice_family(name);
    if (!family)
        return;

    char *folder = path_folder(p->path);
    struct listing listing = folder_list(&layout->folders, folder);
    vec_each (other, &listing.names)
        if (slice_family(*other) == family && strncmp(*other, name, family) == 0)
            vec_push(&p->slices, folder_join(folder, *other));

    if (!p->slices.n)
        vec_push(&p->slices, xstrdup(p->path));
    xfree(folder);
}

/* The table of steps is read together with the communication beside it. */
static void find_communication(struct layout *layout, struct profile *p)
{
    if (p->format != &ascend_results_format || !str_starts(str_of(path_base(p->path)), STEP_TABLE_NAME))
        return;

    char *folder = path_folder(p->path);
    struct listing listing = folder_list(&layout->folders, folder);
    vec_each (name, &listing.names)
        if (is_communication_file(*name))
            vec_push(&p->side_files, folder_join(folder, *name));
    xfree(folder);
}

static void find_side_tables(struct layout *layout, struct profile *p)
{
    if (!is_export(p) || p->format->content != HOLDS_TIMELINE)
        return;

    char *folder = path_folder(p->path);
    struct listing listing = folder_list(&layout->folders, folder);
    vec_each (name, &listing.names)
        if (ascend_is_side_table(path_base(p->path), *name))
            vec_push(&p->side_files, folder_join(folder, *name));
    xfree(folder);
}

/* SGLang names a worker's file ID-TP-N. In a folder's name, such a number is rather the size of the group. */
static int64_t tensor_parallel_rank(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *part = strstr(slash ? slash : path, "-TP-");
    return part ? number_after(part, "TP") : NONE;
}

static int64_t rank_around(const struct index *index, const char *path)
{
    if (index->metadata.rank.path)
        return (int64_t)index->metadata.rank.value;

    int64_t in_path = number_after(path, "rank");
    if (in_path != NONE)
        return in_path;
    return index->rank != NONE ? index->rank : tensor_parallel_rank(path);
}

struct whereabouts layout_look(struct layout *layout, struct profile *p, int64_t own_rank)
{
    struct whereabouts where = {.rank = NONE};
    if (strcmp(p->path, "-") == 0)
        return where;

    const struct index *index = place_of(layout, p->path);
    if (!index->real_path)
        return where;

    where.rank = rank_around(index, p->path);
    where.home = index->home;
    where.has_one_process = index->home && is_export(p);
    if (!where.home && is_export(p))
        where.home = name_add(&layout->names, str_of(index->real_path));

    p->device = index->device;
    if (p->device == NONE)
        p->device = number_after(p->path, "device");
    metadata_apply(&index->metadata, p, own_rank != NONE ? own_rank : where.rank);

    find_series(layout, p, &where);
    find_raw_slices(layout, p);
    find_communication(layout, p);
    find_side_tables(layout, p);
    return where;
}

void layout_free(struct layout *layout)
{
    vec_each (index, &layout->indexes)
        xfree(index->real_path);
    map_free(&layout->indexes);
    metadata_cache_free(&layout->metadata);
    folder_cache_free(&layout->folders);
    intern_free(&layout->names);
}
