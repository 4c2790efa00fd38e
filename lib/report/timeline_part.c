/* The timeline of the worst step, for two ranks side by side. The page's script draws it from the data
 * written here. */
#include "analysis/idle.h"
#include "base/sort.h"
#include "model/from_records.h"
#include "model/match.h"
#include "report/report.h"

enum { MOST_SPANS = 6000 };

struct shown {
    const struct rank *rank;
    struct device_time time;
    int64_t shift;
};

struct bar {
    int64_t ts, dur, issue, order;
    uint32_t name, lane, op, site;
    enum kind kind;
};

typedef VEC(struct bar) bar_list;

static int take(struct report *report, void *state, struct record *r)
{
    struct job *job = state;
    (void)report;
    job->wants = WANT_WORK | WANT_HOST | WANT_COMM_OPS;
    return record_is(r, "span") ? job_add_record(job, r) : 0;
}

static const struct rank_step *step_numbered(const struct shown *s, int64_t number)
{
    vec_each (step, &s->rank->steps)
        if (step->number == number)
            return step;
    return NULL;
}

static int64_t own_time_in(const struct shown *s, const struct rank_step *step)
{
    struct rank_step sums = {.computing = cover_within(&s->time.computing, step_time(step)),
                             .idle = step->wall - cover_within(&s->time.busy, step_time(step))};
    return own_time(&sums);
}

/* Of the steps that both have, the one in which the first is furthest behind the second. NULL when it has no
 * device work. */
static const struct rank_step *worst_step(const struct shown *shown, size_t count, bool named)
{
    const struct rank_step *worst = NULL;
    int64_t most = INT64_MIN;
    vec_each (step, &shown->rank->steps) {
        const struct rank_step *same = count > 1 ? step_numbered(&shown[1], step->number) : NULL;
        int64_t score = named && same ? own_time_in(shown, step) - own_time_in(&shown[1], same) : step->wall;
        if (count > 1 && !same)
            score -= INT64_MAX / 2;

        if (score > most) {
            most = score;
            worst = step;
        }
    }
    return worst;
}

static struct interval extent_of(const struct rank *rank)
{
    struct interval all = {INT64_MAX, INT64_MIN};
    vec_each (span, &rank->host)
        all = (struct interval){LEAST(all.start, span->ts), MOST(all.end, span->ts + span->dur)};
    vec_each (work, &rank->work)
        all = (struct interval){LEAST(all.start, work->ts), MOST(all.end, work->ts + work->dur)};
    return all;
}

SORT_DEFINE(sort_longest_first, struct bar, a->dur > b->dur)
SORT_DEFINE(sort_by_lane, struct bar, a->order < b->order)

static uint32_t lane_name(struct job *job, const char *what, uint32_t lane)
{
    struct str own = job_text(job, lane);
    if (str_starts(own, "Group ") && str_ends(own, " Communication") &&
        own.n > strlen("Group  Communication"))
        own = str_between(own.p + strlen("Group "), own.p + own.n - strlen(" Communication"));
    char *text = xprintf("%s%s%.*s", what, lane ? ", " : "", STR_ARG(own));
    uint32_t name = name_add(&job->names, str_of(text));
    free(text);
    return name;
}

/* Python above the operators, and those above the device. Returns how many were left out as too short. */
static size_t gather(struct job *job, const struct shown *s, struct interval time, bar_list *bars)
{
    vec_each (span, &s->rank->host)
        if (span->kind != KIND_STEP && span->ts + s->shift < time.end &&
            span->ts + span->dur + s->shift >= time.start)
            vec_push(bars, (struct bar){span->ts, span->dur, NONE,
                                        (int64_t)span->thread * 2 + (span->kind != KIND_PYTHON), span->name,
                                        s->rank->threads.v[span->thread], 0, 0, span->kind});
    vec_each (work, &s->rank->work)
        if (work->ts + s->shift < time.end && work->ts + work->dur + s->shift > time.start)
            vec_push(bars, (struct bar){work->ts, work->dur, work->issue,
                                        (INT64_C(1) << 40) * (1 + (work->kind == KIND_COMM)) + work->lane,
                                        work->name, work->lane, work->op, work->site, work->kind});
    size_t count = bars->n;
    sort_longest_first(bars->v, bars->n);
    bars->n = LEAST(count, (size_t)MOST_SPANS);
    sort_by_lane(bars->v, bars->n);
    vec_each (bar, bars)
        bar->lane = lane_name(job,
                              bar->kind == KIND_PYTHON    ? "Python"
                              : bar->kind == KIND_COMM    ? "comm"
                              : kind_on_device(bar->kind) ? "device"
                                                          : "host",
                              bar->lane);
    return count - bars->n;
}

static void put_bars(struct buf *data, struct intern *texts, const struct job *job, const bar_list *bars,
                     uint32_t heading, int64_t shift)
{
    vec_each (bar, bars) {
        const struct str words[] = {job_text(job, bar->lane), str_of(kind_names[bar->kind]),
                                    job_text(job, bar->name), job_text(job, bar->op),
                                    job_text(job, bar->site)};
        uint32_t ids[COUNT_OF(words)];
        for (size_t i = 0; i < COUNT_OF(words); i++)
            ids[i] = name_add(texts, (struct str){words[i].p, LEAST(words[i].n, 300U)});
        buf_printf(data, "%s[%u,%u,%u,%u,%lld,%lld,", data->n ? "," : "", heading, ids[0], ids[1], ids[2],
                   (long long)bar->ts + shift, (long long)bar->dur);
        buf_printf(data, bar->issue == NONE ? "null" : "%lld", (long long)bar->issue + shift);
        buf_printf(data, ",%u,%u]", ids[3], ids[4]);
    }
}

