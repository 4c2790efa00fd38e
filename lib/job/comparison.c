#include "job/comparison.h"

#include "base/input.h"
#include "base/message.h"
#include "read/classes.h"
#include "write/comparison_records.h"
#include "write/digest_records.h"
#include "write/tier_records.h"

int comparison_run_take_record(struct comparison_run *run, enum run which, struct record *r)
{
    run->digests[which].names = &run->names;
    if (is_digest_record(r))
        return digest_take_record(&run->digests[which], r);

    if (!run->summaries[which])
        run->summaries[which] = verdict_run_new();
    return verdict_run_take_record(run->summaries[which], r);
}

/* The digest goes through its records, so that summaries and a stored digest give the very same result. */
static int digest_summaries(struct comparison_run *run, enum run which)
{
    struct digest *digest = &run->digests[which];
    struct buf text = {0};
    if (!digest->steps.n && verdict_run_account(run->summaries[which]))
        verdict_run_write_digest(run->summaries[which], &text);
    verdict_run_free(run->summaries[which]);
    run->summaries[which] = NULL;

    struct record record = {0};
    int status = 0;
    pad_for_parsing(&text);
    for (struct str rest = buf_str(&text), line; !status && str_split(&rest, "\n", &line);)
        if (line.n)
            status = record_parse(&record, line) ? -1 : digest_take_record(digest, &record);

    record_free(&record);
    buf_free(&text);
    return status;
}

/* Not every stored digest or summary has the classes. */
static void classify(struct digest *digest)
{
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++) {
        vec_each (work, &digest->work[basis]) {
            if (work->cost == COST_COMPUTE && work->work_class == CLASS_NONE)
                work->work_class =
                    class_of_work(name_text(digest->names, work->op), name_text(digest->names, work->name));
        }
    }
}

int comparison_run_close(struct comparison_run *run, enum run which, const char *source)
{
    struct digest *digest = &run->digests[which];
    if (run->summaries[which] && digest_summaries(run, which))
        return -1;

    if (!digest->steps.n || !(digest->step > 0))
        return fail("%s: has no summary of a step, as trace-summarize makes, so there is nothing to compare",
                    source);
    if (count_works(digest) != digest->announced_works)
        return fail("%s: its digest has %zu run_work records in place of %zu; copy it again", source,
                    count_works(digest), digest->announced_works);
    if (digest->in_ticks)
        return fail("%s: its steps are in ticks of an unknown rate; read it with --tick-mhz to compare it",
                    source);

    classify(digest);
    return 0;
}

void comparison_run_write(struct comparison_run *run, struct buf *out, struct buf *graph)
{
    struct comparison c = compare_runs(&run->digests[RUN_BEFORE], &run->digests[RUN_AFTER]);

    comparison_write(&c, out);
    if (graph)
        dfg_write(&c.follows, &run->names, NONE, graph);
    comparison_free(&c);
}

void comparison_run_free(struct comparison_run *run)
{
    for (enum run which = 0; which < RUN_COUNT; which++)
        digest_free(&run->digests[which]);
    intern_free(&run->names);
}

bool gate_parse(const char *text, double *limit)
{
    /* A bare 0.05 could be meant as a share or as a percentage. */
    struct str number = str_of(text);
    if (str_ends(number, "%"))
        number.n--;
    else if (!str_is(number, "0"))
        return false;

    if (!parse_double(number, limit))
        return false;
    *limit /= 100;
    return *limit >= 0;
}

/* `phase` is empty for a training job. */
static bool exceeds(struct str phase, double share, double limit)
{
    if (share > limit)
        say("a %.*s%sstep is %.1f%% slower than in the earlier run, and --fail-above allows %g%%",
            STR_ARG(phase), phase.n ? " " : "", share * 100, limit * 100);
    return share > limit;
}

/* A server is held to the limit in each phase, so that long prefills cannot hide a slower decode. */
static bool a_phase_exceeds(const struct json_value *phases, double limit)
{
    struct json_value phase, key, value;
    for (struct json_walk all = json_walk(phases); json_step(&all, NULL, &phase);) {
        struct str name = STR("");
        bool slower = false;
        double share = 0;

        for (struct json_walk walk = json_walk(&phase); json_step(&walk, &key, &value);) {
            if (str_is(key.text, "change"))
                slower = str_is(value.text, "slower");
            else if (str_is(key.text, "phase") && value.type != JSON_NULL)
                name = value.text;
            else if (str_is(key.text, "share") && !parse_double(value.text, &share))
                share = 0;
        }
        if (slower && exceeds(name, share, limit))
            return true;
    }
    return false;
}

int gate_check(struct str records, double limit, bool *closed)
{
    struct str line = STR("");
    struct buf padded = {0};
    str_split(&records, "\n", &line);
    buf_add(&padded, line);
    pad_for_parsing(&padded);

    struct record record = {0};
    int status = record_parse(&record, buf_str(&padded));
    if (!status) {
        double share = record_real(&record, "delta") / record_real(&record, "before");
        struct str change = record_field(&record, "change")->text;
        const struct json_value *phases = record_field(&record, "phases");

        if (str_is(change, "unknown"))
            status = fail("the two runs have too few like steps, so --fail-above cannot tell whether this "
                          "one is slower");
        else if (!record_true(record_field(&record, "comparable")))
            say("the two runs are not the same job, so --fail-above says little; check the earlier run");

        if (phases->type == JSON_ARRAY)
            *closed = a_phase_exceeds(phases, limit);
        else
            *closed = str_is(change, "slower") && exceeds(STR(""), share, limit);
    }

    record_free(&record);
    buf_free(&padded);
    return status;
}
