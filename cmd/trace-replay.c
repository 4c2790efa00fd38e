/* trace-replay: a job's records or summaries in; a `replay` record for each step and one for their mean out,
 * and with --path the critical path as `path` records. It holds the job's spans and its graph.
 *
 *     trace-read PROFILE_DIR | trace-replay --scale 'gemm=0.5' | trace-write
 */
#include "analysis/peers.h"
#include "analysis/selection.h"
#include "analysis/summarize.h"
#include "analysis/wait.h"
#include "analysis/what_if.h"
#include "cli/filter.h"
#include "model/build_graph.h"
#include "model/from_records.h"
#include "write/replay_records.h"

/* A replay that explains less of a step than this is worth a word. */
#define MUCH_UNEXPLAINED 0.1

static struct filter filter;
static struct job job = {.wants = WANT_GRAPH | WANT_TASKS | WANT_SUMMARIES};
static text_list scales;
static struct pattern patterns[MOST_RULES];
static double factors[MOST_RULES];
static const char *fix;
static range_list fixed_ranks;
static bool even, wants_path;

static const struct option_row options[] = {
    {"scale", 0, "REGEX=FACTOR", "multiply the time of all that matches; may be repeated", .texts = &scales},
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

static void parse_scale(const char *given, size_t place)
{
    const char *sign = strrchr(given, '=');
    if (!sign || sign == given || !parse_double(str_of(sign + 1), &factors[place]) || factors[place] < 0)
        cli_misuse("--scale takes REGEX=FACTOR with a factor of 0 or more, such as 'gemm=0.5', not '%s'",
                   given);

    char *regex = str_copy(str_between(given, sign));
    if (pattern_compile(&patterns[place], regex))
        cli_misuse("--scale: %s", failure());
    vec_push(&job.rules, &patterns[place]);
    xfree(regex);
}

static void parse_changes(void)
{
    if (scales.n > MOST_RULES)
        cli_misuse("--scale can be given up to %d times", MOST_RULES);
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
    if (wants_path)
        critical_path_write(graph, &timing, &cli_out);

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
