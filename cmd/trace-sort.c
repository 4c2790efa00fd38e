/* trace-sort: any records in; the same records, byte for byte, in a stable order out. It holds what -S
 * allows, and merges sorted runs from a temporary file past that.
 *
 *     trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-iter
 */
#include <sys/resource.h>
#include <unistd.h>

#include "cli/filter.h"
#include "record/mark.h"
#include "record/sort_key.h"
#include "record/unique.h"

#define LARGEST_DEFAULT_BUDGET ((size_t)2 << 30)

enum {
    /* By default it takes a quarter of the memory, since a login node is shared. */
    MEMORY_PARTS = 4,
    /* A quarter of the budget, and no less than a page, goes to finding repeats. */
    REPEATS_PARTS = 4,
    MIN_FOR_REPEATS = 4096,
    /* After the sort, that holds only the lines of one key. More would make the sort spill sooner, and a sort
     * that spills takes up to twice as long. */
    MAX_FOR_ONE_KEY = 64 << 20,
};

static struct filter filter;
static const char *key_list = "rank,model_id,timestamp,ts";
static bool drop_repeats;
static int64_t budget;

static VEC(struct sort_field) fields;
static struct sorter *sorter;
static struct unique repeats;
static size_t lines_read, lines_written;

static const struct option_row options[] = {
    {"key", 'k', "FIELD[:desc],...", "the keys (default: rank,model_id,timestamp,ts)", .text = &key_list},
    {"unique", 'u', NULL, "drop repeated marks, and other records whose bytes repeat", .flag = &drop_repeats},
    {"buffer-size", 'S', "SIZE", "hold at most this much (default: a quarter of the memory, up to 2G)",
     .size = &budget},
    {"temporary-directory", 'T', "DIR", "keep sorted runs here (default: TMPDIR)", .text = &repeats.folder},
    {0},
};

static const struct command command = {"trace-sort",
                                       "[FILE]...",
                                       "Sort records by any fields, stably and within a memory limit.",
                                       "trace-read PROF_DIR | trace-sort -u | trace-reorder | trace-iter",
                                       "records",
                                       options,
                                       sink_options};

static void parse_keys(void)
{
    for (struct str rest = str_of(key_list), name; str_split(&rest, ",", &name);) {
        bool descending = str_ends(name, ":desc");
        if (descending)
            name.n -= strlen(":desc");
        else if (str_ends(name, ":asc"))
            name.n -= strlen(":asc");

        name = str_trim(name);
        if (!name.n)
            cli_misuse("-k takes field names with commas between them, not '%s'", key_list);
        vec_push(&fields, (struct sort_field){field_named(name), descending});
    }
}

/* Whether repeats are sure to have equal keys, and so to meet in the sorted stream. Two marks can be the same
 * one and differ in any other field. */
static bool repeats_meet(void)
{
    static const char *const of_marks[] = {"type",      "rank",   "model_id",  "index_id",
                                           "stream_id", "tag_id", "timestamp", "ts"};

    vec_each (field, &fields)
        if (str_choose(field->name.name, of_marks, COUNT_OF(of_marks)) < 0)
            return false;
    return true;
}

static size_t default_budget(void)
{
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) == 0)
        memory = MIN(memory, limit.rlim_cur);
    return MIN(memory / MEMORY_PARTS, LARGEST_DEFAULT_BUDGET);
}

/* A mark's identity cannot be taken for a line: no line holds the NULs that it does. */
static int add_unique(struct record *r, struct str key)
{
    struct mark mark;
    if (record_is(r, "mark") && mark_of(r, &mark) == 0)
        return unique_add(&repeats, MARK_IDENTITY(&mark), key, r->line);

    r->faulty = false; /* a faulty mark is sorted like any other record */
    return unique_add(&repeats, r->line, key, r->line);
}

static int hold(void *context, struct str key, struct str line)
{
    (void)context;
    return sorter_add(sorter, key, line);
}

static int write_line(void *context, struct str key, struct str line)
{
    (void)context;
    (void)key;

    lines_written++;
    put_line(&cli_out, line);
    return cli_out.error ? -1 : 0;
}

/* To drop repeats from the sorted stream, each line waits for the next. Most keys occur once, and then their
 * line need not be parsed again. */
static struct {
    struct buf key, line;
    bool shares_key; /* with the line before it */
} waiting;

static int release_waiting(bool next_shares_key)
{
    struct str line = {waiting.line.p, waiting.line.n};
    bool alone = !waiting.shares_key && !next_shares_key;
    waiting.shares_key = next_shares_key;

    if (!line.n)
        return 0;
    if (alone)
        return write_line(NULL, STR(""), line);

    pad_for_parsing(&waiting.line);
    if (record_parse(&filter.record, buf_str(&waiting.line)) || add_unique(&filter.record, STR("")))
        return -1;
    return next_shares_key ? 0 : unique_finish(&repeats);
}

static int write_unique(void *context, struct str key, struct str line)
{
    (void)context;
    int status = release_waiting(str_equal(key, (struct str){waiting.key.p, waiting.key.n}));

    waiting.key.n = waiting.line.n = 0;
    buf_add(&waiting.key, key);
    buf_add(&waiting.line, line);
    return status;
}

static void share_budget(bool drops_after)
{
    size_t size = budget ? (size_t)budget : default_budget();

    if (drop_repeats)
        repeats.budget = MAX(size / REPEATS_PARTS, (size_t)MIN_FOR_REPEATS);
    if (drops_after)
        repeats.budget = MIN(repeats.budget, (size_t)MAX_FOR_ONE_KEY);

    sorter = sorter_new(size - MIN(size, repeats.budget), repeats.folder);
}

static struct str key_of(struct record *r)
{
    static struct buf key;

    key.n = 0;
    vec_each (field, &fields)
        sort_key_add(&key, r, field);
    return (struct str){key.p, key.n};
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    filter.takes_any_type = true;
    parse_keys();

    bool drops_after = drop_repeats && repeats_meet();
    bool drops_before = drop_repeats && !drops_after;
    repeats.visit = drops_before ? hold : write_line;
    share_budget(drops_after);

    for (struct record *r = &filter.record; filter_next(&filter); lines_read++) {
        if (drops_before)
            cli_check(add_unique(r, key_of(r)));
        else
            cli_check(sorter_add(sorter, key_of(r), r->line));
    }
    cli_check(unique_finish(&repeats));

    cli_check(sorter_finish(sorter, drops_after ? write_unique : write_line, NULL));
    cli_check(release_waiting(false));
    warning(lines_read - lines_written, "dropped a repeated record");
    return cli_finish();
}
