/* Finding the files of an operand, each with its format, and telling why others cannot be read. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/manifest.h"
#include "base/message.h"
#include "discover/planner.h"
#include "read/captures.h"
#include "read/database.h"
#include "read/flight/tree.h"
#include "read/unread.h"

#define SEE_FORMATS "trace-read(1) lists the formats that it reads"

struct search {
    struct planner *plan;
    size_t operand;
    bool in_folder;
    bool skips_results;    /* of our own pipelines */
    struct intern results; /* their paths */
    MAP(bool) seen;        /* folders, by device and inode: links may lead in circles */
    path_list pickles;     /* with a rank in their names, but no sign of a dump at their starts */
    bool has_profile;      /* whether it can be read or not */
};

/* The files of one kind that has no reader, in one folder. */
struct unread_files {
    const struct unread_format *format;
    char *first;
    size_t count;
};

/* What is kept while the files of one folder are looked at. */
struct visit {
    MAP(struct unread_files) unread; /* by the name of the kind */
    left_out_list doubtful;          /* files of no known format, whose names say nothing by themselves */
    struct intern profile_names;     /* without their digits */
    struct buf pattern;
};

static void note(struct search *s, struct left_out item)
{
    struct profile p = profile_new(item.path);

    item.rank = layout_look(&s->plan->layout, &p, NONE).rank;
    if (item.rank != NONE)
        vec_push(&s->plan->reserved, item.rank);
    vec_push(&s->plan->left_out, item);

    s->has_profile = true;
    profile_free(&p);
}

/* For the cause in failure(). */
static struct left_out unreadable(const char *path)
{
    return (struct left_out){.path = xstrdup(path), .cause = LEFT_UNREADABLE, .problem = xstrdup(failure())};
}

/* For an open file that fits no format. */
static struct left_out unrecognized(const struct profile *p)
{
    const char *name = p->in.name;
    bool is_empty = false;

    if (input_was_cut(&p->in)) {
        fail("%s: the gzip stream is cut short or damaged; copy it again", name);
    } else if (p->db && !database_has_like(p->db, "*")) {
        is_empty = true;
        fail("%s: the database has no tables; export it again", name);
    } else if (p->db) {
        fail("%s: the database has none of the tables of a profile; " SEE_FORMATS, name);
    } else if (!input_window(&p->in).n) {
        is_empty = true;
        fail("%s: empty; see whether its writer was stopped or its disk was full", name);
    } else if (memchr(p->in.at, '\0', input_window(&p->in).n)) {
        fail("%s: not a profile, a table or records; " SEE_FORMATS
             ", and UTF-16 with no byte-order mark needs --encoding",
             name);
    } else {
        fail("%s: not a profile, a table or records; " SEE_FORMATS, name);
    }

    struct left_out item = unreadable(p->path);
    if (is_empty)
        item.cause = LEFT_EMPTY;
    return item;
}

static void add_unread(struct visit *visit, const struct unread_format *format, const char *path)
{
    struct unread_files *files = map_at(&visit->unread, str_of(format->name));
    if (!files->count++) {
        files->format = format;
        files->first = xstrdup(path);
    }
}

static void remember_name(struct visit *visit, const char *path)
{
    visit->pattern.n = 0;
    put_without_digits(&visit->pattern, str_of(path_base(path)));
    intern_add(&visit->profile_names, buf_str(&visit->pattern));
}

/* worker3.json is a profile if worker2.json is. */
static bool is_named_like_its_siblings(struct visit *visit, const char *path)
{
    visit->pattern.n = 0;
    put_without_digits(&visit->pattern, str_of(path_base(path)));
    return intern_find(&visit->profile_names, buf_str(&visit->pattern)) != NO_ID;
}

static void add_entry(struct search *s, struct visit *visit, struct profile *p)
{
    struct entry entry = {.survey = no_survey, .operand = s->operand, .in_folder = s->in_folder};

    profile_survey(p, SURVEY_HEAD, &entry.survey);
    profile_rest(p);
    if (p->format->content == HOLDS_TIMELINE)
        remember_name(visit, p->path);
    s->has_profile |= p->format->content != HOLDS_TABLE;

    entry.p = *p;
    vec_push(&s->plan->entries, entry);
    *p = (struct profile){0};
}

