/* trace-job: the steps of trace-analyze. `plan` takes profiles, and lists the files of each rank in
 * OUT/ranks; `summarize` makes each rank's summary, holding one rank in each worker; `merge` holds the
 * summaries, and writes the tables, the findings and the report. `all` takes the three in turn.
 *
 *     trace-job -o out plan PROFILE_DIR && trace-job -o out summarize && trace-job -o out merge
 */
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/peak_options.h"
#include "cli/read_options.h"
#include "job/comparison.h"
#include "job/steps.h"
#include "outdir/hold.h"

enum step { PLAN, SUMMARIZE, MERGE, PENDING, ALL };
static const char *const step_names[] = {"plan", "summarize", "merge", "pending", "all"};

static struct outdir out = {.pipeline = "trace-analyze"};
static struct job_options job;
static struct buf reading_words;
static name_list units;
static bool keep_going;
static const char *fail_above;

static const struct option_row options[] = {
    {"output", 'o', "OUT", "the folder of results", .text = &out.path},
    {"jobs", 'j', "N", "summarize N ranks at a time (default: the cores, up to 16)", .count = &job.jobs},
    {"buffer-size", 'S', "SIZE", "summarize: the memory for a rank; more goes to TMPDIR (default: 120M)",
     .size = &job.memory},
    {"keep-going", 0, NULL, "plan: leave it to merge to fail over a file that is not read",
     .flag = &keep_going},
    {"if-changed", 0, NULL, "merge: print nothing if the results are up to date", .flag = &job.quiet},
    {"against", 0, "OLD", "merge: compare with the run in the folder of results OLD", .text = &job.against},
    {"fail-above", 0, "PERCENT", "merge: end with status 3 if a step is slower by more, such as 5%",
     .text = &fail_above},
    {"title", 0, "TEXT", "merge: the title of the report", .text = &job.page.title},
    {"report-ranks", 0, "LIST", "merge: the ranks that the report's timeline holds, such as 0,4-7",
     .text = &job.page.ranks},
    {"report-steps", 0, "LIST", "merge: the steps that it holds", .text = &job.page.steps},
    PEAK_OPTIONS,
    {0},
};

static const struct command command = {
    .name = "trace-job",
    .operands = "-o OUT plan PROFILE... | summarize [RANK]... | merge | pending | all PROFILE...",
    .summary = "Take the steps of trace-analyze.",
    .example = "trace-job -o out plan PROFILE_DIR",
    .options = options,
    .shared = read_options,
};

