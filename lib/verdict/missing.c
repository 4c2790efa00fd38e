/* Notes on what the profiles lack. */
#include <inttypes.h>

#include "base/sort.h"
#include "verdict/verdict.h"

enum { MOST_RANGES = 8 };

/* "0-3, 7" for the ranks below `world_size` that have no profile. Returns how many those are. */
static int64_t list_absent(const struct verdict *v, struct buf *text)
{
    int_vec present = {0};
    int64_t next = 0, count = 0;
    size_t ranges = 0;
    vec_each (rank, &v->ranks)
        if (rank->rank >= 0 && rank->rank < v->world_size)
            vec_push(&present, rank->rank);
    vec_push(&present, v->world_size);
    sort_ints(present.v, present.n);
    vec_each (rank, &present) {
        if (*rank > next && ++ranges <= MOST_RANGES)
            buf_printf(text, *rank - 1 > next ? "%s%" PRId64 "-%" PRId64 : "%s%" PRId64, text->n ? ", " : "",
                       next, *rank - 1);
        count += *rank - next;
        next = *rank + 1;
    }
    buf_text(text, ranges > MOST_RANGES ? " and more" : "");
    vec_free(&present);
    return count;
}

static void note_absent(struct verdict *v)
{
    struct buf list = {0};
    int64_t count = v->world_size > 0 ? list_absent(v, &list) : 0;
    if (count) {
        struct finding *note =
            note_add(v, "missing_ranks", NONE,
                     xprintf("%" PRId64 " of the job's %" PRId64 " ranks %s no profile here: %s.", count,
                             v->world_size, count == 1 ? "has" : "have", buf_str(&list).p));
        put_int(&note->evidence, "missing", count);
        put_int(&note->evidence, "world_size", v->world_size);
    }
    buf_free(&list);
}

void note_missing(struct verdict *v)
{
    note_absent(v);
    vec_each (rank, &v->ranks) {
        if (rank->truncated)
            note_add(v, "truncated", rank->rank,
                     xprintf("The profile of rank %" PRId64
                             " is cut short or unreadable; the rank is not judged by what it lacks.",
                             rank->rank));
        else if (!rank->steps.n && !rank->from_marks)
            note_add(v, "no_device_work", rank->rank,
                     xprintf("The profile of rank %" PRId64
                             " holds no device work, so the rank is not judged. Record it with the device's "
                             "activity on.",
                             rank->rank));
    }
    if (v->judged > 1 && (int64_t)v->judged < v->world_size && typical(v, EXPOSED) > 0 && !v->collectives.n &&
        !v->links.n)
        note_add(v, "unmatched_collectives", NONE,
                 xstrdup(v->ascend ? "The collectives cannot be matched across ranks, so a late one among "
                                     "the missing cannot be named. Record at level 1."
                                   : "The collectives name no group and cannot be matched across ranks, so a "
                                     "late one among the missing cannot be named. Record all ranks."));
    if (v->judged && typical(v, COMPUTING) == 0 && typical(v, EXPOSED) == 0)
        note_add(v, "marks_only", NONE,
                 xstrdup("Step marks show only the wait for data. Record a timeline to judge computing and "
                         "communication."));
    if (v->in_ticks)
        note_add(v, "no_tick_rate", NONE,
                 xstrdup("The marks have no tick rate, so costs are shares only. Keep info.json beside them, "
                         "or give trace-read --tick-mhz."));
    if (v->judged == 1 && v->world_size < 2)
        note_add(v, "one_rank", NONE, xstrdup("Only one rank is here, so no ranks could be compared."));
    if (v->slots.n == 1)
        note_add(v, "thin_evidence", NONE,
                 xstrdup("The profiles hold one step, so the evidence is thin: a stall looks like a habit. "
                         "Record five steps or more."));
}
