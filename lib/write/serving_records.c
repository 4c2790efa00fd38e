#include "write/serving_records.h"

#include <math.h>

#include "record/put.h"

enum { COUNT_PLACES = 2, SHARE_PLACES = 4 };

static void put_rounded(struct buf *out, const char *key, double value, int places)
{
    put_real(out, key, isfinite(value) ? round_to_places(value, places) : NAN);
}

static void put_time(struct buf *out, const char *key, double time)
{
    put_int(out, key, isnan(time) ? NONE : round_to_int(time));
}

static void put_kind(struct buf *out, struct step_kind kind)
{
    const char *unit = kind.by_tokens ? "tokens" : "requests";
    put_text(out, "phase", kind.phase ? phase_names[kind.phase] : NULL);
    put_text(out, "batch_of", kind.max_batch ? unit : NULL);
    put_int(out, "min_batch", kind.max_batch ? min_batch(kind) : NONE);
    put_int(out, "max_batch", kind.max_batch ? kind.max_batch : NONE);
}

static void put_row(struct buf *out, const struct serving_row *row)
{
    put_type(out, "serving");
    put_kind(out, row->kind);
    put_int(out, "steps", row->steps);
    put_time(out, "median", row->median);
    put_time(out, "p99", row->p99);
    put_rounded(out, "tokens_per_second", row->tokens_per_second, COUNT_PLACES);
    put_rounded(out, "idle_share", row->idle_share, SHARE_PLACES);
    put_rounded(out, "graph_share", row->graph_share, SHARE_PLACES);

    put_time(out, "total", row->total);
    put_rounded(out, "share", row->share, SHARE_PLACES);
    put_rounded(out, "mean_requests", row->requests, COUNT_PLACES);
    put_rounded(out, "mean_tokens", row->tokens, COUNT_PLACES);
    put_time(out, "hold_up", row->hold_up);
    put_time(out, "longest_hold_up", row->longest_hold_up);

    put_rounded(out, "mfu", row->mfu, SHARE_PLACES);
    put_rounded(out, "mbu", row->mbu, SHARE_PLACES);
    put_rounded(out, "modeled_share", row->modeled_share, SHARE_PLACES);
    put_end(out);
}

void serving_write(const struct account *account, struct buf *out)
{
    serving_rows rows = serving_rows_of(account);
    vec_each (row, &rows)
        put_row(out, row);
    vec_free(&rows);
}
