#include "read/finish.h"

#include "base/message.h"
#include "read/find_steps.h"
#include "read/kineto/batches.h"
#include "read/kineto/frame.h"
#include "read/meaning.h"
#include "timeline/overruns.h"

static void pick_communication(struct timeline *t, struct pattern *names)
{
    struct buf plain = {0};
    vec_each (event, &t->events) {
        if (event->form != FORM_SPAN || event->kind != KIND_COMPUTE || !event->name)
            continue;

        plain.n = 0;
        json_unescape(&plain, timeline_text(t, event->name));
        struct str name = buf_str(&plain);
        if (pattern_cut(names, &name))
            event->kind = KIND_COMM;
    }
    buf_free(&plain);
}

static void gather_kernels(const struct timeline *t, unsigned kinds, struct spool *kernels)
{
    vec_each (event, &t->events)
        if (event->form == FORM_SPAN && (kinds >> event->kind & 1))
            keyed_add(kernels, event->ts, event_index(t, event), event);
}

/* One pass does all that needs no other event, and gathers what the rest needs. */
static void survey_and_link(const struct reading *run, struct timeline *t, const struct producer *producer,
                            const char *path)
{
    struct link_options links = producer->links;
    links.frame_is_users = frame_is_users;
    struct linker *linker = linker_new(t, &links);
    struct spool *kernels = keyed_new();

    each_window (t, READ_WRITE) {
        timeline_drop_untimed(t, path);
        gather_kernels(t, producer->stream_kinds, kernels);
        if (run->comm_name)
            pick_communication(t, run->comm_name);
        timeline_survey(t);
        timeline_explain(t);
        linker_gather(linker);
    }

    t->host_computes = true;
    vec_each (lane, &t->lanes)
        t->host_computes &= !lane_is_stream(lane);

    timeline_cut_overruns(t, kernels);
    timeline_free_spool(t, kernels);
    warning(t->durations_cut, "%s: cut a kernel's duration that ran far past the next kernels of its stream",
            path);

    linker_finish(linker);
}

void finish_timeline(const struct reading *run, struct timeline *t, const struct producer *producer,
                     const char *path)
{
    survey_and_link(run, t, producer, path);

    if (producer->after_linking)
        producer->after_linking(t);
    if (producer->explain_more)
        producer->explain_more(t, producer->context);
    explain_batched_sends(t);
    timeline_explain_work(t);

    find_steps(run, t, producer, path);
}
