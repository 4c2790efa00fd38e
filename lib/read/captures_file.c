/* The files, as the engines write them:
 *
 *   vLLM    capture_traces/graph_capture_rank_R.*.pt.trace.json.gz, with an annotation capture_TOKENS_MODE
 *   SGLang  capture_traces/[RUNNER_]bs_REQUESTS_rankR.json.gz, or the same in graph_capture_profile
 *           graph_capture_profile/cuda_graph_capture-RUNNER-TP-R.json.gz, with all sizes
 */
#include "base/file.h"
#include "base/message.h"
#include "base/sort.h"
#include "base/thread.h"
#include "read/captures.h"
#include "read/kineto/kineto.h"
#include "read/launching.h"

#define SIZE_LABEL "capture_"

/* The number after the first `word` in the text that has one, or NONE. */
static int64_t number_following(struct str text, const char *word)
{
    for (const char *at; (at = str_find(text, word));) {
        text = str_after(text, (size_t)(at - text.p) + strlen(word));

        size_t digits = 0;
        while (digits < text.n && is_digit(text.p[digits]))
            digits++;
        if (digits && digits < text.n)
            return parse_int((struct str){text.p, digits});
    }
    return NONE;
}

size_t capture_home_length(const char *path)
{
    static const char *const folders[] = {"capture_traces/", "graph_capture_profile/"};
    struct str folder = str_between(path, path_base(path));

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (!str_ends(folder, folders[i]))
            continue;

        size_t length = folder.n - strlen(folders[i]);
        if (!length || path[length - 1] == '/')
            return length;
    }
    return folder.n;
}

bool is_capture_path(const char *path)
{
    struct str name = str_of(path_base(path));
    if (!str_ends(name, ".json") && !str_ends(name, ".json.gz"))
        return false;
    if (str_starts(name, "graph_capture_rank_") || str_starts(name, "cuda_graph_capture-"))
        return true;
    return capture_rank(path) != NONE && capture_home_length(path) < (size_t)(name.p - path);
}

int64_t capture_rank(const char *path)
{
    static const char *const words[] = {"rank_", "rank", "-TP-"};
    int64_t rank = NONE;

    for (size_t i = 0; i < COUNT_OF(words) && rank == NONE; i++)
        rank = number_following(str_of(path_base(path)), words[i]);
    return rank;
}

static struct capture_size size_in_name(const char *path)
{
    return (struct capture_size){number_following(str_of(path_base(path)), "bs_"), .in_requests = true};
}

struct capture_size capture_first_size(const char *path)
{
    enum { STRETCH = 64 << 10, OVERLAP = 32 }; /* a label may lie across two stretches */
    struct capture_size size = size_in_name(path);
    if (size.count != NONE)
        return size;

    struct input in = {0};
    size.in_requests = false;
    for (bool more = !input_open(&in, path); more && !input_want(&in, STRETCH);) {
        struct str text = input_window(&in);
        size.count = number_following(text, "\"" SIZE_LABEL);

        more = size.count == NONE && text.n >= STRETCH;
        if (more)
            in.at += text.n - OVERLAP;
    }
    input_close(&in);
    return size;
}

/* What a capture's timeline holds. */
struct capture {
    struct timeline *t;
    nest labels;   /* each item is the size */
    nest graphs;   /* from the beginning of each capture to its end */
    uint32_t lane; /* of the kernels that stand for the captured launches */
};

static bool is_capture_call(const struct timeline *t, const struct event *event)
{
    return event->form == FORM_SPAN && event->kind == KIND_RUNTIME &&
           launching_named(timeline_text(t, event->name), KIND_RUNTIME) != LAUNCHES_NOTHING;
}

SORT_DEFINE(sort_by_start, struct event, a->ts < b->ts || (a->ts == b->ts && a->dur > b->dur))

/* ROCm's profiler names the kernel in the arguments of its launch, and CUDA's does not. */
static uint32_t launched_kernel(struct timeline *t, const struct event *call)
{
    struct str args = timeline_text(t, detail_of(t, call)->args);
    if (!args.n)
        return 0;

    struct buf padded = {0};
    buf_add(&padded, args);
    pad_for_parsing(&padded);

    struct json_value kernel = json_member(&(struct json_value){buf_str(&padded), JSON_OBJECT, 0}, "kernel");
    uint32_t name = kernel.type == JSON_STRING ? name_add(&t->names, kernel.text) : 0;
    buf_free(&padded);
    return name;
}

/* A captured launch runs nothing. A kernel in its place gets its operator and its line by the usual links. */
static void add_kernel(struct capture *c, const struct event *call)
{
    struct event kernel = {.ts = call->ts,
                           .dur = 1,
                           .link = call->link,
                           .name = launched_kernel(c->t, call),
                           .lane = c->lane,
                           .form = FORM_SPAN,
                           .kind = KIND_COMPUTE,
                           .category = CAT_KERNEL};
    timeline_append_event(c->t, &kernel);
}

