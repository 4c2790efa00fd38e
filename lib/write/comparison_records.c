#include "write/comparison_records.h"

#include <math.h>

#include "record/put.h"

static const char *const change_names[] = {
    [STEP_SAME] = "same", [STEP_SLOWER] = "slower", [STEP_FASTER] = "faster", [STEP_UNKNOWN] = "unknown"};

static const char *const reason_names[REASON_COUNT] = {
    [REASON_LONGER] = "each call is longer",
    [REASON_SHORTER] = "each call is shorter",
    [REASON_MORE_CALLS] = "more calls",
    [REASON_FEWER_CALLS] = "fewer calls",
    [REASON_OTHER_SHAPES] = "other shapes",
    [REASON_NEW] = "new",
    [REASON_GONE] = "gone",
    [REASON_LESS_OVERLAP] = "less overlap",
    [REASON_MORE_OVERLAP] = "more overlap",
};

static void put_times(struct buf *out, const int64_t time[RUN_COUNT])
{
    put_int(out, "before", time[RUN_BEFORE]);
    put_int(out, "after", time[RUN_AFTER]);
    put_int(out, "delta", delta_of(time));
}

static void put_notes(struct buf *out, const struct comparison *c)
{
    sentence_list notes = comparison_notes(c);

    put_key(out, "notes");
    buf_char(out, '[');
    vec_each (note, &notes) {
        if (note > notes.v)
            buf_char(out, ',');
        json_quote(out, str_of(*note));
        xfree(*note);
    }
    buf_char(out, ']');
    vec_free(&notes);
}

static void put_phase(struct buf *out, const struct phase_change *p)
{
    buf_printf(out, "{\"change\":\"%s\"", change_names[p->change]);
    put_text(out, "phase", p->phase == PHASE_NONE ? NULL : phase_names[p->phase]);
    put_int(out, "before", p->matched ? round_to_int(p->like[RUN_BEFORE] / (double)p->matched) : NONE);
    put_int(out, "after", p->matched ? round_to_int(p->like[RUN_AFTER] / (double)p->matched) : NONE);
    put_ratio(out, "share", p->like[RUN_AFTER] - p->like[RUN_BEFORE], p->like[RUN_BEFORE]);
    put_int(out, "steps_compared", (int64_t)p->matched);

    put_int(out, "steps_before", (int64_t)p->steps[RUN_BEFORE]);
    put_int(out, "steps_after", (int64_t)p->steps[RUN_AFTER]);
    put_real(out, "batch_before", round_to_places(p->batch[RUN_BEFORE], 1));
    put_real(out, "batch_after", round_to_places(p->batch[RUN_AFTER], 1));
    buf_char(out, '}');
}

static void put_phases(struct buf *out, const struct comparison *c)
{
    put_key(out, "phases");
    buf_char(out, '[');
    vec_each (p, &c->phases) {
        if (p > c->phases.v)
            buf_char(out, ',');
        put_phase(out, p);
    }
    buf_char(out, ']');

    int64_t of_all_steps = round_to_int(c->runs[RUN_AFTER]->step - c->runs[RUN_BEFORE]->step);
    put_int(out, "mix_delta", c->change == STEP_UNKNOWN ? NONE : of_all_steps - delta_of(c->step));
}

static void put_comparison(struct buf *out, const struct comparison *c)
{
    const struct digest *before = c->runs[RUN_BEFORE], *after = c->runs[RUN_AFTER];

    put_type(out, "comparison");
    put_times(out, c->step);
    put_ratio(out, "share", (double)delta_of(c->step), (double)c->step[RUN_BEFORE]);
    put_text(out, "change", change_names[c->change]);
    put_bool(out, "comparable", c->comparable);
    put_text(out, "basis", basis_names[c->basis]);

    put_int(out, "ranks_before", (int64_t)before->ranks.n);
    put_int(out, "ranks_after", (int64_t)after->ranks.n);
    put_int(out, "steps_before", (int64_t)before->steps.n);
    put_int(out, "steps_after", (int64_t)after->steps.n);
    if (c->phases.n)
        put_phases(out, c);

    char *headline = comparison_headline(c);
    put_text(out, "summary", headline);
    xfree(headline);
    put_notes(out, c);
    put_end(out);
}

static void put_difference(struct buf *out, const struct difference *d, const struct intern *names)
{
    struct buf text = {0};

    put_type(out, "difference");
    put_text(out, "kind", cost_names[d->cost]);
    put_name(out, "name", names, d->name);
    put_name(out, "op", names, d->op);
    put_text(out, "class", d->work_class == CLASS_NONE ? NULL : class_names[d->work_class]);
    put_int(out, "kernels", d->names > 1 && d->cost != COST_HOST ? (int64_t)d->names : NONE);
    put_name(out, "site", names, d->site);
    put_times(out, d->time);
    put_real(out, "calls_before", round_to_places(d->calls[RUN_BEFORE], 2));
    put_real(out, "calls_after", round_to_places(d->calls[RUN_AFTER], 2));
    put_int(out, "call_before", round_to_int(d->call[RUN_BEFORE]));
    put_int(out, "call_after", round_to_int(d->call[RUN_AFTER]));

    buf_ranges(&text, d->ranks.v, d->ranks.n);
    put_int(out, "rank", d->rank);
    put_text(out, "ranks", d->ranks.n ? buf_str(&text).p : NULL);
    put_text(out, "why", reason_names[d->reason]);
    put_name(out, "name_before", names, d->name_before);

    text.n = 0;
    describe_difference(&text, d, names);
    put_str(out, "summary", buf_str(&text));
    put_end(out);
    buf_free(&text);
}

static void put_rest(struct buf *out, const struct comparison *c)
{
    put_type(out, "difference");
    put_text(out, "kind", "rest");
    put_times(out, c->rest);
    if (!c->same_mix)
        put_text(out, "summary", "all of the step, since the runs have another mix of batches");
    else if (c->comparable)
        put_text(out, "summary", "the rest: too small or too noisy to name, or hidden by overlap");
    else
        put_text(out, "summary", "all of the step, since the runs share no work");
    put_end(out);
}

void comparison_write(const struct comparison *c, struct buf *out)
{
    put_comparison(out, c);
    vec_each (d, &c->differences)
        put_difference(out, d, c->runs[RUN_AFTER]->names);
    put_rest(out, c);
}
