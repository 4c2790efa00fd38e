/* The report of an OUT folder: it chooses the ranks whose timelines are shown, reads them, and writes
 * report.html. */
#ifndef JOB_PAGE_H
#define JOB_PAGE_H

#include "record/record.h"

/* What the user asked of the page. NULL leaves a choice to us. */
struct page_options {
    const char *title;
    const char *ranks, *steps; /* those that the timeline holds, as lists such as 0,4-7 */
};

struct page;

/* It lives as long as the process, as must the options' texts. */
struct page *page_new(const struct page_options *options);
/* Takes any record of the results: a summary's, a table's or the verdict's. */
MUST_CHECK int page_add(struct page *page, struct record *record);
/* Says which file holds a rank's summary; its timeline lies beside it. The path must outlive the page. */
void page_set_summary(struct page *page, int64_t rank, const char *path);
/* Writes FOLDER/report.html. */
MUST_CHECK int page_write(struct page *page, const char *folder);

#endif
