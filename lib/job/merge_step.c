#include <dlfcn.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/message.h"
#include "base/sort.h"
#include "base/thread.h"
#include "job/earlier.h"
#include "job/results.h"
#include "job/steps.h"
#include "outdir/hold.h"

#define WARNED " with warnings" /* after the checksum in its first line */

struct merging {
    struct outdir *out;
    bool strict;
    struct result_inputs made_from;
    struct buf name;      /* the plan's, for the title */
    uint64_t inputs;      /* the checksum of all that the results are made from */
    struct buf verdict;   /* in plain lines */
    int_vec failed_dumps; /* their ranks */
};

/* What the earlier steps could not do. */
struct shortfall {
    int_vec ranks;
    bool other_files, warnings;
};

/* Checksums add up, so their order does not matter. A missing file adds nothing. */
static uint64_t checksum_file(const struct outdir *out, const char *name)
{
    struct fingerprint print = outdir_glance(out, name);
    if (print.size == NONE)
        return 0;

    uint64_t named = crc32(print.crc, (const unsigned char *)name, (unsigned)strlen(name));
    return (named << 32 | print.crc) + (uint64_t)print.size;
}

/* Another build may judge the same summaries in another way. This code lies in the shared library, which is
 * found by the address of one of its constants. */
static uint64_t checksum_library(void)
{
    Dl_info library;
    struct stat info;
    if (!dladdr(TRACEPIPE_VERSION, &library) || stat(library.dli_fname, &info))
        return 0;
    return (uint64_t)info.st_mtime << 32 | (uint64_t)info.st_size;
}

static uint64_t checksum_option(const char *name, const char *value)
{
    if (!value)
        return 0;

    uint64_t named = crc32(0, (const unsigned char *)name, (unsigned)strlen(name));
    return crc32(named, (const unsigned char *)value, (unsigned)strlen(value));
}

/* By their contents, since a baseline that CI has unpacked again has new times. */
static uint64_t checksum_earlier_run(const name_list *paths)
{
    uint64_t sum = 0;
    vec_each (path, paths) {
        struct fingerprint print;
        if (fingerprint_file(*path, &print) == 0)
            sum += ((uint64_t)print.crc << 32) + (uint64_t)print.size;
    }
    return sum;
}

static uint64_t checksum_inputs(const struct merging *m)
{
    uint64_t sum = checksum_library() + checksum_file(m->out, "ranks/list") +
                   checksum_file(m->out, "ranks/left-out") + checksum_file(m->out, DUMPS_FILE);

    const struct page_options *page = &m->made_from.page;
    sum += checksum_option("title", page->title) + checksum_option("ranks", page->ranks) +
           checksum_option("steps", page->steps) + checksum_earlier_run(&m->made_from.earlier_files);

    vec_each (unit, &m->made_from.units) {
        for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
            char *file = unit_file(*unit, summary_extensions[part]);
            sum += checksum_file(m->out, file);
            xfree(file);
        }
    }
    return sum;
}

/* Of the inputs and the results; the caller frees it. */
static char *checksum_all(const struct merging *m)
{
    name_list results = outdir_names(m->out, ".");
    uint64_t sum = m->inputs + checksum_file(m->out, DIGEST_FILE);
    vec_each (name, &results)
        sum += checksum_file(m->out, *name);

    name_list_free(&results);
    return xprintf("%016" PRIx64, sum);
}

static int find_inputs(struct merging *m, const struct job_options *options)
{
    struct result_inputs *from = &m->made_from;
    from->page = options->page;
    if (!from->page.title && outdir_read(m->out, NAME_FILE, &m->name) == 0)
        from->page.title = buf_str(&m->name).p;

    from->earlier = options->against;
    if (from->earlier && list_run_files(from->earlier, &from->earlier_files))
        return -1;
    return list_units(m->out, false, &from->units);
}

/* Sets `current`, and if the results are so, fills in their verdict. */
static int begin_merging(struct merging *m, const struct job_options *options, bool *current)
{
    if (find_inputs(m, options) || outdir_load(m->out))
        return -1;
    m->inputs = checksum_inputs(m);

    struct buf stored = {0};
    *current = false;
    if (outdir_read(m->out, MERGED_FILE, &stored) == 0 && stored.n) {
        struct str verdict = buf_str(&stored), first_line;
        char *checksum = checksum_all(m);
        str_split(&verdict, "\n", &first_line);

        /* Under --strict, a merge that gave warnings runs again, to show them and fail. */
        *current = str_starts(first_line, checksum) && !(m->strict && str_ends(first_line, WARNED));
        if (*current)
            buf_add(&m->verdict, verdict);
        xfree(checksum);
    }

    buf_free(&stored);
    return 0;
}

static void end_merging(struct merging *m)
{
    name_list_free(&m->made_from.units);
    name_list_free(&m->made_from.earlier_files);
    buf_free(&m->name);
    buf_free(&m->verdict);
    vec_free(&m->failed_dumps);
}

