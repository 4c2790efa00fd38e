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

static const char *by = "variant", *by_pattern, *value, *cases, *only;
static const char *quantiles = "25,75", *activity = "name", *activity_pattern;
static bool drop_outliers, stability;
static int method;
static int64_t top = NONE;
static double within = NAN;

static const struct option_row options[] = {
    {"by", 0, "FIELD,...", "the fields that name the variant (default: variant)", .text = &by},
    {"by-pattern", 0, "REGEX", "keep only the first group of this match in it", .text = &by_pattern},
    {"value", 0, "FIELD", "the field that holds the measurement (default: value)", .text = &value},
    {"case", 0, "FIELD,...", "measure runs of the spans that share these fields", .text = &cases},
    {"higher-is-better", 0, NULL, "turn the order round", .flag = &how.higher_is_better},
    {"method", 0, METHOD_NAMES, "how tiers are formed (default: reduced)", .choice = &method},
    {"quantiles", 0, "LOW,HIGH", "the percentiles that bound an interval (default: 25,75)",
     .text = &quantiles},
    {"drop-outliers", 0, NULL, "first drop values far outside the quartiles", .flag = &drop_outliers},
    {"keep-failed", 0, NULL, "rank the runs that failed too", .flag = &measured.how.keeps_failed},
    {"only", 0, "A,B,...", "keep only these variants", .text = &only},
    {"within", 0, "FACTOR", "keep those whose mean is within this factor of the best", .real = &within},
    {"stability", 0, NULL, "rank at four widths of interval, and compare", .flag = &stability},
    {"dfg", 0, NULL, "add the directly-follows graph of the runs", .flag = &measured.how.wants_graph},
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

static void apply_ranking_options(void)
{
    struct str high = str_of(quantiles), low;
    str_split(&high, ",", &low);
    if (!parse_double(str_trim(low), &how.low) || !parse_double(str_trim(high), &how.high) || how.low < 0 ||
        how.low > how.high || how.high > 100)
        cli_misuse(
            "--quantiles takes two percentiles from 0 to 100, the lower first, such as 25,75; not '%s'",
            quantiles);
    how.low /= 100;
    how.high /= 100;
    how.method = (enum method)method;

    if (top == 0)
        cli_misuse("--top takes 1 or more");
    if (within < 1)
        cli_misuse("--within takes 1 or more");
}

static void apply_measuring_options(struct measuring *m)
{
    m->by = field_named(str_of(by));
    m->by_parts = fields_of_list(by);
    if (pattern_compile(&m->by_pattern, by_pattern))
        cli_misuse("--by-pattern: %s", failure());

    m->value_chosen = value != NULL;
    m->value = field_named(str_of(value ? value : "value"));
    if (cases)
        m->run_fields = fields_of_list(cases);

    if (top != NONE)
        m->wants_graph = true;
    m->activity = field_named(str_of(activity));
    if (pattern_compile(&m->activity_pattern, activity_pattern))
        cli_misuse("--activity-pattern: %s", failure());
}

/* The variant with which the list begins, or NO_ID; `length` gets that of its name. A name may hold commas
 * itself, so the longest that is a variant counts. */
static uint32_t first_named(struct str list, size_t *length)
{
    for (const char *end = list.p + list.n; end; end = memrchr(list.p, ',', *length)) {
        struct str name = str_between(list.p, end);
        *length = name.n;

        uint32_t id = intern_find(&measured.variants, name);
        if (id == NO_ID)
            id = intern_find(&measured.variants, str_trim(name));
        if (id != NO_ID)
            return id;
    }
    return NO_ID;
}

/* Sets `named` for the id of each variant in --only. */
static int find_named(bool *named)
{
    for (struct str list = str_of(only);;) {
        size_t length = 0;
        uint32_t id = first_named(list, &length);
        if (id == NO_ID)
            return fail("--only: no variant is called '%.*s'", (int)length, list.p);

        named[id] = true;
        if (length == list.n)
            return 0;
        list = str_after(list, length + 1);
    }
}

static void keep_named(void)
{
    bool *named = xcalloc(measured.variants.items.n, sizeof *named);
    int status = find_named(named);

    size_t kept = 0;
    vec_each (v, &variants)
        if (named[v->id])
            variants.v[kept++] = *v;
    variants.n = kept;

    xfree(named);
    cli_check(status);
}

static void keep_close(void)
{
    /* Means are negated if need be, so that lower is better. */
    double sign = how.higher_is_better ? -1 : 1;
    double best = INFINITY;
    vec_each (v, &variants)
        best = fmin(best, sign * variant_mean(v));

    double limit = best >= 0 ? best * within : best / within;
    size_t kept = 0;
    vec_each (v, &variants)
        if (sign * variant_mean(v) <= limit)
            variants.v[kept++] = *v;
    variants.n = kept;
}

static void warn_of_few_values(void)
{
    size_t thin = 0;
    vec_each (v, &variants)
        if (v->n < ENOUGH_VALUES)
            thin++;

    if (thin)
        warning(1, "%zu of %zu variants have under %d values: too few to tell noise from difference", thin,
                variants.n, ENOUGH_VALUES);
}

/* Puts the fast side first, and returns its size. */
static size_t choose_fast_side(void)
{
    if (top != NONE) {
        sort_variants(variants.v, variants.n, &how, false);
        return MIN((size_t)top, variants.n);
    }

    size_t fast = 0;
    while (fast < variants.n && variants.v[fast].tier == 0)
        fast++;
    return fast;
}

static void write_graph(void)
{
    size_t fast = choose_fast_side();
    struct dfg graph = measurements_graph(&measured, &variants, fast);

    if (!graph.nodes.n)
        say("no runs with activities in the input, so no graph; it takes an event log, or spans and --case");
    else if (variants.n == 1)
        say("there is only one variant, so nothing to compare in the graph");
    else if (fast == variants.n)
        say("no variant is on the slow side, so there is nothing to compare in the graph; --top sets a cut");
    else if (graph.lacks_a_side)
        say("one side has no runs with activities, so there is nothing to compare in the graph");

    dfg_sort(&graph, &measured.activities);
    dfg_write(&graph, &measured.activities, NONE, &cli_out);
    dfg_free(&graph);
}

static void write_ranking(void)
{
    if (drop_outliers)
        vec_each (v, &variants)
            variant_drop_outliers(v, &how);
    warn_of_few_values();

    assign_tiers(variants.v, variants.n, &how);
    sort_variants(variants.v, variants.n, &how, true);
    struct stability widths = {0};
    if (stability)
        widths = stability_of(variants.v, variants.n, &how);

    tiers_write(variants.v, variants.n, measurements_unit(&measured), &cli_out);
    if (stability)
        stability_write(&widths, &cli_out);
    if (measured.how.wants_graph)
        write_graph();
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    filter.takes_any_type = true;
    apply_ranking_options();
    apply_measuring_options(&measured.how);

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
