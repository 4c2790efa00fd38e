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

static struct filter filter;
static const char *key_list = "rank,model_id,timestamp,ts";
static bool drop_repeats;
static int64_t budget;
static VEC(struct sort_field) fields;
static struct sorter *sorter;
static struct unique repeats;
static size_t dropped; /* read, less written */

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

/* Returns whether repeats are sure to have equal keys, and so to meet in the sorted stream. */
static bool parse_keys(void)
{
    static const char *const of_marks[] = {"type",      "rank",   "model_id",  "index_id",
                                           "stream_id", "tag_id", "timestamp", "ts"};
    struct str rest = str_of(key_list), name;
    bool meet = true;
    while (str_split(&rest, ",", &name)) {
        bool descending = str_ends(name, ":desc");
        name.n -= descending ? strlen(":desc") : str_ends(name, ":asc") ? strlen(":asc") : 0;
        if (!(name = str_trim(name)).n)
            cli_misuse("-k takes field names with commas between them, not '%s'", key_list);
        vec_push(&fields, (struct sort_field){field_named(name), descending});
        meet &= str_choose(name, of_marks, COUNT_OF(of_marks)) >= 0;
    }
    return meet;
}

static size_t default_budget(void)
{
    struct rlimit limit;
    size_t size = LEAST((size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 4, (size_t)2 << 30);
    return getrlimit(RLIMIT_AS, &limit) ? size : LEAST(size, limit.rlim_cur / 4);
}

/* A mark's identity cannot be taken for a line: no line holds the NULs that it does. */
static int add_unique(struct record *r, struct str key)
{
    struct mark mark;
    if (record_is(r, "mark") && mark_of(r, &mark) == 0)
        return unique_add(&repeats, MARK_IDENTITY(&mark), key, r->line);
    r->faulty = false;
    return unique_add(&repeats, r->line, key, r->line);
}

static int add_line_unique(struct buf *line)
{
    memset(buf_reserve(line, INPUT_PADDING), 0, INPUT_PADDING);
    return record_parse(&filter.record, buf_str(line)) ? -1 : add_unique(&filter.record, STR(""));
}

static int hold(void *context, struct str key, struct str line)
{
    (void)context;
    return sorter_add(sorter, key, line);
}

static int write_line(void *context, struct str key, struct str line)
{
    (void)context, (void)key;
    dropped--;
    put_line(&cli_out, line);
    return cli_out.error ? -1 : 0;
}

/* Each line waits for the next. Most keys occur once, and then their line need not be parsed again. */
static struct {
    struct buf key, line;
    bool shared;
} last;

static int release_last(bool key_goes_on)
{
    bool alone = !last.shared && !key_goes_on;
    last.shared = key_goes_on;
    if (alone)
        return last.line.n ? write_line(NULL, STR(""), (struct str){last.line.p, last.line.n}) : 0;
    return add_line_unique(&last.line) ? -1 : key_goes_on ? 0 : unique_finish(&repeats);
}

static int write_unique(void *context, struct str key, struct str line)
{
    (void)context;
    int status = release_last(str_equal(key, (struct str){last.key.p, last.key.n}));
    last.key.n = last.line.n = 0;
    buf_add(&last.key, key);
    buf_add(&last.line, line);
    return status;
}

int main(int argc, char **argv)
{
    static struct buf key;
    filter_start(&filter, &command, argc, argv);
    bool repeats_meet = parse_keys(), before = drop_repeats && !repeats_meet,
         after = drop_repeats && repeats_meet;
    size_t size = budget ? (size_t)budget : default_budget();
    repeats.budget = drop_repeats ? MOST(size / 4, (size_t)4096) : 0;
    repeats.visit = before ? hold : write_line;
    sorter = sorter_new(size - LEAST(size, repeats.budget), repeats.folder);
    while (filter_next(&filter)) {
        dropped++;
        key.n = 0;
        vec_each (field, &fields)
            sort_key_add(&key, &filter.record, field);
        cli_check(before ? add_unique(&filter.record, buf_str(&key))
                         : hold(NULL, buf_str(&key), filter.record.line));
    }
    cli_check(unique_finish(&repeats));
    cli_check(sorter_finish(sorter, after ? write_unique : write_line, NULL));
    cli_check(release_last(false));
    warning(dropped, "dropped a repeated record");
    return cli_finish();
}
