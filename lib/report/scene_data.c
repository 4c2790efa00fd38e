#include "report/scene_data.h"

#include "base/sort.h"
#include "record/put.h"
#include "report/markup.h"
#include "report/scene_choice.h"

enum {
    MIN_SPANS = 64,        /* the budget is never cut below this */
    PIECE_SIZE = 60 << 10, /* the data goes out in such pieces, so that the file's buffer need not grow */

    /* How many spans of the budget allow one sample, one member, and so on. */
    SPANS_TO_A_SAMPLE = 4,
    SPANS_TO_A_MEMBER = 6,
    SPANS_TO_A_PATH_PIECE = 8,
};

/* The one kind that the page adds to those of spans. */
enum { WAITING_SUBTASK = KIND_COUNT };

/* The script groups lanes by their sort. */
enum lane_sort { LANE_DEVICE, LANE_COMM, LANE_PLANE, LANE_PYTHON, LANE_LIBRARY, LANE_HOST, LANE_OTHER };
static const char *const lane_sort_names[] = {"device",  "comm", "plane", "python",
                                              "library", "host", "other"};

struct lane_data {
    enum lane_sort sort;
    uint32_t thread, name;
    struct buf numbers;
    int64_t last_start;
};

typedef MAP(struct lane_data) lane_map;

/* What similar spans have in common, which is written once. */
struct look {
    uint32_t kind, work_class, name, shapes, family, op, site;
};

/* One try at writing the data. */
struct writing {
    const struct scene *scene;
    const struct facts *facts;
    size_t budget;  /* of spans */
    int64_t origin; /* times count from here, on the scene's clock */

    struct buf out;
    MAP(struct look) looks;
    id_vec texts;      /* the job's names that are used, in the order of their numbers on the page */
    uint32_t *text_of; /* those numbers, by name */
};

/* Adds a comma, unless a list or an object has just begun. */
static void next_item(struct buf *out)
{
    if (out->n && out->p[out->n - 1] != '[' && out->p[out->n - 1] != '{')
        buf_char(out, ',');
}

static void put_number(struct buf *out, int64_t value)
{
    next_item(out);
    if (value == NONE)
        buf_text(out, "null");
    else
        buf_int(out, value);
}

/* Starts an object in a list, with its first member. */
static void begin_object(struct buf *out, const char *key, int64_t value)
{
    next_item(out);
    buf_printf(out, "{\"%s\":", key);
    if (value == NONE)
        buf_text(out, "null");
    else
        buf_int(out, value);
}

static void begin_list(struct buf *out, const char *key)
{
    put_key(out, key);
    buf_char(out, '[');
}

static int64_t text_number(struct writing *w, uint32_t name)
{
    if (name && !w->text_of[name]) {
        w->text_of[name] = (uint32_t)w->texts.n;
        vec_push(&w->texts, name);
    }
    return w->text_of[name];
}

static int64_t page_time(const struct writing *w, const struct held_rank *held, int64_t ts)
{
    return ts + held->shift - w->origin;
}

static struct lane_data *lane_at(lane_map *lanes, enum lane_sort sort, uint32_t thread, uint32_t name)
{
    struct lane_data *lane = map_at(lanes, KEY(sort, thread, name));
    lane->sort = sort;
    lane->thread = thread;
    lane->name = name;
    return lane;
}

/* The numbers that every span has. */
static void put_span(struct writing *w, struct lane_data *lane, int64_t start, int64_t dur, struct look look)
{
    struct look *known = map_at(&w->looks, ((struct str){(const char *)&look, sizeof look}));
    *known = look;

    put_number(&lane->numbers, start - lane->last_start);
    put_number(&lane->numbers, dur);
    put_number(&lane->numbers, known - w->looks.v);
    lane->last_start = start;
}

