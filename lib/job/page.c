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

    /* Other ranks are added only up to here, so that they cost the former no detail, and little time. */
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

static int read_file(struct page *page, char *path)
{
    struct stream stream = {.paths = &path, .count = 1};
    struct record record = {0};
    enum stream_result got;

    while ((got = stream_next(&stream, &record)) == STREAM_RECORD) {
        if (report_add(&page->report, &record)) {
            stream_locate(&stream);
            break;
        }
    }

    record_free(&record);
    stream_close(&stream);
    return got == STREAM_END ? 0 : -1;
}

/* Reads the timeline beside the rank's summary, if there is one and it has not been read. */
static int read_timeline(struct page *page, int64_t rank)
{
    struct str summary = str_of(*map_at(&page->summary_of, KEY(rank)));
    if (intern_find(&page->read, summary) != NO_ID)
        return 0;
    intern_add(&page->read, summary);

    char *path = xprintf("%.*s.timeline", (int)(summary.n - strlen(".ndjson")), summary.p);
    int status = access(path, F_OK) == 0 ? read_file(page, path) : 0;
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

    int status = 0;
    for (size_t i = 0; !status && i < MIN(ranks.n, (size_t)MAX_SCENE_RANKS); i++) {
        bool has_room = scene->span_count < SPANS_WITH_OTHERS && i < RANKS_WITH_OTHERS;
        if (has_room || (i < wanted && scene->span_count < MAX_SPANS_READ))
            status = read_timeline(page, ranks.v[i]);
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