/* For a file that could be opened. Takes the profile over if it can be read. */
static void add_open_file(struct search *s, struct visit *visit, struct profile *p)
{
    const struct unread_format *unread = unread_format_of(p);
    bool is_valid_database = p->db && database_has_like(p->db, "*");
    bool is_expected = is_named_like_profile(p->path, is_valid_database);

    /* A table that the user names gives rows. In a folder, it may be a damaged profile. */
    bool is_mere_table = p->format == &rows_format;
    bool is_damaged = is_mere_table && s->in_folder && is_expected;

    if (p->format == &flight_format) {
        s->has_profile = true;
        add_dump(s->plan, p, s->operand);
    } else if (starts_like_pickle(input_window(&p->in)) && name_has_rank(p->path))
        vec_push(&s->pickles, xstrdup(p->path));
    else if (unread)
        add_unread(visit, unread, p->path);
    else if (p->format && !is_damaged)
        add_entry(s, visit, p);
    else if (is_expected || !s->in_folder)
        note(s, unrecognized(p));
    else if (!is_valid_database)
        vec_push(&visit->doubtful, unrecognized(p));
}

static void add_file(struct search *s, struct visit *visit, const char *path)
{
    if (is_capture_path(path)) {
        add_capture(s->plan, path);
        return;
    }

    struct profile p = profile_new(path);
    if (!profile_detect(&p, !s->in_folder))
        add_open_file(s, visit, &p);
    else if (!s->in_folder || is_named_like_profile(path, false))
        note(s, unreadable(path));
    else
        vec_push(&visit->doubtful, unreadable(path));

    profile_free(&p);
}

static void note_unread(struct search *s, const struct unread_files *files)
{
    const struct unread_format *format = files->format;
    struct buf problem = {0};

    buf_text(&problem, files->first);
    if (files->count > 1)
        buf_printf(&problem, " and %zu more beside it", files->count - 1);
    buf_printf(&problem, ": %s, which is not read; %s", format->what, format->advice);

    struct left_out item = {.path = files->first,
                            .format = format->name,
                            .rank = NONE,
                            .cause = LEFT_UNKNOWN_FORMAT,
                            .problem = str_copy(buf_str(&problem))};
    vec_push(&s->plan->left_out, item);
    buf_free(&problem);
}

/* Logs, settings and checkpoints lie among profiles too, and are not worth a word. */
static bool may_be_profile(const char *path)
{
    struct str name = str_of(path_base(path));
    if (str_ends(name, ".json.gz"))
        return true;
    return str_ends(name, ".json") && str_find_nocase(name, "trace");
}

static void end_visit(struct search *s, struct visit *visit)
{
    vec_each (files, &visit->unread)
        note_unread(s, files);

    vec_each (item, &visit->doubtful) {
        bool is_last_resort = !visit->profile_names.items.n && is_named_like_last_resort(item->path);
        if (is_last_resort || is_named_like_its_siblings(visit, item->path)) {
            note(s, *item);
        } else {
            warning(may_be_profile(item->path), "skipped %s", item->problem);
            add_possible_dump(s->plan, item->path);
            left_out_free(item);
        }
    }

    map_free(&visit->unread);
    vec_free(&visit->doubtful);
    intern_free(&visit->profile_names);
    buf_free(&visit->pattern);
}

/* The first slice of a raw file stands for all of them. */
static bool is_further_slice(struct planner *plan, const char *path)
{
    size_t family = slice_family(path), known = plan->raw_families.items.n;
    return family && intern_add(&plan->raw_families, (struct str){path, family}) < known;
}

/* A summary's bulky records lie beside it, and are read with it. */
static bool is_bulk_of_summary(const char *path)
{
    static const char suffix[] = ".bulk.ndjson.gz";
    if (!str_ends(str_of(path), suffix))
        return false;

    struct stat info;
    char *summary = xprintf("%.*s.ndjson", (int)(strlen(path) - strlen(suffix)), path);
    bool exists = stat(summary, &info) == 0;
    xfree(summary);
    return exists;
}

