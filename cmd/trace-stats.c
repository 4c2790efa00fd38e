/* trace-stats: spans, events and counters in; `stat` records, longest first, out; with --against, `change`
 * records; with
 * --list, the chosen records themselves. It holds the durations, and the times of the host's spans.
 *
 *     trace-read PROFILE_DIR | trace-stats --kind compute --top 10 | trace-write
 */
#include "analysis/selection.h"
#include "analysis/stats.h"
#include "cli/filter.h"

static struct filter filter;
static struct stats stats;
static struct selection chosen = {.window = {INT64_MIN, INT64_MAX}};
static const char *by = "name", *kinds, *name, *core, *shapes, *ranks, *steps, *against;
static int64_t top = INT64_MAX;
static bool list;

static const struct option_row options[] = {
    {"by", 0, "FIELD,...", "group by these fields (default: name)", .text = &by},
    {"all-ranks", 0, NULL, "take the ranks together", .flag = &stats.all_ranks},
    {"kind", 0, "LIST", "only these kinds of span, or counter, or event", .text = &kinds},
    {"name", 0, "REGEX", "only those whose name matches", .text = &name},
    {"core", 0, "REGEX", "only those whose core matches", .text = &core},
    {"shapes", 0, "REGEX", "only those whose shapes match", .text = &shapes},
    {"rank", 0, "LIST", "only these ranks, such as 0,4-7", .text = &ranks},
    {"step", 0, "LIST", "only these steps", .text = &steps},
    {"from", 0, "TIME", "only what lasts until after this time", .time = &chosen.window.start},
    {"until", 0, "TIME", "only what starts before this time", .time = &chosen.window.end},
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

static void apply_options(void)
{
    if (select_kinds(&chosen, kinds) || parse_ranges(&chosen.ranks, ranks) ||
        parse_ranges(&chosen.steps, steps) || pattern_compile(&chosen.name, name) ||
        pattern_compile(&chosen.core, core) || pattern_compile(&chosen.shapes, shapes))
        cli_misuse("%s", failure());
    chosen.subtasks = list && !kinds;
    if (list && (against || filter.passes_all))
        cli_misuse("--list goes with neither --against nor --pass");
    for (struct str rest = str_of(by), field; str_split(&rest, ",", &field);) {
        vec_push(&stats.by, field_named(str_trim(field)));
        stats.all_ranks &= vec_last(&stats.by)->field != F_rank;
    }
}

static void read_earlier_run(void)
{
    static struct filter earlier;
    earlier.stream = (struct stream){.paths = (char *const *)&against, .count = 1};
    while (filter_next(&earlier))
        filter_check(&earlier, stats_add(&stats, &earlier.record, is_selected(&chosen, &earlier.record), 1));
}

int main(int argc, char **argv)
{
    size_t found = 0;
    filter_start(&filter, &command, argc, argv);
    apply_options();
    if (against)
        read_earlier_run();
    while (filter_next(&filter)) {
        bool wanted = is_selected(&chosen, &filter.record);
        filter_check(&filter,
                     list ? record_check(&filter.record) : stats_add(&stats, &filter.record, wanted, 0));
        if (list && wanted && !filter.record.faulty && found++ < (size_t)top)
            put_line(&cli_out, filter.record.line);
    }
    if (!list)
        found = (against ? changes_write : stats_write)(&stats, (size_t)top, &cli_out);
    if (!found)
        say("no span, event or counter in the input is among those chosen");
    return cli_finish();
}