/* A worker opens a profile again, so it cannot be a pipe. */
static void check_profiles(struct operands paths)
{
    if (!paths.n)
        cli_misuse("name the folder or the files that hold the profiles");

    for (size_t i = 0; i < paths.n; i++) {
        struct stat info;
        bool special = stat(paths.v[i], &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
        if (special || !*paths.v[i] || strcmp(paths.v[i], "-") == 0)
            cli_misuse("%s: a profile must be a file or a folder", paths.v[i]);
    }
}

static void take_ranks(struct operands ranks)
{
    struct intern seen = {0};

    for (size_t i = 0; i < ranks.n; i++) {
        if (!is_unit_name(str_of(ranks.v[i])))
            cli_misuse("summarize takes the ranks in OUT/ranks/list, not '%s'", ranks.v[i]);
        if (intern_add(&seen, str_of(ranks.v[i])) == units.n)
            vec_push(&units, xstrdup(ranks.v[i]));
    }
    intern_free(&seen);
}

/* Returns the limit of the gate. */
static double check_comparison(void)
{
    double limit = 0;
    if (fail_above && !gate_parse(fail_above, &limit))
        cli_misuse("--fail-above takes a percentage such as 5%%, not '%s'", fail_above);
    if (fail_above && !job.against)
        cli_misuse("--fail-above needs --against");

    if (job.against && is_same_folder(job.against, out.path))
        cli_misuse("%s: the earlier run would be replaced by this one; choose another folder with -o",
                   job.against);
    return limit;
}

/* It reads the stored comparison, so that results which were up to date fail as fresh ones do. */
static bool is_too_slow(double limit)
{
    struct buf records = {0};
    bool too_slow = false;
    cli_check(outdir_read(&out, DIFFERENCES_FILE, &records));
    cli_check(gate_check(buf_str(&records), limit, &too_slow));
    buf_free(&records);
    return too_slow;
}

/* A step that is no part of a whole run holds the folder by itself. */
static void enter_folder(enum step step)
{
    if (step != PLAN && step != ALL && !outdir_has(&out, "ranks/list")) {
        fail("%s: has no plan; take --step plan first", out.path);
        cli_die();
    }

    if (outdir_join(&out))
        cli_check(outdir_own_draft(&out));
    else
        cli_check(outdir_hold(&out, step == SUMMARIZE || step == PENDING ? HOLD_SHARED : HOLD_ALONE));
    file_set_hidden_folder(out.draft);
}

/* The ranks that have no summary; then "merge", if that has anything to do. */
static enum step_result list_pending(void)
{
    bool current = false;
    if (list_units(&out, true, &units) || (!units.n && results_are_current(&out, &job, &current)))
        return STEP_FAILED;

    vec_each (unit, &units)
        buf_printf(&cli_out, "%s\n", *unit);
    if (!current)
        buf_text(&cli_out, "merge\n");
    return STEP_DONE;
}

static enum step_result summarize(void)
{
    if (!units.n && list_units(&out, true, &units))
        return STEP_FAILED;
    return step_summarize(&out, &job, &units);
}

/* The exit status after a step. */
static int status_of(enum step_result result)
{
    if (result == STEP_FAILED)
        cli_die();
    return cli_finish() || result == STEP_INCOMPLETE;
}

static int plan(struct operands profiles)
{
    enum step_result result = step_plan(&out, &job, profiles.v, profiles.n);
    if (!keep_going || result == STEP_FAILED)
        return status_of(result);

    warnings_show();
    return 0;
}

static int merge(double limit)
{
    enum step_result result = step_merge(&out, &job, &cli_out);
    bool too_slow = result != STEP_FAILED && fail_above && is_too_slow(limit);

    if (status_of(result))
        return 1;
    return too_slow ? STATUS_GATE : 0;
}

/* In a process of its own, so that the later steps inherit neither its memory nor its warnings. */
static int plan_apart(struct operands profiles)
{
    keep_going = true;
    pid_t planner = fork();
    if (planner == 0)
        exit(plan(profiles));

    int status;
    if (planner < 0 || waitpid(planner, &status, 0) < 0) {
        fail_errno("cannot start a process");
        cli_die();
    }

    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    say("the plan ended with a signal: %s", strsignal(WTERMSIG(status)));
    return 128 + WTERMSIG(status);
}

static int take_all_steps(struct operands profiles, double limit)
{
    int status = plan_apart(profiles);
    if (status)
        return status;

    /* A rank that cannot be read does not stop the others. The merge names it, and fails for it. */
    if (summarize() == STEP_FAILED)
        say("%s", failure());

    /* The workers have added to the manifest, so the merge must read it anew. */
    outdir_close(&out);
    return merge(limit);
}

int main(int argc, char **argv)
{
    struct operands words = cli_start(&command, argc, argv);
    int step = words.n ? str_choose(str_of(words.v[0]), step_names, COUNT_OF(step_names)) : -1;
    if (step < 0)
        cli_misuse("name a step: plan, summarize, merge, pending or all");
    if (!out.path || !*out.path)
        cli_misuse("name the folder for the results with -o");

    message_command = out.pipeline;
    struct operands operands = {words.v + 1, words.n - 1};
    if (step == PLAN || step == ALL)
        check_profiles(operands);
    if (step == SUMMARIZE)
        take_ranks(operands);
    double limit = check_comparison();

    read_options_apply(&(struct reading){0});
    read_options_store(&reading_words);
    peak_options_check();
    peak_options_store(&reading_words);
    job.reading = buf_str(&reading_words);
    job.strict = cli_strict();

    memory_keep_freed();
    enter_folder((enum step)step);
    switch (step) {
    case PLAN:
        return plan(operands);
    case SUMMARIZE:
        return status_of(summarize());
    case MERGE:
        return merge(limit);
    case PENDING:
        return status_of(list_pending());
    default:
        return take_all_steps(operands, limit);
    }
}
