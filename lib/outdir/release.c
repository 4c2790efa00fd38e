#include "outdir/release.h"

#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/input.h"

/* The files of one run, or of one copy of its folder, are written within this many seconds of each other. One
 * that is later than that was edited. */
enum { SAME_RUN_SECONDS = 60 };

/* In the header of an SQLite file: the count of its transactions, big-endian. */
enum { CHANGE_COUNTER_OFFSET = 24 };

/* How the release's text files begin and end. */
static const struct shape {
    const char *pattern;
    const char *first_line, *every_line; /* their beginnings */
    const char *last_line;               /* its end */
} shapes[] = {
    {"*.ndjson", "", "{\"type\":\"", "}"},
    {"*.timeline", "", "{\"type\":\"", "}"},
    {"*.job", "0.1.0 ", "", ""},
    {"report.html", "<!DOCTYPE html>", "", "</html>"},
    {"tiers.csv", "variant,tier,n,", "", ""},
    {"tiers.svg", "<svg xmlns=", "", "</svg>"},
    {"graph.dot", "digraph follows {", "", "}"},
    {"graph.svg", "<?xml ", "", "</svg>"},
    {"step_trace.csv", "Device_id,Iteration ID,", "", ""},
    {"communication*.json", "{\"", "{\"", "}"},
    {"script", "#!/usr/bin/env bash", "", "$SLURM_ARRAY_TASK_ID.done\""},
    {"*", "", "", ""},
};

struct search {
    const struct outdir *out;
    struct manifest *manifest;
};

/* NONE for what is no regular file. */
static int64_t modified(const struct search *s, const char *name)
{
    char *path = outdir_path(s->out, name);
    struct stat info;
    bool regular = lstat(path, &info) == 0 && S_ISREG(info.st_mode);
    xfree(path);
    return regular ? info.st_mtime : NONE;
}

static const struct shape *shape_of(const char *name)
{
    const struct shape *shape = shapes;
    while (fnmatch(shape->pattern, path_base(name), 0) != 0)
        shape++;
    return shape;
}

/* A line break inside quotes ends no row. */
static bool toggle_quotes(bool quoted, struct str line)
{
    for (size_t i = 0; i < line.n; i++)
        quoted ^= line.p[i] == '"';
    return quoted;
}

/* The file's count of rows if it has the shape that its name asks for, else NONE. */
static int64_t count_rows(const struct search *s, const char *name)
{
    if (modified(s, name) == NONE)
        return NONE;

    const struct shape *shape = shape_of(name);
    char *path = outdir_path(s->out, name);
    struct input in = {0};
    struct str line;
    int64_t rows = 0;
    bool is_csv = str_ends(str_of(name), ".csv"), quoted = false, ends_well = !*shape->first_line;
    bool fits = input_open_bytes(&in, path) == 0;

    for (int got; fits && (got = input_line(&in, &line));) {
        fits =
            got > 0 && str_starts(line, shape->every_line) && (rows || str_starts(line, shape->first_line));
        ends_well = fits && str_ends(line, shape->last_line);
        quoted = fits && is_csv && toggle_quotes(quoted, line);
        rows += !quoted;
    }

    input_close(&in);
    xfree(path);
    return fits && ends_well ? rows : NONE;
}

static void adopt(const struct search *s, const char *name)
{
    char *path = outdir_path(s->out, name);
    struct fingerprint print;
    if (fingerprint_file(path, &print) == 0)
        manifest_add(s->manifest, name, print);
    xfree(path);
}

/* Adopts a text file that has its shape and is no later than `witness`, a time from the same run. */
static bool adopt_text(const struct search *s, const char *name, int64_t witness)
{
    if (count_rows(s, name) == NONE || modified(s, name) > witness + SAME_RUN_SECONDS)
        return false;

    adopt(s, name);
    return true;
}