static void add_folder(struct search *s, const char *folder, const struct stat *folder_info)
{
    bool *seen = map_at(&s->seen, KEY((int64_t)folder_info->st_dev, (int64_t)folder_info->st_ino));
    if (*seen)
        return;
    *seen = true;

    struct listing listing = folder_list(&s->plan->layout.folders, folder);
    if (listing.error) {
        fail("%s: %s", folder, strerror(listing.error));
        note(s, unreadable(folder));
    }
    if (s->skips_results)
        manifest_paths(folder, &s->results);

    struct visit visit = {0};
    vec_each (name, &listing.names) {
        char *path = folder_join(folder, *name);
        struct stat info;
        bool is_broken_link = stat(path, &info) != 0;
        bool is_skipped = intern_find(&s->results, str_of(path)) != NO_ID || is_bulk_of_summary(path);

        if (!is_broken_link && S_ISDIR(info.st_mode))
            add_folder(s, path, &info);
        else if ((is_broken_link || S_ISREG(info.st_mode)) && !is_skipped && !is_further_slice(s->plan, path))
            add_file(s, &visit, path);
        xfree(path);
    }
    end_visit(s, &visit);
}

/* Beside a profile, tables and records are what other tools derived from it. */
static void drop_tables(struct planner *plan, size_t first)
{
    size_t kept = first;

    for (size_t i = first; i < plan->entries.n; i++) {
        struct profile *p = &plan->entries.v[i].p;
        if (p->format->content != HOLDS_TABLE) {
            plan->entries.v[kept++] = plan->entries.v[i];
            continue;
        }

        bool is_users = p->format == &event_log_format || str_find(str_of(path_base(p->path)), ".ndjson");
        warning(is_users, "%s: skipped, because the folder holds profiles; name it on its own to read it",
                p->path);
        add_possible_dump(plan, p->path);
        profile_free(p);
    }
    plan->entries.n = kept;
}

static void search_folder(struct search *s, const char *folder, const struct stat *info)
{
    struct planner *plan = s->plan;
    size_t entries = plan->entries.n, notes = plan->left_out.n, families = plan->raw_families.items.n;
    size_t captures = plan->captures.n, dumps = plan->dumps.n;

    s->in_folder = s->skips_results = true;
    add_folder(s, folder, info);

    /* Beside a profile, a pickle is more likely a checkpoint. */
    vec_each (path, &s->pickles) {
        if (s->has_profile)
            add_possible_dump(plan, *path);
        else
            add_damaged_dump(plan, *path, s->operand);
    }

    /* A folder of results is read for what it holds. */
    if (plan->dumps.n == dumps && plan->entries.n == entries && plan->left_out.n == notes &&
        s->results.items.n) {
        s->skips_results = false;
        intern_free(&s->results);
        map_free(&s->seen);
        add_folder(s, folder, info);
    }

    if (s->has_profile)
        drop_tables(plan, entries);
    if (plan->entries.n == entries && plan->left_out.n == notes && plan->raw_families.items.n == families &&
        plan->captures.n == captures && plan->dumps.n == dumps) {
        fail("%s: found no profile in this folder; " SEE_FORMATS, folder);
        vec_push(&plan->left_out, unreadable(folder));
        vec_last(&plan->left_out)->rank = NONE;
        vec_last(&plan->left_out)->cause = LEFT_EMPTY;
    }

    intern_free(&s->results);
    map_free(&s->seen);
    path_list_free(&s->pickles);
}

void search_operand(struct planner *plan, const char *path, size_t operand)
{
    struct search s = {.plan = plan, .operand = operand};
    size_t entries = plan->entries.n, notes = plan->left_out.n, dumps = plan->dumps.n;
    struct stat info;

    if (strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISDIR(info.st_mode)) {
        search_folder(&s, path, &info);
    } else if (!is_further_slice(plan, path)) {
        struct visit visit = {0};
        add_file(&s, &visit, path);
        end_visit(&s, &visit);
    }

    for (size_t i = notes; i < plan->left_out.n; i++)
        plan->left_out.v[i].alone = plan->entries.n == entries && plan->dumps.n == dumps;
}
