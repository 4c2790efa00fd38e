/* Chrome trace JSON as a format: telling it from other JSON, and handing its events to their producer's
 * rules. */
#include "read/chrome/chrome.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/message.h"
#include "base/thread.h"
#include "base/transcode.h"
#include "read/ascend/ascend.h"
#include "read/ascend/ascend_trace.h"
#include "read/ascend/metadata.h"
#include "read/captures.h"
#include "read/kineto/kineto.h"
#include "read/survey.h"

static int detect(struct profile *p, bool named)
{
    static const char *const signs[] = {"\"traceEvents\"", "\"deviceProperties\"", "\"distributedInfo\""};
    struct str head = str_trim(input_window(&p->in)), name = str_of(path_base(p->path));
    bool fits = false;

    if (!p->db && str_starts(head, "[")) {
        struct str first = str_trim(str_after(head, 1));
        fits = (str_starts(first, "{") && str_find(first, "\"ph\"")) ||
               (named && (!first.n || str_is(first, "]") || (str_starts(first, "{") && !p->in.eof)));
    }
    for (size_t i = 0; !p->db && str_starts(head, "{") && i < COUNT_OF(signs); i++)
        fits |= str_find(head, signs[i]) || (named && !p->in.eof);
    if (!fits)
        return 0;

    /* msprof writes smaller traces of single topics beside its whole one. */
    bool whole = str_starts(name, "msprof_slice_") ||
                 (str_starts(name, "msprof_") && is_digit(name.p[strlen("msprof_")]));
    bool topic = !whole && str_find(str_of(p->path), "mindstudio_profiler_output/");
    if (topic)
        return RICH_TOPIC_TRACE;
    return whole ? RICH_MSPROF_TRACE : RICH_TRACE;
}

static void warn_of_flaws(const struct flaws *flaws, const char *path)
{
    warning(flaws->repaired.count,
            "%s: repaired JSON with a control byte, bytes that are not UTF-8, a bad escape or a bare word, "
            "first at byte %" PRIu64,
            path, flaws->repaired.first);
    if (flaws->misfit_bytes)
        warn_of_misfit_bytes(path, "UTF-8");
    warning(flaws->broken.count, "%s: skipped a broken event, first at byte %" PRIu64, path,
            flaws->broken.first);
}

/* Returns the `format` of its source. */
static const char *interpret(const struct reading *run, const struct profile *p, struct chrome_file *file)
{
    struct timeline *t = &file->part.timeline;
    const struct chrome_part *part = &file->part;
    const char *format = part->categories & PYTORCH_CATEGORIES ? "kineto" : "chrome";

    if (part->forms & (1 << FORM_BEGIN | 1 << FORM_END))
        chrome_pair_spans(t, p->in.name);
    kineto_take_gloo(t, file->rank);

    if (ascend_trace_detect(part)) {
        format = "ascend-trace";
        ascend_trace_classify(t, p->in.name);
        metadata_load_groups(t, p->metadata);
        ascend_finish(run, p, t);
    } else {
        finish_timeline(run, t, &kineto_producer, p->in.name);
        captures_join(t, p);
    }

    if (part->forms & 1 << FORM_COUNTER)
        chrome_name_counters(t);
    return format;
}

static int read_trace(struct reading *run, struct profile *p)
{
    struct chrome_file file = {.part = {.keep_args = run->args, .only_clock = run->only_clock}};
    int status = chrome_parse(&file, &p->in, thread_count());

    if (!status) {
        if (p->rank_is_guess && file.rank >= 0)
            p->rank = file.rank;
        else if (p->rank_is_guess && file.rank != NONE)
            warning(1, "%s: ignored the rank below 0 in its distributedInfo", p->in.name);
        if (file.world_size > 0)
            p->world_size = file.world_size;
        warn_of_flaws(&file.part.flaws, p->in.name);

        struct source source = {.format = interpret(run, p, &file), .truncated = file.cut};
        put_timeline(run, p, &file.part.timeline, source, file.base);
    }

    chrome_part_free(&file.part);
    return !status && file.cut ? report_cut(run, p, file.cut_at) : status;
}

const struct format chrome_format = {.name = "chrome",
                                     .content = HOLDS_TIMELINE,
                                     .detect = detect,
                                     .survey = chrome_survey,
                                     .read = read_trace};