static void add_work(struct writing *w, lane_map *lanes, const struct held_rank *held,
                     const struct span *work)
{
    struct lane_data *lane =
        lane_at(lanes, work->kind == KIND_COMM ? LANE_COMM : LANE_DEVICE, 0, stream_of(work));
    struct look look = {work->kind,   work->work_class, work->name, work->shapes,
                        work->family, work->op,         work->site};

    put_span(w, lane, page_time(w, held, work->ts), work->dur, look);
    put_number(&lane->numbers, work->launch == NONE ? NONE : work->ts - work->launch);
    if (work->launch != NONE)
        put_number(&lane->numbers, work->launch - work->issue);
}

static enum lane_sort lane_sort_of(const struct host_span *span)
{
    if (is_subtask(span))
        return LANE_PLANE;
    if (span->kind == KIND_OTHER)
        return LANE_OTHER;
    if (span->kind != KIND_PYTHON)
        return LANE_HOST;
    return span->author == AUTHOR_LIBRARY || span->author == AUTHOR_BUILT_IN ? LANE_LIBRARY : LANE_PYTHON;
}

static void add_host_span(struct writing *w, lane_map *lanes, const struct held_rank *held,
                          const struct host_span *span)
{
    struct lane_data *lane =
        lane_at(lanes, lane_sort_of(span), span->thread, held->rank->threads.v[span->thread]);
    struct look look = {
        .kind = span->kind, .work_class = span->work_class, .name = span->name, .shapes = span->shapes};
    if (is_subtask(span) && span->role == ROLE_WAIT)
        look.kind = WAITING_SUBTASK;

    put_span(w, lane, page_time(w, held, span->ts), span->dur, look);
}

static void put_lanes(struct writing *w, const struct held_rank *held)
{
    lane_map lanes = {0};
    vec_each (work, &held->excerpt.work)
        add_work(w, &lanes, held, work);
    vec_each (span, &held->excerpt.host)
        if (span->kind != KIND_STEP)
            add_host_span(w, &lanes, held, span);

    begin_list(&w->out, "lanes");
    vec_each (lane, &lanes) {
        begin_object(&w->out, "name", text_number(w, lane->name));
        put_text(&w->out, "sort", lane_sort_names[lane->sort]);
        put_int(&w->out, "thread", lane->thread);
        begin_list(&w->out, "spans");
        buf_add(&w->out, buf_str(&lane->numbers));
        buf_text(&w->out, "]}");
        buf_free(&lane->numbers);
    }
    buf_char(&w->out, ']');
    map_free(&lanes);
}

static void put_percentages(struct buf *out, const char *key, const uint8_t percentages[EXCERPT_SLICES])
{
    begin_list(out, key);
    for (size_t i = 0; i < EXCERPT_SLICES; i++)
        put_number(out, percentages[i]);
    buf_char(out, ']');
}

/* The summary's figure, by which the script can tell whether it has all of a step's kernels; or NONE. */
static int64_t computing_time(const struct facts *facts, int64_t rank, int64_t number)
{
    const struct step_facts *step = step_facts_of(facts, rank, number);
    return step ? round_to_int(step->times.computing) : NONE;
}

static void put_step(struct writing *w, const struct held_rank *held, const struct excerpt_step *step)
{
    static const struct excerpt_step whole;
    struct buf *out = &w->out;
    const struct excerpt_step *stored = map_find(&w->scene->thinned, KEY(held->rank->rank, step->number));

    begin_object(out, "number", step->number);
    put_int(out, "start", page_time(w, held, step->time.start));
    put_int(out, "end", page_time(w, held, step->time.end));
    if (!stored) {
        put_int_if(out, "computingTime", computing_time(w->facts, held->rank->rank, step->number));
        stored = &whole;
    }
    put_int(out, "leftOut", step->left_out + stored->left_out);
    put_int(out, "longestLeftOut", MAX(step->longest_left_out, stored->longest_left_out));

    /* The stored percentages were measured on all kernels. */
    const struct excerpt_step *measured = stored->lacks_kernels ? stored : step;
    if (measured->lacks_kernels) {
        put_percentages(out, "computing", measured->computing);
        put_percentages(out, "busy", measured->busy);
    }
    buf_char(out, '}');
}

