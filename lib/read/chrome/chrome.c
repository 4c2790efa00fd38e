/* Chrome trace JSON as a format: telling it from other JSON, and the kinds of PyTorch's and plain events. */
#include "read/chrome/chrome.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/message.h"
#include "base/sort.h"
#include "base/thread.h"
#include "read/ascend/metadata.h"
#include "read/meaning.h"
#include "timeline/link.h"

enum { TAIL_SIZE = 1 << 20 };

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
    /* msprof writes smaller traces of single topics beside its whole one. */
    bool whole = str_starts(name, "msprof_") && is_digit(name.p[strlen("msprof_")]);
    bool topic = !whole && str_find(str_of(p->path), "mindstudio_profiler_output/");
    return !fits ? 0 : topic ? RICH_TOPIC_TRACE : whole ? RICH_MSPROF_TRACE : RICH_TRACE;
}

static int64_t rank_in_window(const struct input *in)
{
    struct json j = {.end = in->end, .lenient = true};
    struct json_value key, info;
    const char *p = str_find(input_window(in), "\"distributedInfo\"");
    return json_key(&j, &p, &key) && json_value(&j, p, &info, 1)
               ? parse_scaled(json_member(&info, "rank").text, 0)
               : NONE;
}

/* It stands before the events or after them. In a gzip file, only unpacking it all reaches the second place.
 */
static int64_t own_rank(struct profile *p)
{
    struct input *in = &p->in;
    int64_t rank = rank_in_window(in);
    if (rank != NONE || in->eof || *str_trim(input_window(in)).p == '[')
        return rank;
    if (input_want(in, TAIL_SIZE) || (rank = rank_in_window(in)) != NONE ||
        !(input_can_seek(in) || (in->decoder && input_can_seek(in->decoder->from))) ||
        strcmp(p->path, "-") == 0)
        return rank;
    if (in->size > TAIL_SIZE)
        input_seek(in, in->size - TAIL_SIZE);
    while (!in->eof && !input_want(in, (size_t)4 * TAIL_SIZE))
        in->at = input_window(in).n > TAIL_SIZE ? in->end - TAIL_SIZE : in->at;
    return rank_in_window(in);
}

SORT_DEFINE_WITH(sort_by_lane, uint32_t, struct event,
                 context[*a].lane != context[*b].lane ? context[*a].lane < context[*b].lane
                                                      : context[*a].ts < context[*b].ts)

/* Makes a span of each B event and the E event that closes it. */
static void pair_begins(struct timeline *t, const char *path)
{
    struct event *events = t->events.v;
    id_vec order = {0}, open = {0};
    for (uint32_t i = 0; i < t->events.n; i++)
        if (events[i].form >= FORM_BEGIN)
            vec_push(&order, i);
    sort_by_lane(order.v, order.n, events);
    size_t unpaired = order.n;
    vec_each (place, &order) {
        struct event *event = &events[*place], *begin = open.n ? &events[*vec_last(&open)] : NULL;
        if (event->form == FORM_BEGIN) {
            vec_push(&open, *place);
        } else if (begin && begin->lane == event->lane) {
            begin->form = FORM_SPAN;
            begin->dur = event->ts - begin->ts;
            begin->link = begin->link ? begin->link : event->link;
            begin->detail = begin->detail ? begin->detail : event->detail;
            open.n--;
            unpaired -= 2;
        }
        event->form = FORM_DROPPED;
    }
    warning(unpaired, "%s: dropped a B or E event that has no partner", path);
    vec_free(&order);
    vec_free(&open);
}

static bool is_collective_kernel(struct str name)
{
    name = str_starts(name, "void ") ? str_after(name, 5) : name;
    return str_starts(name, "nccl") || str_starts(name, "rccl") || str_starts(name, "msccl");
}

/* Returns whether any event is PyTorch's. */
static bool classify(struct timeline *t)
{
    static const uint8_t kinds[] = {
        [CAT_KERNEL] = KIND_COMPUTE,       [CAT_COPY] = KIND_COPY, [CAT_SYNC] = KIND_CONTROL,
        [CAT_RUNTIME] = KIND_RUNTIME,      [CAT_OP] = KIND_OP,     [CAT_PYTHON] = KIND_PYTHON,
        [CAT_ANNOTATION] = KIND_ANNOTATION};
    bool pytorch = false;
    vec_each (event, &t->events) {
        if (event->form != FORM_SPAN)
            continue;
        struct str name = timeline_text(t, event->name);
        if (event->category && event->category < COUNT_OF(kinds)) {
            event->kind = event->category == CAT_KERNEL && is_collective_kernel(name)
                              ? KIND_COMM
                              : kinds[event->category];
            pytorch = true;
        }
        if (event->category != CAT_DEVICE_ANNOTATION && step_number(name) != NONE)
            event->kind = KIND_STEP;
    }
    return pytorch;
}

static void warn_of_flaws(const struct chrome_part *part, const char *path)
{
    warning(part->mended,
            "%s: mended JSON with a control byte, bytes that are not UTF-8, a bad escape or a bare word, "
            "first at byte %" PRIu64,
            path, part->first_mended);
    warning(part->broken, "%s: skipped a broken event, first at byte %" PRIu64, path, part->first_broken);
}

static int read_trace(struct reading *run, struct profile *p)
{
    struct chrome_file file = {.part.keep_args = run->args};
    struct timeline *t = &file.part.timeline;
    const char *path = p->in.name;
    int status = chrome_parse(&file, &p->in, thread_count());
    if (!status) {
        p->rank = p->rank_is_guess && file.rank >= 0 ? file.rank : p->rank;
        p->world_size = file.world_size > 0 ? file.world_size : p->world_size;
        warn_of_flaws(&file.part, path);
        pair_begins(t, path);
        bool pytorch = classify(t), ascend = ascend_trace_detect(t);
        if (ascend) {
            ascend_trace_classify(t, path);
            metadata_load_groups(t, p->metadata);
        }
        timeline_drop_untimed(t, path);
        timeline_explain(t);
        timeline_link(t, ascend ? LINK_ASCEND : LINK_KINETO);
        put_timeline(run, p, t,
                     (struct source){ascend    ? "ascend-trace"
                                     : pytorch ? "kineto"
                                               : "chrome",
                                     .truncated = file.cut},
                     file.base);
    }
    chrome_part_free(&file.part);
    return !status && file.cut ? report_cut(run, p, file.cut_at) : status;
}

const struct format chrome_format = {"chrome", HOLDS_TIMELINE, detect, own_rank, read_trace};
