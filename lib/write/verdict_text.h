/* The verdict in a few plain lines, from its records: the comparison with an earlier run, a server's steps,
 * the plan, where the step's time goes, the critical path, the notes, and what to run next. */
#ifndef WRITE_VERDICT_TEXT_H
#define WRITE_VERDICT_TEXT_H

#include "write/comparison_text.h"
#include "write/hang_text.h"
#include "write/plan_text.h"
#include "write/serving_text.h"
#include "write/step_text.h"

struct verdict_note {
    char *summary;
    bool limits_verdict;
};

/* All zero is empty. It keeps its memory as long as the process lives. */
struct verdict_text {
    struct comparison_text comparison;
    struct hang_text hang;
    struct serving_text serving;
    struct plan_text plan;
    struct step_text step;
    VEC(struct verdict_note) notes;

    bool has_job;
    bool is_limited; /* a note says that the verdict may miss a fault */
    int64_t ranks;
    char *headline; /* or NULL */
};

/* Takes any record, and ignores those that it does not show. Check the record afterwards. */
void verdict_text_add(struct verdict_text *text, struct record *r);
/* Whether a verdict or a comparison has come. */
bool verdict_text_is_there(const struct verdict_text *text);

/* Leaves out detail until it fits one screen, but nothing that limits the verdict. */
void verdict_text_write_terminal(struct verdict_text *text, struct buf *out);
void verdict_text_write_markdown(struct verdict_text *text, struct buf *out);

#endif
