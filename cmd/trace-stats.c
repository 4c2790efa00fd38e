/* trace-stats: spans, events, counters and `path` records in; `stat` records, longest first, out. With
 * --against it writes `change` records, and with --list the chosen records themselves. It holds the
 * durations, and the times of the host's spans. For a time such as step+5ms, its input waits in a temporary
 * file.
 *
 *     trace-read PROFILE_DIR | trace-stats --kind compute --top 10 | trace-write
 */
#include <unistd.h>

#include "analysis/selection.h"
#include "base/file.h"
#include "cli/filter.h"
#include "record/put.h"
#include "write/stat_records.h"

static struct filter filter;
static struct grouping grouping;
static struct selection chosen = {.window = {INT64_MIN, INT64_MAX}};
static const char *by = "name", *kinds, *name, *core, *shapes, *ranks, *steps, *from, *until, *against;
static int64_t top = INT64_MAX;
static bool list;

static const struct option_row options[] = {
    {"by", 0, "FIELD,...", "group by these fields (default: name)", .text = &by},
    {"all-ranks", 0, NULL, "take the ranks together", .flag = &grouping.all_ranks},
    {"kind", 0, "LIST", "only these kinds of span or path, or counter, or event", .text = &kinds},
    {"name", 0, "REGEX", "only those whose name matches", .text = &name},
    {"core", 0, "REGEX", "only those whose core matches", .text = &core},
    {"shapes", 0, "REGEX", "only those whose shapes match", .text = &shapes},
    {"rank", 0, "LIST", "only these ranks, such as 0,4-7", .text = &ranks},
    {"step", 0, "LIST", "only these steps", .text = &steps},
    {"from", 0, "TIME", "only what lasts until after TIME, step+TIME or start+TIME", .text = &from},
    {"until", 0, "TIME", "only what starts before such a time", .text = &until},
    {"top", 0, "N", "write only the first N", .count = &top},
    {"list", 0, NULL, "write the chosen records themselves", .flag = &list},
    {"against", 0, "FILE", "compare with the records of an earlier run", .text = &against},
    {0},
};

static const struct command command = {
    "trace-stats",
    "[FILE]...",
    "Sum up durations and counters by any fields, find spans, or compare two runs.",
    "trace-read PROFILE_DIR | trace-stats --kind compute --top 10 | trace-write",
    "records from trace-read",
    options,
    filter_options};

/* Sets `time`, unless the option was not given, and returns what it counts from. */
static enum time_base read_bound(const char *option, const char *value, int64_t *time)
{
    static const char *const prefixes[] = {
        [SINCE_EPOCH] = "", [SINCE_PROFILE] = "start+", [SINCE_STEP] = "step+"};
    if (!value)
        return SINCE_EPOCH;

    enum time_base base = SINCE_STEP;
    while (!str_starts(str_of(value), prefixes[base]))
        base--;

    *time = cli_parse_time(str_of(value + strlen(prefixes[base])));
    if (*time == NONE)
        cli_misuse("%s wants a time, such as 1.5ms, step+1.5ms or start+2s, not '%s'", option, value);
    return base;
}

static void apply_options(void)
{
    chosen.start_base = read_bound("--from", from, &chosen.window.start);
    chosen.end_base = read_bound("--until", until, &chosen.window.end);

    if (select_kinds(&chosen, kinds) || parse_ranges(&chosen.ranks, ranks) ||
        parse_ranges(&chosen.steps, steps) || pattern_compile(&chosen.name, name) ||
        pattern_compile(&chosen.core, core) || pattern_compile(&chosen.shapes, shapes))
        cli_misuse("%s", failure());
    if (list && (against || filter.passes_all))
        cli_misuse("--list goes with neither --against nor --pass");
    chosen.subtasks = list && !kinds;

    for (struct str rest = str_of(by), field; str_split(&rest, ",", &field);)
        vec_push(&grouping.by, (struct grouping_field){.name = field_named(str_trim(field))});
    if (groups_by(&grouping, F_rank))
        grouping.all_ranks = false;
}

