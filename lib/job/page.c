#include "job/page.h"

#include <unistd.h>

#include "base/sort.h"
#include "outdir/outdir.h"
#include "report/report.h"
#include "write/export.h"

enum {
    /* Named ranks, their peers and those that the user chose are read even if the page must then thin them
     * out, up to this many spans. */
    MAX_SPANS_READ = 4 * MAX_SCENE_SPANS,

    /* Other ranks are read whole only up to here, so that they cost the former no detail, and little time.
     * Past that, the page gets their outlines. */
    SPANS_WITH_OTHERS = MAX_SCENE_SPANS / 2,
    RANKS_WITH_OTHERS = 64,
};

struct page {
    struct page_options options;
    struct report report;
    MAP(const char *) summary_of; /* by rank, since a unit can hold several */
    struct intern read;           /* the summaries whose timelines have been read */
};

struct page *page_new(const struct page_options *options)
{
    static struct page page;
    page = (struct page){.options = *options, .report = {.title = options->title}};
    return &page;
}

int page_add(struct page *page, struct record *record)
{
    return report_add(&page->report, record);
}

void page_set_summary(struct page *page, int64_t rank, const char *path)
{
    *map_at(&page->summary_of, KEY(rank)) = path;
}

static int read_file(struct page *page, char *path, bool only_outline)
{
    struct stream stream = {.paths = &path, .count = 1};
    struct record record = {0};
    enum stream_result got;
    size_t spans_before = page->report.scene.span_count;

    while ((got = stream_next(&stream, &record)) == STREAM_RECORD) {
        if (only_outline && page->report.scene.span_count > spans_before && record_is(&record, "excerpt")) {
            got = STREAM_END;
            break;
        }
        if (report_add(&page->report, &record)) {
            stream_locate(&stream);
            break;
        }
    }

    record_free(&record);
    stream_close(&stream);
    return got == STREAM_END ? 0 : -1;
}

/* Whether several ranks have this summary. Their outlines then lie all over its timeline. */
static bool is_shared(const struct page *page, struct str summary)
{
    size_t ranks = 0;
    vec_each (path, &page->summary_of)
        ranks += str_is(summary, *path);
    return ranks > 1;
}

/* Reads the timeline beside the rank's summary, if there is one and it has not been read. */
static int read_timeline(struct page *page, int64_t rank, bool only_outline)
{
    struct str summary = str_of(*map_at(&page->summary_of, KEY(rank)));
    if (intern_find(&page->read, summary) != NO_ID)
        return 0;
    intern_add(&page->read, summary);

    char *path = xprintf("%.*s.timeline", (int)(summary.n - strlen(".ndjson")), summary.p);
    int status =
        access(path, F_OK) == 0 ? read_file(page, path, only_outline && !is_shared(page, summary)) : 0;
    xfree(path);
    return status;
}

static int read_timelines(struct page *page)
{
    const struct scene *scene = &page->report.scene;
    int_vec ranks = {0};
    vec_each (summary, &page->summary_of)
        if (ranges_hold(&scene->wanted_ranks, *map_ints(&page->summary_of, summary)))
            vec_push(&ranks, *map_ints(&page->summary_of, summary));
    sort_ints(ranks.v, ranks.n);

    size_t wanted = order_by_interest(&page->report.facts, &ranks);
    if (scene->wanted_ranks.n)
        wanted = ranks.n;

    size_t count = MIN(MIN(ranks.n, MAX(wanted, (size_t)RANKS_WITH_OTHERS)), (size_t)MAX_SCENE_RANKS);
    int status = 0;
    for (size_t i = 0; !status && i < count && scene->span_count < MAX_SPANS_READ; i++) {
        size_t for_later_outlines =
            (count - i - 1) * MIN(2 * stored_excerpt_limits.outline, scene->span_count / MAX(i, 1U));
        bool has_room = scene->span_count + for_later_outlines < SPANS_WITH_OTHERS;
        status = read_timeline(page, ranks.v[i], i >= wanted && !has_room);
    }

    vec_free(&ranks);
    return status;
}

int page_write(struct page *page, const char *folder)
{
    struct outfile file;
    if (report_choose(&page->report, page->options.ranks, page->options.steps) || read_timelines(page) ||
        export_open(&file, folder, "report.html"))
        return -1;

    if (report_write(&page->report, &file.buf)) {
        outfile_discard(&file);
        return -1;
    }
    return outfile_close(&file);
}
