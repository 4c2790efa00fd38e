#include "write/span_records.h"

#include "record/put.h"

static void put_name_if(struct buf *out, const char *key, const struct job *job, uint32_t name)
{
    if (name)
        put_name(out, key, &job->names, name);
}

static void begin_span(struct buf *out, const struct job *job, const struct rank *rank,
                       const struct span *span)
{
    put_begin(out, "span", rank->rank);
    put_text(out, "kind", kind_names[span->kind]);
    put_str(out, "name", job_text(job, span->name));
    put_int(out, "ts", span->ts);
    put_int(out, "dur", span->dur);
    put_int_if(out, "step", span->step);
    put_text(out, "role", role_names[span->role]);
}

static void put_communication(struct buf *out, const struct job *job, const struct span *span)
{
    put_name_if(out, "family", job, span->family);
    put_name_if(out, "group_name", job, span->group_name);
    if (span->group_ranks)
        put_json(out, "group_ranks", job_text(job, span->group_ranks));
    put_int_if(out, "group_size", span->group_size);
    put_name_if(out, "group_id", job, span->group_id);
    put_name_if(out, "collective", job, span->collective);
    if (span->operation)
        put_text(out, "operation", operation_names[span->operation]);
    put_int_if(out, "size", span->size);
    put_int_if(out, "seq", span->seq);
    put_int_if(out, "peer", span->peer);
}

void comm_spans_write(const struct job *job, const struct rank *rank, struct buf *out)
{
    vec_each (work, &rank->work) {
        if (work->kind != KIND_COMM)
            continue;
        begin_span(out, job, rank, work);
        put_int_if(out, "issue", work->issue);
        put_communication(out, job, work);
        put_end(out);
    }
}

void excerpt_write(const struct job *job, const struct rank *rank, const struct excerpt *excerpt,
                   struct buf *out)
{
    vec_each (chosen, &excerpt->work) {
        const struct span *work = *chosen;
        begin_span(out, job, rank, work);
        put_name(out, "lane", &job->names, work->lane ? work->lane : work->tid);
        put_int_if(out, "launch", work->launch);
        put_int_if(out, "issue", work->issue);
        put_name_if(out, "op", job, work->op);
        put_name_if(out, "site", job, work->site);
        if (work->kind == KIND_COMM)
            put_communication(out, job, work);
        put_end(out);
    }

    vec_each (chosen, &excerpt->host) {
        const struct host_span *span = *chosen;
        begin_span(out, job, rank,
                   &(struct span){span->ts, span->dur, span->step, .name = span->name, .kind = span->kind,
                                  .role = span->role});
        put_name(out, "lane", &job->names, rank->threads.v[span->thread]);
        put_int(out, "tid", span->thread);
        put_end(out);
    }
}
