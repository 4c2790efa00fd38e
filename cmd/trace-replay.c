/* trace-replay: a job's records or summaries in; a `replay` record for each step and one for their mean out,
 * and with --path the critical path as `path` records. It holds the job's spans and its graph.
 *
 *     trace-read PROFILE_DIR | trace-replay --scale 'gemm=0.5' | trace-write
 */
#include "analysis/breakdown.h"
#include "analysis/peers.h"
#include "analysis/selection.h"
#include "analysis/summarize.h"
#include "analysis/wait.h"
#include "analysis/what_if.h"
#include "cli/filter.h"
#include "load/from_records.h"
#include "model/build_graph.h"
#include "write/replay_records.h"

/* A replay that explains less of a step than this is worth a word. */
#define MUCH_UNEXPLAINED 0.1

static struct filter filter;
static struct job job = {.wants = WANT_GRAPH | WANT_TASKS | WANT_SUMMARIES};
static text_list scales;
static struct pattern patterns[MAX_RULES];
static double factors[MAX_RULES];
static uint32_t class_rules[CLASS_COUNT], phase_rules[PHASE_COUNT]; /* a bit for each --scale that names it */
static const char *fix;
static range_list fixed_ranks;
static bool even, wants_path;

static const struct option_row options[] = {
    {"scale", 0, "REGEX=FACTOR",
     "multiply the time of matching names, a class or phase:PHASE; may be repeated", .texts = &scales},
    {"fix", 0, "RANKS", "make these ranks like their peers, such as 2,8-15", .text = &fix},
    {"even", 0, NULL, "share the work evenly among all ranks and stages", .flag = &even},
    {"path", 0, NULL, "also write the critical path, after the changes", .flag = &wants_path},
    {0},
};

static const struct command command = {
    "trace-replay",
    "[FILE]...",
    "Replay a job: its critical path, and what a change would gain.",
    "trace-read PROFILE_DIR | trace-replay --scale 'gemm=0.5' | trace-write",
    "records from trace-read",
    options,
    filter_options};

/* Takes "class:gemm" or "phase:backward". Returns false if the text does not start with `prefix`. */
static bool parse_group(struct str text, const char *prefix, const char *const *names, size_t count,
                        uint32_t *rules, size_t index)
{
    if (!str_starts(text, prefix) || str_starts(str_after(text, strlen(prefix)), ":"))
        return false;

    int group = str_choose(str_after(text, strlen(prefix)), names, count);
    if (group <= 0) {
        struct buf known = {0};
        for (size_t i = 1; i < count; i++)
            buf_printf(&known, "%s%s", i > 1 ? ", " : "", names[i]);
        cli_misuse("--scale: '%s' is followed by one of %s", prefix, buf_str(&known).p);
    }

    rules[group] |= UINT32_C(1) << index;
    return true;
}

/* A bare word names its class besides the names that it matches. Not so a phase: "forward" is the name of
 * many Python frames. */
static void parse_groups(struct str text, size_t index)
{
    if (parse_group(text, "class:", class_names, CLASS_COUNT, class_rules, index) ||
        parse_group(text, "phase:", phase_names, PHASE_COUNT, phase_rules, index))
        return;

    int work_class = str_choose(text, class_names, CLASS_COUNT);
    if (work_class > 0)
        class_rules[work_class] |= UINT32_C(1) << index;
}

static void parse_scale(const char *given, size_t index)
{
    const char *sign = strrchr(given, '=');
    if (!sign || sign == given || !parse_double(str_of(sign + 1), &factors[index]) || factors[index] < 0)
        cli_misuse("--scale takes REGEX=FACTOR with a factor of 0 or more, such as 'gemm=0.5', not '%s'",
                   given);

    parse_groups(str_between(given, sign), index);

    char *regex = str_copy(str_between(given, sign));
    if (pattern_compile(&patterns[index], regex))
        cli_misuse("--scale: %s", failure());
    vec_push(&job.rules, &patterns[index]);
    xfree(regex);
}

static void parse_changes(void)
{
    if (scales.n > MAX_RULES)
        cli_misuse("--scale can be given up to %d times", MAX_RULES);
    for (size_t i = 0; i < scales.n; i++)
        parse_scale(scales.v[i], i);

    if (fix && parse_ranges(&fixed_ranks, fix))
        cli_misuse("--fix: %s", failure());
}

