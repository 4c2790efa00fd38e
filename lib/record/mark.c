#include "record/mark.h"

int mark_of(struct record *r, struct mark *mark)
{
    mark->rank = record_rank(r);
    mark->device = record_int(r, F_device);
    mark->model = record_id(r, F_model_id);
    mark->index = record_id(r, F_index_id);
    mark->stream = record_id(r, F_stream_id);
    mark->tag = record_id(r, F_tag_id);
    mark->time = record_id(r, F_timestamp);

    if (unlikely(record_get(r, F_tag_id)->type == JSON_NULL))
        return record_refuse(r, STR("tag_id"), &json_null, "a whole number");
    if (unlikely(record_get(r, F_timestamp)->type == JSON_NULL))
        return record_refuse(r, STR("timestamp"), &json_null, "a whole number");
    return record_check(r);
}

void put_mark(struct buf *out, const struct mark *mark)
{
    put_begin(out, "mark", mark->rank);
    put_int_if(out, "device", mark->device);
    put_id(out, "model_id", mark->model);
    put_id(out, "index_id", mark->index);
    put_id(out, "stream_id", mark->stream);
    put_id(out, "tag_id", mark->tag);
    put_id(out, "timestamp", mark->time);
    put_end(out);
}
