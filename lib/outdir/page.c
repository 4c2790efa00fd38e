#include "outdir/page.h"

#include <unistd.h>

#include "outdir/outdir.h"
#include "report/report.h"
#include "write/export.h"

struct page {
    struct report report;
    MAP(const char *) summary_of; /* by rank, since a unit can hold several */
    int64_t focus_rank, peer_rank;
};

struct page *page_new(const struct page_options *options)
{
    static struct page page;
    page = (struct page){.report = {.title = options->title ? options->title : "tracepipe report"},
                         .focus_rank = NONE,
                         .peer_rank = NONE};
    return &page;
}

int page_add(struct page *page, struct record *record)
{
    if (record_is(record, "job")) {
        page->focus_rank = record_int_named(record, "focus_rank");
        page->peer_rank = record_int_named(record, "peer_rank");
    }
    return report_add(&page->report, record);
}

void page_set_summary(struct page *page, int64_t rank, const char *path)
{
    *map_at(&page->summary_of, KEY(rank)) = path;
}

/* The path of the timeline beside the rank's summary, or NULL; the caller frees it. */
static char *timeline_of(const struct page *page, int64_t rank)
{
    const char *const *summary = map_find(&page->summary_of, KEY(rank));
    if (!summary)
        return NULL;

    char *path = xprintf("%.*s.timeline", (int)(strlen(*summary) - strlen(".ndjson")), *summary);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

static int read_timelines(struct page *page)
{
    name_list paths = {0};
    char *focus = timeline_of(page, page->focus_rank), *peer = timeline_of(page, page->peer_rank);

    if (focus)
        vec_push(&paths, focus);
    if (peer && !(focus && strcmp(focus, peer) == 0))
        vec_push(&paths, peer);
    else
        free(peer);

    struct stream stream = {.paths = paths.v, .count = paths.n};
    struct record record = {0};
    enum stream_result got;
    while ((got = stream_next(&stream, &record)) == STREAM_RECORD)
        if (report_add(&page->report, &record))
            return stream_locate(&stream);

    record_free(&record);
    stream_close(&stream);
    name_list_free(&paths);
    return got == STREAM_END ? 0 : -1;
}

int page_write(struct page *page, const char *folder)
{
    struct outfile file;
    if (read_timelines(page) || export_open(&file, folder, "report.html"))
        return -1;

    report_write(&page->report, &file.buf);
    return outfile_close(&file);
}
