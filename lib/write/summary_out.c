/* The verdict in a few plain lines: the comparison with an earlier run, the fixes in their order, where the
 * step's time goes, the critical path, the notes, what to run next, and what the step would take in the end.
 */
#include <math.h>

#include "base/sort.h"
#include "write/comparison_text.h"
#include "write/export.h"
#include "write/terminal.h"

enum { WIDTH = 100, BAR = 40, LABEL_WIDTH = 32, MOST_ENTRIES = 6, MOST_NOTES = 6, MOST_PATH_PARTS = 3 };
/* A smaller part of the critical path is not worth a line. */
#define SMALLEST_PATH_SHARE 0.02
/* Less waiting than this share of a step is shown with the transfers. */
#define SMALLEST_SHOWN_WAIT 0.005

/* Ranks with the same cause at the same line, such as those of one host, make one entry. */
struct entry {
    int64_t fix; /* NONE in the records of the first release, which are in the order of their cost */
    double gain;
    bool gain_is_bound;
    struct buf summary, cost, details, dig;
    int_vec likewise;
};

struct summary {
    struct comparison_text comparison;
    MAP(struct entry) entries;
    struct buf notes, step, path, headline;
    size_t note_count;
    MAP(size_t) path_parts; /* how many of each grouping are shown */
    bool has_job;
    bool is_limited; /* a note says that the verdict may miss a fault */
    int64_t ranks;
    double wall, after_fixes;
};

SORT_DEFINE(sort_by_fix, struct entry, a->fix < b->fix)