static int note_merged(struct merging *m)
{
    struct buf stored = {0};
    char *checksum = checksum_all(m);
    buf_printf(&stored, "%s%s\n", checksum, warnings_total() ? WARNED : "");
    buf_add(&stored, buf_str(&m->verdict));
    xfree(checksum);

    int status = outdir_write(m->out, MERGED_FILE, buf_str(&stored));
    buf_free(&stored);
    return status;
}

/* Removes the results in OUT/against, unless they are the baseline of this run too. */
static int remove_stale_baseline(const struct merging *m)
{
    static const char *const folders[] = {"ranks/slurm", "ranks", "."};
    char *path = outdir_path(m->out, AGAINST_FOLDER);
    int status = 0;
    if (!m->made_from.earlier || !is_same_folder(m->made_from.earlier, path))
        status = outdir_clear(path, m->out->pipeline, folders, COUNT_OF(folders));

    xfree(path);
    return status;
}

static int merge(struct merging *m, const struct job_options *options)
{
    thread_limit = options->jobs;

    if (outdir_check(m->out, MERGED_FILE))
        return -1;

    /* The manifest of many ranks is large, and is not needed until the results are published. */
    outdir_close(m->out);
    if (results_write(m->out, &m->made_from, &m->verdict, &m->failed_dumps))
        return -1;

    /* Whatever else an earlier run left goes, so that no result outlives its data. */
    if (outdir_publish(m->out, ".", NULL))
        return -1;

    /* A dump that could not be read is tried again by the next run. */
    return m->failed_dumps.n ? outdir_remove(m->out, MERGED_FILE) : note_merged(m);
}

/* `what` is a unit's name, FAILED_FILE or FAILED_WARNINGS. */
static void add_shortfall(struct shortfall *s, struct str what)
{
    int64_t rank = parse_int(what);

    if (rank != NONE)
        vec_push(&s->ranks, rank);
    else if (str_is(what, FAILED_WARNINGS))
        s->warnings = true;
    else if (what.n)
        s->other_files = true;
}

static struct shortfall find_shortfall(const struct merging *m)
{
    struct shortfall s = {0};
    struct buf text = {0};

    if (outdir_read(m->out, "ranks/plan.failed", &text) == 0)
        for (struct str rest = buf_str(&text), line; str_split(&rest, "\n", &line);)
            add_shortfall(&s, line);

    vec_each (rank, &m->failed_dumps) {
        if (*rank == NONE)
            s.other_files = true;
        else
            vec_push(&s.ranks, *rank);
    }

    vec_each (unit, &m->made_from.units) {
        char *failed = unit_file(*unit, "failed");
        if (outdir_read(m->out, failed, &text) == 0)
            add_shortfall(&s, text.n ? str_trim(buf_str(&text)) : str_of(*unit));
        else if (!unit_has(m->out, *unit, "ndjson"))
            add_shortfall(&s, str_of(*unit));
        xfree(failed);
    }

    buf_free(&text);
    return s;
}

static void say_failed_ranks(int_vec *ranks)
{
    struct buf list = {0};
    sort_unique(ranks);
    buf_ranges(&list, ranks->v, ranks->n);
    say("could not read all of rank %s; the verdict goes without what is missing", buf_str(&list).p);
    buf_free(&list);
}

static enum step_result report_shortfall(const struct merging *m)
{
    struct shortfall s = find_shortfall(m);
    bool incomplete = s.ranks.n || s.other_files || s.warnings;

    if (s.ranks.n)
        say_failed_ranks(&s.ranks);
    if (s.other_files)
        say("could not read every file; the verdict goes without what is missing");
    if (s.warnings)
        say("--strict makes the warnings about the profiles errors");

    vec_free(&s.ranks);
    return incomplete ? STEP_INCOMPLETE : STEP_DONE;
}

int results_are_current(struct outdir *out, const struct job_options *options, bool *current)
{
    struct merging m = {.out = out, .strict = options->strict};
    int status = begin_merging(&m, options, current);
    end_merging(&m);
    return status;
}

enum step_result step_merge(struct outdir *out, const struct job_options *options, struct buf *terminal)
{
    struct merging m = {.out = out, .strict = options->strict};
    bool current, had_comparison = outdir_has(out, DIFFERENCES_FILE);
    if (begin_merging(&m, options, &current) || (!current && merge(&m, options)) ||
        (had_comparison && remove_stale_baseline(&m))) {
        end_merging(&m);
        return STEP_FAILED;
    }

    if (!current || !options->quiet) {
        buf_add(terminal, buf_str(&m.verdict));
        buf_printf(terminal, "\nReport: %s/report.html, with every table beside it\n", out->path);
    }

    /* The verdict comes before what it goes without. A failed write is the caller's to report. */
    int flushed = buf_flush(terminal);
    (void)flushed;
    enum step_result result = report_shortfall(&m);
    end_merging(&m);
    return result;
}
