/* The verdict in a few plain lines: the findings, then where the step's time goes, then what to run next. */
#include <math.h>

#include "base/sort.h"
#include "write/export.h"
#include "write/terminal.h"

enum { WIDTH = 100, BAR = 40, MOST_FINDINGS = 5, MOST_NOTES = 6 };

struct entry {
    struct buf text;
    int_vec likewise;
};

struct summary {
    MAP(struct entry) findings;
    struct buf notes, time, dig;
    size_t note_count;
    bool has_job;
    int64_t compared;
};

static struct str text_of(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

/* Ranks with the same cause at the same line, such as those of one host, make one entry. */
static void add_finding(struct summary *s, struct record *r)
{
    int64_t rank = record_int(r, F_rank);
    uint64_t cause = hash_bytes(text_of(r, "cause")), site = hash_bytes(text_of(r, "site"));
    struct entry *entry = map_at(
        &s->findings, KEY((int64_t)cause, (int64_t)site, rank == NONE ? (int64_t)s->findings.n + 1 : 0));
    struct buf *text = &entry->text;
    double lost = record_real(r, "lost"), share = record_real(r, "share");
    if (text->n) {
        vec_push(&entry->likewise, rank);
        return;
    }
    char *number = xprintf("%zu. ", s->findings.n);
    text_wrap(text, number, text_of(r, "summary"), WIDTH);
    free(number);
    buf_printf(text, "   Cost:  %s%s%.0f%% of a step (", isnan(lost) ? "" : human_time(lost).text,
               isnan(lost) ? "" : ", or ", share * 100);
    text_add(text, text_of(r, "cause"), SIZE_MAX);
    buf_text(text, ")\n");
    static const char *const lines[][2] = {{"site", "   Where: "},
                                           {"caller", "   From:  "},
                                           {"differs", "   Extra: "},
                                           {"advice", "   Do:    "}};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (text_of(r, lines[i][0]).n)
            text_wrap(text, lines[i][1], text_of(r, lines[i][0]), i < 2 ? SIZE_MAX : WIDTH);
    if (!s->dig.n)
        buf_add(&s->dig, text_of(r, "dig"));
}

static void put_findings(const struct summary *s, struct buf *out)
{
    for (struct entry *entry = s->findings.v;
         entry && entry < s->findings.v + LEAST(s->findings.n, (size_t)MOST_FINDINGS); entry++) {
        buf_add(out, buf_str(&entry->text));
        if (!entry->likewise.n)
            continue;
        buf_printf(out, "   Also:  rank%s ", entry->likewise.n > 1 ? "s" : "");
        sort_ints(entry->likewise.v, entry->likewise.n);
        buf_ranges(out, entry->likewise.v, entry->likewise.n);
        buf_text(out, ", in the same way\n");
    }
    if (s->findings.n > MOST_FINDINGS)
        buf_printf(out, "And %zu more, in the finding records.\n", s->findings.n - MOST_FINDINGS);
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
    if (!s || !(s->has_job || s->findings.n || s->note_count))
        return 0;
    if (!s->findings.n)
        buf_text(e->out, s->compared
                             ? "No finding: as far as these profiles show, nothing holds the job back.\n"
                             : "No verdict: these profiles hold no device work.\n");
    put_findings(s, e->out);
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
