/* The verdict on a hang for people, from its records: the culprits, and who waits for whom. The terminal,
 * Markdown and the page all show these lists. */
#ifndef WRITE_HANG_TEXT_H
#define WRITE_HANG_TEXT_H

#include "record/record.h"
#include "write/document.h"

/* Texts are numbers among the names. */
struct hang_culprit {
    int64_t rank; /* NONE if no rank is to blame */
    uint32_t how, summary, site, waiting_site, advice;
};

/* The ranks that wait for one rank, in the same call. */
struct hang_waiters {
    int_vec ranks;
    int64_t waits_for; /* or NONE */
    uint32_t call, site;
    uint32_t operation, purpose; /* of the call; the purpose is the description of its group */
    bool for_culprit;
};

/* All zero is empty. It keeps its memory as long as the process lives. */
struct hang_text {
    struct intern names;
    VEC(struct hang_culprit) culprits;
    MAP(bool) named; /* by rank */
    MAP(struct hang_waiters) waiters;
    uint32_t headline; /* 0 until the verdict has come */
};

/* Whether it is a finding with the cause `hang`. */
bool is_hang_finding(const struct record *r);
/* Takes any record, and ignores those that it does not show. Check the record afterwards. */
void hang_text_add(struct hang_text *text, struct record *r);
/* Puts those who wait for a culprit first. Call it after the last record. */
void hang_text_sort(struct hang_text *text);
void hang_text_describe(struct hang_text *text, document *d);

#endif
