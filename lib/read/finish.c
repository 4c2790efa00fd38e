#include "read/finish.h"

#include "base/message.h"
#include "read/find_steps.h"
#include "read/kineto/frame.h"
#include "read/meaning.h"
#include "timeline/overruns.h"

static void pick_communication(struct timeline *t, struct pattern *names)
{
    struct buf plain = {0};
    timeline_each (event, t, &t->work) {
        if (event->kind != KIND_COMPUTE || !event->name)
            continue;

        plain.n = 0;
        json_unescape(&plain, timeline_text(t, event->name));
        struct str name = buf_str(&plain);
        if (pattern_cut(names, &name))
            event->kind = KIND_COMM;
    }
    buf_free(&plain);
}

void finish_timeline(const struct reading *run, struct timeline *t, const struct producer *producer,
                     const char *path)
{
    timeline_drop_untimed(t, path);
    timeline_survey(t);
    timeline_cut_overruns(t, producer->stream_kinds);
    warning(t->durations_cut, "%s: cut a kernel's duration that ran far past the next kernels of its stream",
            path);

    if (run->comm_name)
        pick_communication(t, run->comm_name);
    timeline_explain(t);

    struct link_options links = producer->links;
    links.frame_is_users = frame_is_users;
    timeline_link(t, &links);
    if (producer->after_linking)
        producer->after_linking(t);
    if (producer->explain_more)
        producer->explain_more(t, producer->context);
    timeline_explain_communication(t);

    find_steps(run, t, producer, path);
}
