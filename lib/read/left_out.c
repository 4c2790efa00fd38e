#include "read/left_out.h"

#include "record/put.h"

static const char *const cause_words[LEFT_CAUSE_COUNT] = {
    [LEFT_UNREADABLE] = "unreadable",         [LEFT_EMPTY] = "empty",
    [LEFT_OUT_OF_MEMORY] = "out_of_memory",   [LEFT_WORKER_DIED] = "worker_died",
    [LEFT_UNKNOWN_FORMAT] = "unknown_format", [LEFT_NOT_A_RANK] = "not_a_rank",
    [LEFT_DUPLICATE] = "duplicate",
};

bool left_out_is_error(const struct left_out *item)
{
    return item->alone || item->cause < LEFT_UNKNOWN_FORMAT;
}

void put_left_out(struct buf *out, const struct left_out *item)
{
    put_begin(out, "source", item->rank);
    put_int(out, "format_version", FORMAT_VERSION);
    put_text(out, "path", item->path);
    put_text(out, "format", item->format);
    put_text(out, "left_out", cause_words[item->cause]);
    put_text(out, "problem", item->problem);
    put_end(out);
}

void left_out_free(struct left_out *item)
{
    xfree(item->path);
    xfree(item->problem);
}
