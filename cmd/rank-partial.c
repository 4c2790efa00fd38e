/* rank-partial: any records with a variant and a value, or runs of events or spans, in; `tier` records, best
 * first, and on request `stability`, `dfg_node` and `dfg_edge` records out. It holds the values, and for
 * --dfg the events.
 *
 *     trace-read timings.csv | rank-partial | trace-write
 */
#include <math.h>

#include "cli/filter.h"
#include "ranking/measurements.h"
#include "write/tier_records.h"

static struct filter filter;
static struct measurements measured;
static struct ranking how;
static variant_list variants;
static const char *by = "variant", *value, *by_pattern, *cases, *only, *quantiles = "25,75",
                  *activity = "name", *activity_pattern;
static bool drop_outliers, stability;
static int method;
static int64_t top = NONE;
static double within = NAN;

static const struct option_row options[] = {
    {"by", 0, "FIELD", "the field that names the variant (default: variant)", .text = &by},
    {"by-pattern", 0, "REGEX", "keep only the first group of this match in it", .text = &by_pattern},
    {"value", 0, "FIELD", "the field that holds the measurement (default: value)", .text = &value},
    {"case", 0, "FIELD,...", "measure runs of the spans that share these fields", .text = &cases},
    {"higher-is-better", 0, NULL, "turn the order round", .flag = &how.higher_is_better},
    {"method", 0, METHOD_NAMES, "how tiers are formed (default: reduced)", .choice = &method},
    {"quantiles", 0, "LOW,HIGH", "the percentiles that bound an interval (default: 25,75)",
     .text = &quantiles},
    {"drop-outliers", 0, NULL, "first drop values far outside the quartiles", .flag = &drop_outliers},
    {"only", 0, "A,B,...", "keep only these variants", .text = &only},
    {"within", 0, "FACTOR", "keep those whose mean is within this factor of the best", .real = &within},
    {"stability", 0, NULL, "rank at four widths of interval, and compare", .flag = &stability},
    {"dfg", 0, NULL, "add the directly-follows graph of the runs", .flag = &measured.wants_graph},
    {"top", 0, "K", "its fast side is the K best by median (default: tier 0)", .count = &top},
    {"activity", 0, "FIELD", "the field that names an activity (default: name)", .text = &activity},
    {"activity-pattern", 0, "REGEX", "keep only the first group of this match in it",
     .text = &activity_pattern},
    {0},
};

static const struct command command = {
    "rank-partial",
    "[FILE]...",
    "Rank noisy variants into tiers, and show what the fast ones do differently.",
    "trace-read timings.csv | rank-partial | trace-write",
    "records with a variant and a value",
    options,
    filter_options};

static void apply_options(void)
{
    struct str rest = str_of(quantiles), part;
    str_split(&rest, ",", &part);
    if (!parse_double(str_trim(part), &how.low) || !parse_double(str_trim(rest), &how.high) || how.low < 0 ||
        how.low > how.high || how.high > 100)
        cli_misuse(
            "--quantiles takes two percentiles from 0 to 100, the lower first, such as 25,75; not '%s'",
            quantiles);
    how = (struct ranking){(enum method)method, how.low / 100, how.high / 100, how.higher_is_better};
    if (within < 1 || top == 0)
        cli_misuse("%s takes 1 or more", top == 0 ? "--top" : "--within");
    if (pattern_compile(&measured.by_pattern, by_pattern))
        cli_misuse("--by-pattern: %s", failure());
    if (pattern_compile(&measured.activity_pattern, activity_pattern))
        cli_misuse("--activity-pattern: %s", failure());
    measured.by = field_named(str_of(by));
    measured.value = field_named(str_of(value ? value : "value"));
    measured.value_chosen = value != NULL;
    measured.activity = field_named(str_of(activity));
    measured.wants_graph |= top != NONE;
    for (rest = cases ? str_of(cases) : (struct str){0}; str_split(&rest, ",", &part);)
        vec_push(&measured.run_key, field_named(str_trim(part)));
}

/* A name may hold commas itself, so the longest run of pieces that is a variant counts. */
static void keep_named(void)
{
    bool *named = xcalloc(measured.variants.items.n, sizeof *named);
    for (const char *from = only, *end = only + strlen(only); from <= end;) {
        const char *to = end;
        uint32_t id;
        while ((id = intern_find(&measured.variants, str_between(from, to))) == NO_ID &&
               (id = intern_find(&measured.variants, str_trim(str_between(from, to)))) == NO_ID)
            if (!(to = memrchr(from, ',', (size_t)(to - from)))) {
                free(named);
                cli_check(fail("--only: no variant is called '%.*s'", (int)strcspn(from, ","), from));
                return;
            }
        named[id] = true;
        from = to + 1;
    }
    size_t kept = 0;
    vec_each (v, &variants)
        if (named[v->id])
            variants.v[kept++] = *v;
    variants.n = kept;
    free(named);
}

static void keep_close(void)
{
    double sign = how.higher_is_better ? -1 : 1, best = INFINITY;
    size_t kept = 0;
    vec_each (v, &variants)
        best = fmin(best, sign * variant_mean(v));
    double limit = best >= 0 ? best * within : best / within;
    vec_each (v, &variants)
        if (sign * variant_mean(v) <= limit)
            variants.v[kept++] = *v;
    variants.n = kept;
}

static void write_graph(void)
{
    size_t fast = 0;
    if (top != NONE)
        sort_variants(variants.v, variants.n, &how, false);
    while (fast < variants.n && (top != NONE ? fast < (size_t)top : variants.v[fast].tier == 0))
        fast++;
    struct dfg graph = measurements_graph(&measured, &variants, fast);
    if (!graph.nodes.n)
        say("no runs with activities in the input, so no graph; it takes an event log, or spans and --case");
    else if (fast == variants.n)
        say("every variant is on the fast side, so the graph shows no difference; --top sets another cut");
    dfg_sort(&graph, &measured.activities);
    dfg_write(&graph, &measured.activities, NONE, &cli_out);
    dfg_free(&graph);
}

static void write_ranking(void)
{
    struct stability widths = {0};
    size_t thin = 0;
    vec_each (v, &variants) {
        if (drop_outliers)
            variant_drop_outliers(v, &how);
        thin += v->n < ENOUGH_VALUES;
    }
    warning(thin > 0, "%zu of %zu variants have under %d values: too few to tell noise from difference", thin,
            variants.n, ENOUGH_VALUES);
    assign_tiers(variants.v, variants.n, &how);
    sort_variants(variants.v, variants.n, &how, true);
    if (stability)
        widths = stability_of(variants.v, variants.n, &how);
    tiers_write(variants.v, variants.n, measurements_unit(&measured), &cli_out);
    if (stability)
        stability_write(&widths, &cli_out);
    if (measured.wants_graph)
        write_graph();
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    apply_options();
    while (filter_next(&filter))
        filter_check(&filter, measurements_add(&measured, &filter.record));
    variants = measurements_finish(&measured, &how);
    if (only)
        keep_named();
    if (!isnan(within))
        keep_close();
    if (variants.n)
        write_ranking();
    else
        say("no measurements in the input");
    return cli_finish();
}