/* A summary brings its graph along. */
static void build_graphs(void)
{
    vec_each (rank, &job.ranks) {
        if (rank->steps_given) {
            warning(!rank->summary.graph.nodes.n,
                    "left out a rank that has only sums for its steps, and no timeline");
            continue;
        }
        summarize_kernels(&job, rank);
        if (!rank->summary.waits.n)
            rank->summary.waits = own_waits(rank);
        rank->summary.graph = build_graph(&job, rank);
    }
}

static void match_groups(void)
{
    classify_labels(&job);
    vec_each (label, &job.palette.labels)
        if (label->cost == COST_COMPUTE)
            label->rules |= class_rules[label->work_class] | phase_rules[label->phase];
}

static void fix_ranks(const struct job_graph *graph, struct timing *timing)
{
    bool *chosen = xcalloc(job.ranks.n, sizeof *chosen), *excluded = xcalloc(job.ranks.n, sizeof *excluded);
    size_t count = 0;
    for (size_t i = 0; i < job.ranks.n; i++) {
        bool has_graph = graph->ranks[i].end_node > graph->ranks[i].first_node;
        chosen[i] = has_graph && ranges_hold(&fixed_ranks, job.ranks.v[i].rank);
        excluded[i] = chosen[i] || !has_graph;
        count += chosen[i];
    }
    if (!count)
        cli_check(fail("--fix %s: no such rank has a timeline in the input", fix));

    struct cohorts cohorts = cohorts_of(&job, graph->matching);
    for (size_t i = 0; i < job.ranks.n; i++) {
        if (!chosen[i])
            continue;

        id_vec peers = peers_of(&cohorts, i, excluded);
        if (!peers.n)
            cli_check(fail("--fix %s leaves no other rank to take the times from", fix));
        if (cohorts.of_rank[peers.v[0]] != cohorts.of_rank[i])
            warning(1, "a rank has no peer in its own stage, so it is made like the other stages");
        fix_rank(graph, timing, i, &peers);
        vec_free(&peers);
    }

    cohorts_free(&cohorts);
    xfree(chosen);
    xfree(excluded);
}

static struct timing changed_timing(const struct job_graph *graph)
{
    struct timing timing = recorded_timing(graph);
    if (fix)
        fix_ranks(graph, &timing);
    if (even)
        even_job(graph, &timing);
    if (scales.n)
        scale_by_rules(graph, &timing, factors);
    return timing;
}

static void warn_of_idle_rules(void)
{
    uint32_t used = 0;
    vec_each (label, &job.palette.labels)
        used |= label->rules;

    for (size_t i = 0; i < scales.n; i++)
        warning(!(used >> i & 1), "--scale %s matches nothing in the steps", scales.v[i]);
}

static void warn_of_limits(const struct job_graph *graph, const struct replayed_step *mean)
{
    const struct mismatches *mismatches = &graph->matching->mismatches;
    warning(graph->broken_cycles, "broke a cycle in the graph, which bad times or a wrong match had made");
    warning(mismatches->collectives + mismatches->point_to_point,
            "a communication operation could not be matched across ranks, and keeps its recorded length");

    if (mismatches->incomplete && !graph->absentees.n)
        say("some members of collectives have no profile here; waiting for them counts as transfer");
    if (graph->absentees.n && (fix || even || scales.n))
        say("the ranks wait for others that have no profile here; those arrive as they were seen to");
    if (mean->unexplained > MUCH_UNEXPLAINED * mean->recorded)
        say("the profiles do not explain %.0f%% of the step; that time stays as it is",
            100 * mean->unexplained / mean->recorded);
}

static void replay(const struct job_graph *graph)
{
    struct timing timing = changed_timing(graph);
    struct replayed_step mean = replay_steps_write(graph, &timing, &cli_out);
    for (struct path_walk walk = {graph, &timing}; wants_path && path_next(&walk);)
        path_step_write(&walk, &cli_out);

    warn_of_idle_rules();
    warn_of_limits(graph, &mean);
    timing_free(&timing);
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    parse_changes();
    while (filter_next(&filter))
        filter_check(&filter, job_add_record(&job, &filter.record));
    job_finish(&job);
    build_graphs();
    match_groups();

    struct matching matching = match_job(&job);
    struct job_graph graph = join_graphs(&job, &matching);
    if (graph.nodes.n)
        replay(&graph);
    else
        say("no work to replay in the input: it has no compute, comm or copy span, and no operator");

    job_graph_free(&graph);
    matching_free(&matching);
    return cli_finish();
}