static void find_graphs(struct capture *c)
{
    event_list calls = timeline_take(c->t, is_capture_call);
    const struct event *begin = NULL;
    int64_t launching_until = NONE; /* the runtime's launch may hold the driver's */

    sort_by_start(calls.v, calls.n);
    vec_each (call, &calls) {
        enum launching effect = launching_named(timeline_text(c->t, call->name), KIND_RUNTIME);
        if (effect == BEGINS_CAPTURE)
            begin = call;
        if (!begin || call->lane != begin->lane)
            continue;

        if (effect == ENDS_CAPTURE) {
            nest_add(&c->graphs, begin->ts, call->ts - begin->ts, 0);
            begin = NULL;
        } else if (effect == LAUNCHES && call->ts + call->dur > launching_until) {
            launching_until = call->ts + call->dur;
            add_kernel(c, call);
        }
    }
    nest_build(&c->graphs);
    vec_free(&calls);
}

static void find_labels(struct capture *c)
{
    each_event (event, c->t, READ_ONLY) {
        struct str name = timeline_text(c->t, event->name);
        if (event->form != FORM_SPAN || event->kind != KIND_ANNOTATION || !str_starts(name, SIZE_LABEL))
            continue;

        int64_t size = number_following(name, SIZE_LABEL);
        if (size > 0 && size < UINT32_MAX)
            nest_add(&c->labels, event->ts, event->dur, (uint32_t)size);
    }
    nest_build(&c->labels);
}

static uint32_t copy_name(struct intern *names, const struct timeline *from, uint32_t name)
{
    return name_add(names, timeline_text(from, name));
}

/* Returns a graph for each of `c->graphs`. The kernels were added in the order of their launches. */
static captured_graph *describe_launches(const struct capture *c, struct intern *names)
{
    captured_graph *graphs = xcalloc(c->graphs.n + 1, sizeof *graphs);
    struct timeline *t = c->t;
    MAP(bool) calls = {0};

    each_event (event, t, READ_ONLY) {
        const struct nested *graph = event->lane == c->lane ? nest_holder(&c->graphs, event->ts) : NULL;
        if (!graph)
            continue;

        const struct origin *origin = event->flags & EVENT_LINKED ? &t->origins.v[event->link] : &no_origin;
        struct captured_launch launch = {.kernel = copy_name(names, t, event->name),
                                         .op = copy_name(names, t, origin->op),
                                         .shapes = copy_name(names, t, origin->shapes),
                                         .operands = copy_name(names, t, origin->operands),
                                         .site = copy_name(names, t, origin->site),
                                         .module = copy_name(names, t, origin->module),
                                         .call = intern_add(&calls.keys, KEY(origin->op_ts, origin->op))};
        vec_push(&graphs[graph - c->graphs.v], launch);
    }
    map_free(&calls);
    return graphs;
}

/* The graphs inside one label are one pass. With no labels, all are, and the file's name gives the size. */
static void add_passes(const struct capture *c, struct capture_size named, struct intern *names,
                       pass_list *passes)
{
    captured_graph *graphs = describe_launches(c, names);
    const struct nested *last_label = NULL;
    size_t known = passes->n;

    for (size_t i = 0; i < c->graphs.n; i++) {
        const struct nested *label = nest_holder(&c->labels, c->graphs.v[i].start);
        struct capture_size size = label ? (struct capture_size){.count = label->item} : named;
        if (size.count == NONE || !graphs[i].n) {
            vec_free(&graphs[i]);
            continue;
        }

        if (passes->n == known || label != last_label)
            vec_push(passes, (struct captured_pass){.size = size});
        vec_push(&vec_last(passes)->graphs, graphs[i]);
        last_label = label;
    }
    xfree(graphs);
}

static int take_passes(struct timeline *t, const char *path, struct intern *names, pass_list *passes)
{
    struct capture c = {.t = t, .lane = timeline_lane(t, STR("captured"), STR("launches"))};
    struct producer producer = {.links = kineto_producer.links};
    producer.links.one_process = true;
    size_t known = passes->n;

    find_graphs(&c);
    find_labels(&c);
    finish_timeline(&(struct reading){0}, t, &producer, path);
    add_passes(&c, size_in_name(path), names, passes);

    vec_free(&c.labels);
    vec_free(&c.graphs);
    if (passes->n == known)
        return fail("%s: it shows no captured graph with a batch size", path);
    return timeline_check(t);
}

int capture_read(const char *path, struct intern *names, pass_list *passes)
{
    struct profile p = profile_new(path);
    struct chrome_file file = {.part = {.keep_call_args = true}};

    int status = profile_open(&p);
    if (!status) {
        status = chrome_parse(&file, &p.in, thread_count());
        if (!status && (file.cut || file.part.flaws.broken.count))
            status = fail("%s: it is cut short or damaged", path);
        if (!status)
            status = take_passes(&file.part.timeline, path, names, passes);
        chrome_part_free(&file.part);
    }

    profile_free(&p);
    return status;
}