static name_list find_names(const struct search *s, const char *pattern)
{
    struct buf whole = {0};
    for (const char *c = s->out->path; *c; c++)
        buf_printf(&whole, "%s%c", strchr("*?[\\{", *c) ? "\\" : "", *c);
    buf_printf(&whole, "/%s", pattern);

    name_list names = {0};
    glob_t found = {0};
    if (glob(buf_str(&whole).p, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            vec_push(&names, xstrdup(found.gl_pathv[i] + strlen(s->out->path) + 1));

    globfree(&found);
    buf_free(&whole);
    return names;
}

/* Adopts NAME with another extension in place of its own. */
static void adopt_sibling(const struct search *s, const char *name, const char *extension, int64_t witness)
{
    char *sibling = xprintf("%.*s%s", (int)(strrchr(name, '.') - name), name, extension);
    adopt_text(s, sibling, witness);
    xfree(sibling);
}

/* A table in CSV has a header and the rows of its twin in NDJSON. */
static bool matches_twin(const struct search *s, const char *name)
{
    if (!str_ends(str_of(name), ".csv"))
        return true;

    char *twin = xprintf("%.*s.ndjson", (int)(strlen(name) - strlen(".csv")), name);
    int64_t records = count_rows(s, twin);
    xfree(twin);
    return records == NONE || count_rows(s, name) == records + 1;
}

/* ranks/tables names the files of the last merge, and was written just after them. */
static void find_tables(const struct search *s)
{
    struct buf list = {0};
    int64_t merged = modified(s, "ranks/tables");

    if (merged != NONE && outdir_read(s->out, "ranks/tables", &list) == 0 &&
        str_find(buf_str(&list), "findings.ndjson\n")) {
        for (struct str rest = buf_str(&list), line; str_split(&rest, "\n", &line);) {
            char *name = str_copy(line);
            if (line.n && !strchr(name, '/') && matches_twin(s, name))
                adopt_text(s, name, merged);
            xfree(name);
        }
        adopt(s, "ranks/tables");
    }
    buf_free(&list);
}

static void find_slurm_files(const struct search *s)
{
    if (count_rows(s, "ranks/slurm/script") == NONE)
        return;

    name_list names = find_names(s, "ranks/slurm/{script,tasks,[0-9]*.log,[0-9]*.done}");
    vec_each (name, &names)
        adopt_text(s, *name, time(NULL));
    name_list_free(&names);
}

/* The release left a list of one empty line when it found no rank. */
static bool lists_no_rank(const struct search *s)
{
    struct buf list = {0};
    bool empty = outdir_read(s->out, "ranks/list", &list) == 0 && str_is(buf_str(&list), "\n");
    buf_free(&list);
    return empty;
}

/* A rank can be summarized at any time after its plan, so only shapes tell here. */
static void find_trace_analyze(const struct search *s)
{
    name_list jobs = find_names(s, "ranks/{,other}[0-9]*.job");
    int64_t now = time(NULL);
    bool planned = lists_no_rank(s);

    vec_each (job, &jobs) {
        if (!adopt_text(s, *job, now))
            continue;
        adopt_sibling(s, *job, ".ndjson", now);
        adopt_sibling(s, *job, ".timeline", now);
        adopt_sibling(s, *job, ".failed", now);
        planned = true;
    }
    name_list_free(&jobs);
    if (!planned)
        return;

    adopt_text(s, "ranks/list", now);
    if (count_rows(s, "ranks/merged") == 0)
        adopt(s, "ranks/merged");
    find_tables(s);
    find_slurm_files(s);
}

static void find_rank_analyze(const struct search *s)
{
    static const char *const names[] = {"ranking.ndjson", "tiers.csv", "tiers.svg",
                                        "report.html",    "graph.dot", "graph.svg"};
    int64_t ranked = modified(s, "ranking.ndjson");

    /* A user may have made one or two of them with the filters. */
    if (ranked == NONE || modified(s, "tiers.csv") == NONE || modified(s, "tiers.svg") == NONE)
        return;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        adopt_text(s, names[i], ranked);
}

/* The vendor's databases have the same names and tables. Ours were written in one transaction, and quote the
 * names of their tables. */
static bool is_our_database(const struct search *s, const char *name)
{
    char *path = outdir_path(s->out, name);
    struct input in = {0};
    bool ours = false;

    if (modified(s, name) != NONE && input_open_bytes(&in, path) == 0 && input_want(&in, 4096) == 0) {
        struct str head = input_window(&in);
        ours = head.n >= CHANGE_COUNTER_OFFSET + 4 && str_starts(head, "SQLite format 3") &&
               memcmp(head.p + CHANGE_COUNTER_OFFSET, "\0\0\0\1", 4) == 0 &&
               str_find(head, "CREATE TABLE \"") && !str_find(head, "CREATE TABLE \"StepTrace\"");
    }

    input_close(&in);
    xfree(path);
    return ours;
}

/* Adopts our databases, and the text files that were written beside each in the same run. */
static void find_vendor_files(const struct search *s, const char *databases, const char *const *texts)
{
    name_list names = find_names(s, databases);

    vec_each (database, &names) {
        if (!is_our_database(s, *database))
            continue;
        adopt(s, *database);

        int64_t written = modified(s, *database);
        for (const char *const *text = texts; *text; text++) {
            char *name = xprintf("%.*s%s", (int)(path_base(*database) - *database), *database, *text);
            if (modified(s, name) >= written - SAME_RUN_SECONDS)
                adopt_text(s, name, written);
            xfree(name);
        }
    }
    name_list_free(&names);
}

void release_list_files(const struct outdir *out, struct manifest *manifest)
{
    static const char *const step_texts[] = {"step_trace.csv", NULL};
    static const char *const comm_texts[] = {"communication.json", "communication_matrix.json", NULL};
    const struct search s = {.out = out, .manifest = manifest};
    struct str pipeline = str_of(out->pipeline);

    if (str_is(pipeline, "trace-analyze"))
        find_trace_analyze(&s);
    else if (str_is(pipeline, "rank-analyze"))
        find_rank_analyze(&s);
    else if (str_is(pipeline, "step-tables"))
        find_vendor_files(&s, "{,rank_*/}device_*/{step_,}trace.db", step_texts);
    else if (str_is(pipeline, "comm-analyze"))
        find_vendor_files(&s, "{,rank_*/}communication_analyzer.db", comm_texts);
}
