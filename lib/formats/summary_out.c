/* The verdict in a few plain lines: the findings, then where the step's time goes, then what to run next. */
#include <math.h>

#include "formats/export.h"
#include "formats/terminal.h"

enum { WIDTH = 100, BAR = 40, MOST_FINDINGS = 5, MOST_NOTES = 6 };

struct summary {
    struct buf findings, notes, time, dig;
    size_t finding_count, note_count;
    bool has_job;
    int64_t compared;
};

static struct str text_of(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

static void add_finding(struct summary *s, struct record *r)
{
    if (record_true(record_field(r, "repeats")) || ++s->finding_count > MOST_FINDINGS)
        return;
    double lost = record_real(r, "lost"), share = record_real(r, "share");
    char *number = xprintf("%zu. ", s->finding_count);
    text_wrap(&s->findings, number,
              text_of(r, record_field(r, "group_summary")->type ? "group_summary" : "summary"), WIDTH);
    free(number);
    buf_printf(&s->findings, "   Cost:  %s%s%.0f%% of a step", isnan(lost) ? "" : human_time(lost).text,
               isnan(lost) ? "" : ", or ", share * 100);
    text_wrap(&s->findings, " (", text_of(r, "cause"), SIZE_MAX);
    s->findings.n--;
    buf_text(&s->findings, ")\n");
    if (text_of(r, "site").n)
        text_wrap(&s->findings, "   Where: ", text_of(r, "site"), SIZE_MAX);
    if (text_of(r, "differs").n)
        text_wrap(&s->findings, "   Only here: ", text_of(r, "differs"), WIDTH);
    text_wrap(&s->findings, "   Do:    ", text_of(r, "advice"), WIDTH);
    if (!s->dig.n)
        buf_add(&s->dig, text_of(r, "dig"));
}

static void add_time(struct summary *s, struct record *r)
{
    static const char *const parts[][2] = {
        {"computing", "computing"}, {"exposed", "communication, not overlapped"}, {"idle", "idle"}};
    double wall = record_real(r, "wall");
    s->has_job = true;
    s->compared = record_int_named(r, "ranks");
    if (!(wall > 0))
        return;
    buf_printf(&s->time, "\nA step takes %s (median of %lld rank%s, %lld step%s):\n", human_time(wall).text,
               (long long)s->compared, s->compared == 1 ? "" : "s", (long long)record_int_named(r, "steps"),
               record_int_named(r, "steps") == 1 ? "" : "s");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        double part = record_real(r, parts[i][0]), share = fmin(fmax(part / wall, 0), 1);
        if (isnan(part))
            continue;
        struct human time = human_time(part);
        buf_printf(&s->time, "  %-30s%*s%s %3.0f%%%s", parts[i][1],
                   (int)(9 - LEAST(text_width(str_of(time.text)), 9U)), "", time.text, share * 100,
                   share * BAR >= 0.5 ? "  " : "");
        buf_repeat(&s->time, "#", (size_t)lround(share * BAR));
        buf_char(&s->time, '\n');
    }
}

static int take(struct export *e, struct record *r)
{
    struct summary *s = e->state ? e->state : (e->state = xcalloc(1, sizeof *s));
    if (record_is(r, "finding"))
        add_finding(s, r);
    else if (record_is(r, "note") && ++s->note_count <= MOST_NOTES)
        text_wrap(&s->notes, "  - ", text_of(r, "summary"), WIDTH);
    else if (record_is(r, "job"))
        add_time(s, r);
    return record_check(r);
}

static int finish(struct export *e)
{
    struct summary *s = e->state;
    if (!s || !(s->has_job || s->finding_count || s->note_count))
        return 0;
    if (!s->finding_count)
        buf_text(e->out, s->compared ? "No finding: nothing in these profiles costs 3% of a step or more.\n"
                                     : "No verdict: these profiles hold no device work.\n");
    buf_add(e->out, buf_str(&s->findings));
    if (s->finding_count > MOST_FINDINGS)
        buf_printf(e->out, "And %zu more, in the finding records.\n", s->finding_count - MOST_FINDINGS);
    buf_add(e->out, buf_str(&s->time));
    buf_text(e->out, s->note_count ? "\nNotes:\n" : "");
    buf_add(e->out, buf_str(&s->notes));
    if (s->note_count > MOST_NOTES)
        buf_printf(e->out, "  - And %zu more, in the note records.\n", s->note_count - MOST_NOTES);
    if (s->dig.n) {
        buf_text(e->out, "\nDig deeper:\n  ");
        text_add(e->out, buf_str(&s->dig), SIZE_MAX);
        buf_char(e->out, '\n');
    }
    return 1;
}

const struct exporter summary_exporter = {"summary", take, finish, NULL, "verdict of trace-diagnose"};
