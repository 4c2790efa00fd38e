#include "discover/search.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/message.h"

static const struct format unreadable = {"unreadable", HOLDS_UNREADABLE, NULL, NULL, NULL};

struct search {
    profile_list *found;
    MAP(bool) seen; /* by device and inode: links may lead in circles, or to one file twice */
};

static bool matches_any(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

/* Such a file must not go missing in silence just because it is empty or damaged. */
static bool is_named_like_profile(const char *path)
{
    static const char *const patterns[] = {
        "trace_view.json*",    "*.trace.json",          "*.trace.json.gz",  "rank*[0-9].json",
        "rank*[0-9].json.gz",  "msprof_[0-9]*.json*",   "msprof_[0-9]*.db", "ascend_pytorch_profiler*.db",
        "kernel_details.csv*", "hccl_single_device.db", "step_trace.db",    NULL};
    return matches_any(path_base(path), patterns);
}

static void add_problem(profile_list *found, struct profile p)
{
    p.format = &unreadable;
    p.problem = xstrdup(failure());
    vec_push(found, p);
}

static void add_file(profile_list *found, const char *path, bool named)
{
    struct profile p = profile_new(path);
    int status = profile_detect(&p, named);
    /* A sound database with other tables is one of the vendor's results, whatever its name. */
    bool expected = named || (is_named_like_profile(path) && (status || !p.db));
    /* A damaged profile can pass for a plain table. */
    if (!named && expected && p.format == &rows_format)
        p.format = NULL;
    if (!status && !p.format)
        status = fail("%s: %s; trace-read(1) lists the formats that it reads", p.in.name,
                      input_was_cut(&p.in)            ? "the gzip stream is cut short or damaged"
                      : input_window(&p.in).n || p.db ? "not a profile, a table or records"
                                                      : "empty");
    profile_rest(&p);
    if (!status)
        vec_push(found, p);
    else if (expected)
        add_problem(found, p);
    else
        profile_free(&p);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void add_tree(struct search *s, const char *path)
{
    struct stat info;
    struct dirent **entries;
    if (stat(path, &info)) {
        add_file(s->found, path, false);
        return;
    }
    bool *seen = map_at(&s->seen, KEY((int64_t)info.st_dev, (int64_t)info.st_ino));
    if (*seen)
        return;
    *seen = S_ISDIR(info.st_mode);
    if (S_ISREG(info.st_mode))
        add_file(s->found, path, false);
    int count = S_ISDIR(info.st_mode) ? scandir(path, &entries, is_visible, versionsort) : 0;
    if (count < 0) {
        fail_errno(path);
        add_problem(s->found, profile_new(path));
    }
    for (int i = 0; i < count; i++) {
        char *inner = xprintf("%s%s%s", path, str_ends(str_of(path), "/") ? "" : "/", entries[i]->d_name);
        add_tree(s, inner);
        free(inner);
        free(entries[i]);
    }
    if (S_ISDIR(info.st_mode) && count >= 0)
        free(entries);
}

/* Beside a profile, tables and records are what other tools derived from it. */
static void drop_tables(profile_list *found, size_t first)
{
    bool has_profile = false;
    for (size_t i = first; i < found->n; i++)
        has_profile |= found->v[i].format->content != HOLDS_TABLE;
    size_t kept = first;
    for (size_t i = first; i < found->n; i++) {
        if (has_profile && found->v[i].format->content == HOLDS_TABLE)
            profile_free(&found->v[i]);
        else
            found->v[kept++] = found->v[i];
    }
    found->n = kept;
}

bool search_operand(profile_list *found, const char *operand)
{
    struct search s = {.found = found};
    struct stat info;
    size_t first = found->n;
    if (strcmp(operand, "-") == 0 || stat(operand, &info) || !S_ISDIR(info.st_mode)) {
        add_file(found, operand, true);
        return false;
    }
    add_tree(&s, operand);
    drop_tables(found, first);
    if (found->n == first) {
        fail("%s: found no profile in this folder; trace-read(1) lists the formats that it reads", operand);
        add_problem(found, profile_new(operand));
    }
    map_free(&s.seen);
    return true;
}