static void put_curve(struct writing *w, const struct held_rank *held, const char *key,
                      const sample_list *curve)
{
    sample_list samples = {0};
    vec_each (sample, curve)
        vec_push(&samples, *sample);
    thin_samples(&samples, w->budget / SPANS_TO_A_SAMPLE / w->scene->ranks.n);

    begin_list(&w->out, key);
    vec_each (sample, &samples) {
        put_number(&w->out, page_time(w, held, sample->ts));
        put_number(&w->out, round_to_int(sample->value));
    }
    buf_char(&w->out, ']');
    vec_free(&samples);
}

static void put_rank(struct writing *w, const struct held_rank *held)
{
    static const char *const curve_keys[CURVE_COUNT] = {"frequency", "allocated", "reserved"};
    struct buf *out = &w->out;
    const struct rank_facts *known = facts_of(w->facts, held->rank->rank);

    begin_object(out, "number", held->rank->rank);
    put_int(out, "stage", known ? known->stage : NONE);
    put_bool(out, "named", known && known->named);
    put_int(out, "peer", healthy_peer(w->facts, held->rank->rank));
    put_bool(out, "aligned", held->aligned);
    put_key(out, "offset");
    buf_printf(out, "\"%lld\"", (long long)page_time(w, held, 0));

    begin_list(out, "steps");
    vec_each (step, &held->excerpt.steps)
        put_step(w, held, step);
    buf_char(out, ']');

    put_lanes(w, held);
    for (size_t i = 0; i < CURVE_COUNT; i++)
        put_curve(w, held, curve_keys[i], known ? &known->curves[i] : &(sample_list){0});
    buf_char(out, '}');
}

static void put_ranks(struct writing *w)
{
    begin_list(&w->out, "ranks");
    vec_each (held, &w->scene->ranks)
        put_rank(w, held);
    buf_char(&w->out, ']');
}

static void put_collectives(struct writing *w)
{
    struct buf *out = &w->out;
    size_t members = 0;

    begin_list(out, "collectives");
    vec_each (collective, &w->scene->collectives) {
        members += collective->members.n;
        if (members > w->budget / SPANS_TO_A_MEMBER)
            break;

        begin_object(out, "awaited", collective->awaited);
        put_int(out, "size", collective->size);
        begin_list(out, "members");
        vec_each (member, &collective->members) {
            put_number(out, member->held->rank->rank);
            put_number(out, page_time(w, member->held, member->op->ts));
            put_number(out, member->op->dur);
            put_number(out, member->wait);
        }
        buf_text(out, "]}");
    }
    buf_char(out, ']');
}

static void put_path_piece(struct writing *w, const struct held_piece *piece)
{
    const struct held_rank *held = scene_rank(w->scene, piece->rank);

    put_number(&w->out, piece->step);
    put_number(&w->out, piece->rank);
    put_number(&w->out, held ? page_time(w, held, piece->ts) : NONE);
    put_number(&w->out, piece->dur);
    put_number(&w->out, piece->run);
    put_number(&w->out, piece->calls);
    put_number(&w->out, piece->work_class);
    put_number(&w->out, text_number(w, piece->kind));
    put_number(&w->out, text_number(w, piece->name));
    put_number(&w->out, text_number(w, piece->op));
    put_number(&w->out, text_number(w, piece->site));
}

/* The paths of whole steps, as many as fit: that of the step which is shown first, and then the others. */
static void put_path(struct writing *w)
{
    const struct scene *scene = w->scene;
    MAP(size_t) lengths = {0};
    vec_each (piece, &scene->path)
        ++*map_at(&lengths, KEY(piece->step));

    size_t room = w->budget / SPANS_TO_A_PATH_PIECE;
    size_t *first = map_find(&lengths, KEY(scene->first_step));
    bool holds_first = first && *first <= room;
    if (holds_first)
        room -= *first;

    /* A step that is left out gets the length 0. */
    vec_each (length, &lengths) {
        if (length == first && holds_first)
            continue;
        if (*length > room || !ranges_hold(&scene->wanted_steps, *map_ints(&lengths, length)))
            *length = 0;
        room -= *length;
    }

    begin_list(&w->out, "path");
    vec_each (piece, &scene->path)
        if (*map_at(&lengths, KEY(piece->step)))
            put_path_piece(w, piece);
    buf_char(&w->out, ']');
    map_free(&lengths);
}

