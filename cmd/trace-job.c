/* trace-job: one step of trace-analyze. `plan` takes profiles, and lists the files of each rank in OUT/ranks;
 * `summarize` makes each rank's summary, holding one rank in each worker; `merge` holds the summaries, and
 * writes the tables, the findings and the report.
 *
 *     trace-job -o out plan PROFILE_DIR && trace-job -o out summarize && trace-job -o out merge
 */
#include <sys/stat.h>

#include "cli/peak_options.h"
#include "cli/read_options.h"
#include "job/comparison.h"
#include "job/steps.h"
#include "outdir/hold.h"

enum step { PLAN, SUMMARIZE, MERGE, PENDING };
static const char *const step_names[] = {"plan", "summarize", "merge", "pending"};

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
    .operands = "-o OUT plan PROFILE... | summarize [RANK]... | merge | pending",
    .summary = "Take one step of trace-analyze.",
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
    if (step != PLAN && !outdir_has(&out, "ranks/list")) {
        fail("%s: has no plan; take --step plan first", out.path);
        cli_die();
    }

    if (!outdir_join(&out))
        cli_check(outdir_hold(&out, step == SUMMARIZE || step == PENDING ? HOLD_SHARED : HOLD_ALONE));
    cli_check(outdir_own_draft(&out));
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

static enum step_result take_step(enum step step, struct operands operands)
{
    switch (step) {
    case PLAN:
        return step_plan(&out, &job, operands.v, operands.n);
    case SUMMARIZE:
        if (!units.n && list_units(&out, true, &units))
            return STEP_FAILED;
        return step_summarize(&out, &job, &units);
    case MERGE:
        return step_merge(&out, &job, &cli_out);
    default:
        return list_pending();
    }
}

int main(int argc, char **argv)
{
    struct operands words = cli_start(&command, argc, argv);
    int step = words.n ? str_choose(str_of(words.v[0]), step_names, COUNT_OF(step_names)) : -1;
    if (step < 0)
        cli_misuse("name a step: plan, summarize, merge or pending");
    if (!out.path || !*out.path)
        cli_misuse("name the folder for the results with -o");

    message_command = out.pipeline;
    struct operands operands = {words.v + 1, words.n - 1};
    if (step == PLAN)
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
    enum step_result result = take_step((enum step)step, operands);
    if (result == STEP_FAILED)
        cli_die();

    if (step == PLAN && keep_going) {
        warnings_show();
        return 0;
    }

    bool too_slow = step == MERGE && fail_above && is_too_slow(limit);
    if (cli_finish() || result == STEP_INCOMPLETE)
        return 1;
    return too_slow ? STATUS_GATE : 0;
}