/* Inside a script element, "<" could end it or start a comment. */
static void put_script_text(struct buf *out, struct str text)
{
    struct str part;
    buf_char(out, '"');
    for (; str_split(&text, "<", &part); buf_text(out, text.p ? "\\u003c" : ""))
        json_escape(out, part);
    buf_char(out, '"');
}

static size_t put_data(struct report *report, struct job *job, const struct shown *shown, size_t count,
                       struct interval time)
{
    struct intern texts = {0};
    struct buf data = {0}, *out = &report->body;
    size_t left_out = 0;
    for (const struct shown *s = shown; s < shown + count; s++) {
        bar_list bars = {0};
        char *heading = xprintf("rank %lld%s", (long long)s->rank->rank,
                                is_named(report, s->rank->rank)                    ? ", named in the verdict"
                                : s > shown && is_named(report, shown->rank->rank) ? ", a healthy peer"
                                                                                   : "");
        left_out += gather(job, s, time, &bars);
        put_bars(&data, &texts, job, &bars, name_add(&texts, str_of(heading)), s->shift - time.start);
        vec_free(&bars);
        free(heading);
    }
    buf_printf(out,
               "<script id=\"spans\" type=\"application/json\">{\"length\":%lld,\"spans\":[%s],\"texts\":[",
               (long long)MOST(time.end - time.start, 1), buf_str(&data).p);
    vec_each (text, &texts.items) {
        buf_text(out, text > texts.items.v ? "," : "");
        put_script_text(out, *text);
    }
    buf_text(out, "]}</script>\n");
    intern_free(&texts);
    buf_free(&data);
    return left_out;
}

/* The two that the verdict picked, else the first two. */
static size_t choose_ranks(const struct report *report, struct job *job, struct shown shown[2])
{
    size_t count = LEAST(job->ranks.n, 2U), places[2] = {0, 1};
    for (size_t i = 0; i < job->ranks.n; i++)
        places[0] = job->ranks.v[i].rank + 1 == report->focus ? i : places[0];
    places[1] = !places[0];
    for (size_t i = 0; i < job->ranks.n; i++)
        places[1] = job->ranks.v[i].rank + 1 == report->peer && i != places[0] ? i : places[1];
    struct matching matching = match_job(job);
    for (size_t i = 0; i < count; i++)
        shown[i] = (struct shown){&job->ranks.v[places[i]], device_time_of(&job->ranks.v[places[i]]),
                                  matching.ranks[places[i]].shift - matching.ranks[places[0]].shift};
    matching_free(&matching);
    return count;
}

static void write_timeline(struct report *report, void *state)
{
    struct job *job = state;
    struct shown shown[2];
    job_finish(job);
    if (!job->ranks.n)
        return;
    size_t count = choose_ranks(report, job, shown);
    const struct rank_step *worst = worst_step(shown, count, is_named(report, shown->rank->rank)),
                           *same = worst && count > 1 ? step_numbered(&shown[1], worst->number) : NULL;
    struct interval time = worst ? step_time(worst) : extent_of(shown->rank);
    /* Ranks that share no collective may still be far apart; then their steps end together. */
    if (same && interval_overlap(
                    time, (struct interval){same->ts + shown[1].shift, step_end(same) + shown[1].shift}) <
                    (time.end - time.start) / 2)
        shown[1].shift = time.end - step_end(same);
    char *title = worst && worst->number != NONE ? xprintf("Timeline of step %lld", (long long)worst->number)
                                                 : xstrdup("Timeline");
    section_begin(report, "timeline", title,
                  "Ctrl or Shift with the wheel zooms, and dragging moves. Click a kernel to see its way "
                  "back to Python. Clocks are aligned on the ends of collectives.");
    buf_text(
        &report->body,
        "<input id=\"find\" type=\"search\" placeholder=\"Highlight\" aria-label=\"Highlight spans by "
        "name\"><button data-zoom=\"0.5\">Zoom in</button><button data-zoom=\"2\">Zoom out</button><button "
        "data-zoom=\"1e18\">All</button>\n"
        "<svg id=\"lanes\" role=\"img\" aria-label=\"Timeline\" font-family=\"sans-serif\" font-size=\"12\" "
        "fill=\"currentColor\"></svg>\n<div id=\"detail\">Point at a span to see what it is.</div>\n");
    size_t left_out = put_data(report, job, shown, count, time);
    buf_text(&report->body, left_out || report->focus
                                ? "<p class=\"legend\">Of a step with many thousands of spans, the longest "
                                  "are shown. The pipeline below exports all of them.</p>\n"
                                : "");
    char *step =
        worst && worst->number != NONE ? xprintf(" --step %lld", (long long)worst->number) : xstrdup("");
    char *pipeline = xprintf(
        count > 1 ? "trace-read PROFILES | trace-stats --list%s --rank %lld,%lld | trace-write --to chrome"
                  : "trace-read PROFILES | trace-stats --list%s | trace-write --to chrome",
        step, (long long)shown[0].rank->rank, (long long)shown[count - 1].rank->rank);
    section_end(report, pipeline);
    free(title);
    free(step);
    free(pipeline);
    while (count--)
        device_time_free(&shown[count].time);
}

const struct part timeline_part = {sizeof(struct job), take, write_timeline};