static void put_looks(struct writing *w)
{
    begin_list(&w->out, "looks");
    vec_each (look, &w->looks) {
        const uint32_t texts[] = {look->name, look->shapes, look->family, look->op, look->site};
        put_number(&w->out, look->kind);
        put_number(&w->out, look->work_class);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            put_number(&w->out, text_number(w, texts[i]));
    }
    buf_char(&w->out, ']');
}

/* Inside a script element, "<" could end it or start a comment. */
static void put_script_text(struct buf *out, struct str text)
{
    struct str rest = {text.p, MIN(text.n, (size_t)LONGEST_NAME)}, part;

    next_item(out);
    buf_char(out, '"');
    for (bool first = true; str_split(&rest, "<", &part); first = false) {
        if (!first)
            buf_text(out, "\\u003c");
        json_escape(out, part);
    }
    buf_text(out, text.n > LONGEST_NAME ? "…\"" : "\"");
}

static void put_data(struct writing *w)
{
    const struct scene *scene = w->scene;
    struct buf *out = &w->out;

    begin_object(out, "firstStep", scene->first_step);
    begin_list(out, "firstRanks");
    size_t first = choose_first_rank(scene, w->facts);
    put_number(out, scene->ranks.v[first].rank->rank);
    if (scene->ranks.n > 1)
        put_number(out, scene->ranks.v[!first].rank->rank);
    buf_char(out, ']');

    begin_list(out, "kinds");
    for (size_t i = 0; i < KIND_COUNT; i++)
        put_script_text(out, str_of(kind_names[i]));
    buf_text(out, ",\"wait\"]");

    begin_list(out, "classes");
    for (size_t i = 0; i < CLASS_COUNT; i++)
        put_script_text(out, str_of(i ? class_names[i] : ""));
    buf_char(out, ']');

    put_ranks(w);
    put_collectives(w);
    put_path(w);
    put_looks(w);

    begin_list(out, "texts");
    vec_each (name, &w->texts)
        put_script_text(out, job_text(&scene->job, *name));
    buf_text(out, "]}");
}

/* The caller frees the buffer. */
static struct buf data_with(const struct scene *scene, const struct facts *facts, size_t budget)
{
    const struct rank *first = scene->ranks.v->rank;
    struct writing w = {.scene = scene, .facts = facts, .budget = budget};
    w.origin = first->steps.n ? first->steps.v->ts : 0;
    w.text_of = xcalloc(scene->job.names.items.n + 1, sizeof *w.text_of);
    vec_push(&w.texts, 0);
    vec_each (name, scene->linked)
        text_number(&w, *name);

    put_data(&w);

    map_free(&w.looks);
    xfree(w.text_of);
    vec_free(&w.texts);
    return w.out;
}

void scene_data_write(struct scene *scene, const struct facts *facts, size_t room, struct buf *out)
{
    if (!scene->ranks.n)
        return;

    size_t budget = MAX_SCENE_SPANS;
    struct buf data = data_with(scene, facts, budget);
    while (data.n > room && budget > MIN_SPANS) {
        budget = budget * 3 / 4;
        choose_spans(scene, budget);
        buf_free(&data);
        data = data_with(scene, facts, budget);
    }

    buf_text(out, "<script id=\"scene\" type=\"application/json\">");
    for (size_t done = 0; done < data.n; done += PIECE_SIZE)
        buf_add(out, (struct str){data.p + done, MIN(data.n - done, (size_t)PIECE_SIZE)});
    buf_text(out, "</script>\n");
    buf_free(&data);
}