static struct str text_of(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

static void add_details(struct entry *entry, struct record *r)
{
    static const struct {
        const char *field, *lead;
        size_t width;
    } lines[] = {{"site", "   Where: ", SIZE_MAX},
                 {"caller", "   From:  ", SIZE_MAX},
                 {"differs", "   Note:  ", WIDTH},
                 {"advice", "   Do:    ", WIDTH}};

    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (text_of(r, lines[i].field).n)
            text_wrap(&entry->details, lines[i].lead, text_of(r, lines[i].field), lines[i].width);
}

static void add_finding(struct summary *s, struct record *r)
{
    int64_t rank = record_int(r, F_rank), fix = record_int_named(r, "fix");
    int64_t cause = (int64_t)hash_bytes(text_of(r, "cause")), site = (int64_t)hash_bytes(text_of(r, "site"));
    size_t known = s->entries.n;
    struct entry *entry = map_at(&s->entries, KEY(cause, site, fix, rank == NONE ? (int64_t)known : NONE));
    if (s->entries.n == known) {
        vec_push(&entry->likewise, rank);
        return;
    }

    entry->fix = fix;
    entry->gain = record_real(r, "gain");
    entry->gain_is_bound = record_true(record_field(r, "gain_is_bound"));
    buf_add(&entry->summary, text_of(r, "summary"));
    buf_add(&entry->dig, text_of(r, "dig"));
    add_details(entry, r);

    double lost = record_real(r, "lost"), share = record_real(r, "share");
    buf_text(&entry->cost, "   Cost:  ");
    if (!isnan(lost))
        buf_printf(&entry->cost, "%s, or ", human_time(lost).text);
    buf_printf(&entry->cost, "%.0f%% of a step (", share * 100);
    text_add(&entry->cost, text_of(r, "cause"), SIZE_MAX);
    buf_text(&entry->cost, ")\n");
}

static void add_note(struct summary *s, struct record *r)
{
    s->is_limited |= record_true(record_field(r, "limits_verdict"));
    if (++s->note_count <= MOST_NOTES)
        text_wrap(&s->notes, "  - ", text_of(r, "summary"), WIDTH);
}

static void add_row(struct buf *out, double time, double share)
{
    struct human text = human_time(time);
    buf_printf(out, "%*s%s %3.0f%%", (int)(9 - LEAST(text_width(str_of(text.text)), 9U)), "", text.text,
               share * 100);
}

static void add_step_part(struct summary *s, const char *label, double time)
{
    if (isnan(time))
        return;

    double share = fmin(fmax(time / s->wall, 0), 1);
    size_t bar = (size_t)lround(share * BAR);
    buf_printf(&s->step, "  %-*s", LABEL_WIDTH, label);
    add_row(&s->step, time, share);
    buf_text(&s->step, bar ? "  " : "");
    buf_repeat(&s->step, "#", bar);
    buf_char(&s->step, '\n');
}

static void add_job(struct summary *s, struct record *r)
{
    int64_t steps = record_int_named(r, "steps");
    s->has_job = true;
    s->ranks = record_int_named(r, "ranks");
    s->wall = record_real(r, "wall");
    s->after_fixes = record_real(r, "after_fixes");
    buf_add(&s->headline, text_of(r, "headline"));
    if (!(s->wall > 0))
        return;

    buf_printf(&s->step, "\nA step takes %s (%lld rank%s, %lld step%s)%s:\n", human_time(s->wall).text,
               (long long)s->ranks, s->ranks == 1 ? "" : "s", (long long)steps, steps == 1 ? "" : "s",
               s->ranks == 1 ? "" : ". On a typical rank");
    add_step_part(s, "computing", record_real(r, "computing"));
    if (record_real(r, "waiting") >= SMALLEST_SHOWN_WAIT * s->wall) {
        add_step_part(s, "transfer, not overlapped", record_real(r, "transfer"));
        add_step_part(s, "waiting for other ranks", record_real(r, "waiting"));
    } else {
        add_step_part(s, "communication, not overlapped", record_real(r, "exposed"));
    }
    add_step_part(s, "idle", record_real(r, "idle"));
}

static void add_path_part(struct summary *s, struct record *r)
{
    enum { NAME_WIDTH = WIDTH - 30 };
    double time = record_real(r, "dur"), share = record_real(r, "share");
    size_t *shown = map_at(&s->path_parts, text_of(r, "by"));
    if (!(share >= SMALLEST_PATH_SHARE) || *shown == MOST_PATH_PARTS)
        return;

    size_t start = s->path.n;
    buf_text(&s->path, "  ");
    if (!(*shown)++) {
        buf_text(&s->path, "by ");
        text_add(&s->path, text_of(r, "by"), 8);
    }
    buf_repeat(&s->path, " ", 13 - LEAST(s->path.n - start, 13U));
    add_row(&s->path, time, share);
    buf_text(&s->path, "  ");
    text_add(&s->path, text_of(r, "name"), NAME_WIDTH);
    buf_char(&s->path, '\n');
}

static int take(struct export *e, struct record *r)
{
    struct summary *s = export_state(e, sizeof *s);

    if (record_is(r, "finding"))
        add_finding(s, r);
    else if (record_is(r, "note"))
        add_note(s, r);
    else if (record_is(r, "job"))
        add_job(s, r);
    else if (record_is(r, "path_part"))
        add_path_part(s, r);
    else
        comparison_text_add(&s->comparison, r);
    return record_check(r);
}

static void put_gain(struct buf *out, const struct entry *entry, bool shared)
{
    if (isnan(entry->gain))
        return;

    buf_printf(out, "   Gain:  %s%s a step", entry->gain_is_bound ? "up to " : "",
               human_time(entry->gain).text);
    if (shared)
        buf_printf(out, ", if all of fix %lld is done", (long long)entry->fix);
    if (entry->fix > 1)
        buf_text(out, entry->fix == 2 ? ", after fix 1" : ", after the fixes above");
    buf_char(out, '\n');
}

static void put_entry(struct buf *out, const struct summary *s, struct entry *entry)
{
    size_t place = (size_t)(entry - s->entries.v);
    bool shared =
        (place && entry[-1].fix == entry->fix) || (place + 1 < s->entries.n && entry[1].fix == entry->fix);

    char *number = xprintf("%lld. ", entry->fix == NONE ? (long long)place + 1 : (long long)entry->fix);
    text_wrap(out, number, buf_str(&entry->summary), WIDTH);
    xfree(number);

    if (entry->likewise.n) {
        buf_printf(out, "   Also:  rank%s ", entry->likewise.n > 1 ? "s" : "");
        sort_ints(entry->likewise.v, entry->likewise.n);
        buf_ranges(out, entry->likewise.v, entry->likewise.n);
        buf_text(out, ", in the same way\n");
    }
    buf_add(out, buf_str(&entry->cost));
    buf_add(out, buf_str(&entry->details));
    put_gain(out, entry, shared);
}

static void put_headline(struct buf *out, struct summary *s)
{
    /* An all-clear would gainsay the comparison above it. */
    if (s->comparison.is_slower && s->ranks && !s->is_limited)
        buf_text(out, "No finding: no rank, link or line stands out within this run.\n");
    else if (s->headline.n)
        text_wrap(out, "", buf_str(&s->headline), WIDTH);
    else if (s->ranks)
        buf_text(out, "No finding: as far as these profiles show, nothing holds the job back.\n");
    else
        buf_text(out, "No verdict: these profiles hold no device work.\n");
}

static void put_section(struct buf *out, const char *title, struct buf *text)
{
    if (text->n) {
        buf_text(out, title);
        buf_add(out, buf_str(text));
    }
}

static void put_outcome(struct buf *out, const struct summary *s)
{
    bool bound = false;
    vec_each (entry, &s->entries)
        bound |= entry->gain_is_bound;

    if (s->entries.n && s->wall > 0 && s->after_fixes >= 0)
        buf_printf(out, "\nAfter %s, a step would take %s%s in place of %s.\n",
                   vec_last(&s->entries)->fix > 1 ? "all these fixes" : "this fix", bound ? "at best " : "",
                   human_time(s->after_fixes).text, human_time(s->wall).text);
}

static int finish(struct export *e)
{
    struct summary *s = e->state;
    if (!s)
        return 0;

    bool has_comparison = s->comparison.headline.n > 0;
    comparison_text_write(&s->comparison, e->out);
    if (!s->has_job && !s->entries.n && !s->note_count)
        return has_comparison;
    if (has_comparison)
        buf_text(e->out, "\nThis run by itself:\n\n");

    sort_by_fix(s->entries.v, s->entries.n);
    if (!s->entries.n)
        put_headline(e->out, s);
    for (size_t i = 0; i < LEAST(s->entries.n, (size_t)MOST_ENTRIES); i++)
        put_entry(e->out, s, &s->entries.v[i]);
    if (s->entries.n > MOST_ENTRIES)
        buf_printf(e->out, "And %zu more, in the finding records.\n", s->entries.n - MOST_ENTRIES);

    put_section(e->out, "", &s->step);
    put_section(e->out, "\nThe largest parts of the critical path:\n", &s->path);
    if (s->note_count > MOST_NOTES)
        buf_printf(&s->notes, "  - And %zu more, in the note records.\n", s->note_count - MOST_NOTES);
    put_section(e->out, "\nNotes:\n", &s->notes);

    if (s->entries.n && s->entries.v[0].dig.n) {
        buf_text(e->out, "\nDig deeper:\n  ");
        text_add(e->out, buf_str(&s->entries.v[0].dig), SIZE_MAX);
        buf_char(e->out, '\n');
    }
    put_outcome(e->out, s);
    return 1;
}

const struct exporter summary_exporter = {"summary", take, finish, NULL,
                                          "verdict of trace-diagnose or trace-compare"};