/* Records come in any order, so only after the last is it known when a step or a profile begins. For times
 * that count from there, this reads all input, and makes the filter read a copy of it. */
static void measure_starts(struct filter *input)
{
    enum { COPY_BUFFER = 1 << 20 };
    if (chosen.start_base == SINCE_EPOCH && chosen.end_base == SINCE_EPOCH)
        return;

    int fd = file_scratch(NULL);
    cli_check(fd);
    struct buf copy = buf_on_file(fd, file_scratch_folder(NULL), COPY_BUFFER);
    starts_free(&chosen.starts);

    while (filter_next(input)) {
        selection_measure(&chosen, &input->record);
        if (record_check(&input->record))
            filter_reject(input);
        else
            put_line(&copy, input->record.line);
    }
    cli_check(buf_flush(&copy));
    buf_free(&copy);

    /* What was to be passed on has been. */
    stream_close(&input->stream);
    *input = (struct filter){.record = input->record};
    lseek(fd, 0, SEEK_SET);
    input_adopt(&input->stream.in, fd, "the input");
}

static int take(struct stats *run, struct record *r)
{
    if (is_selected(&chosen, r))
        return stats_add(run, r);

    if (run->keeps_steps && is_in_scope(&chosen, r))
        return stats_extend(run, r);
    return stats_pass_over(run, r);
}

static void read_run(struct filter *input, struct stats *run)
{
    bool has_spans = false, has_path = false;

    measure_starts(input);
    while (filter_next(input)) {
        filter_check(input, take(run, &input->record));
        has_spans |= record_is(&input->record, "span");
        has_path |= record_is(&input->record, "path");
    }

    if (has_spans && has_path && !groups_by(&grouping, F_type))
        warning(1,
                "the input has both spans and a critical path, so work on the path is counted twice; "
                "`--by type,%s` keeps them apart",
                by);
}

static void warn_of_unseen_fields(void)
{
    vec_each (field, &grouping.by)
        if (!field->seen && field->name.field != F_rank)
            warning(
                1, "--by: none of the chosen records has a field '%.*s'; `--list --top 1` shows one's fields",
                STR_ARG(field->name.name));
}

/* Each of the next three returns how many records it had to write, before --top. */

static size_t list_records(void)
{
    size_t found = 0;

    measure_starts(&filter);
    while (filter_next(&filter)) {
        bool wanted = is_selected(&chosen, &filter.record);
        if (record_check(&filter.record))
            filter_reject(&filter);
        else if (wanted && found++ < (size_t)top)
            put_line(&cli_out, filter.record.line);
    }
    return found;
}

static size_t sum_up(void)
{
    static struct stats run = {.grouping = &grouping};
    read_run(&filter, &run);
    if (run.groups.n)
        warn_of_unseen_fields();

    struct stat_table table = stats_finish(&run);
    stats_write(&table, &grouping, (size_t)top, &cli_out);
    stat_table_free(&table);
    return run.groups.n + run.counters.n;
}

static size_t compare_runs(void)
{
    static struct stats before = {.grouping = &grouping, .keeps_steps = true};
    static struct stats now = {.grouping = &grouping, .keeps_steps = true};
    static struct filter earlier = {.stream = {.paths = (char *const *)&against, .count = 1}};
    read_run(&earlier, &before);
    read_run(&filter, &now);

    change_list changes = changes_between(&before, &now);
    size_t count = changes.n;
    if (count)
        warn_of_unseen_fields();

    changes_write(&changes, &grouping, (size_t)top, &cli_out);
    vec_free(&changes);
    return count;
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    apply_options();

    size_t found;
    if (list)
        found = list_records();
    else if (against)
        found = compare_runs();
    else
        found = sum_up();

    if (!found)
        say("no span, event or counter in the input is among those chosen");
    return cli_finish();
}
