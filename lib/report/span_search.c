#include "report/span_search.h"

#include "base/sort.h"

/* A span in the list of one of its names. */
struct indexed_span {
    uint32_t index; /* among the work or the host's spans of the rank's excerpt */
    uint16_t rank;  /* its index among the held ranks */
    bool on_host;
};

/* A list for each key: each name, and after the names each role. */
struct span_index {
    uint32_t *first;              /* by key, and one more */
    struct indexed_span *entries; /* by key, then rank; NULL while they are being counted */
};

/* A wanted span, with its texts as numbers among the job's names. */
struct search {
    const struct scene *scene;
    const struct wanted_span *wanted;
    uint32_t name, op, site, shapes;
};

static uint32_t role_key(const struct scene *scene, enum role role)
{
    return (uint32_t)scene->job.names.items.n + role;
}

static void add_entry(struct span_index *index, uint32_t key, struct indexed_span entry)
{
    if (!key)
        return;

    if (index->entries)
        index->entries[index->first[key + 1]++] = entry;
    else
        index->first[key + 2]++;
}

static void index_rank(struct scene *scene, uint16_t rank)
{
    struct span_index *index = scene->spans_by_name;
    const struct excerpt *excerpt = &scene->ranks.v[rank].excerpt;

    for (uint32_t i = 0; i < excerpt->work.n; i++) {
        const struct span *work = &excerpt->work.v[i];
        const uint32_t keys[] = {work->name, work->family, work->op, work->site, work->group_name};
        for (size_t key = 0; key < COUNT_OF(keys); key++)
            add_entry(index, keys[key], (struct indexed_span){.index = i, .rank = rank});
        if (work->role != ROLE_WORK)
            add_entry(index, role_key(scene, work->role), (struct indexed_span){.index = i, .rank = rank});
    }

    for (uint32_t i = 0; i < excerpt->host.n; i++) {
        const struct host_span *span = &excerpt->host.v[i];
        struct indexed_span entry = {.index = i, .rank = rank, .on_host = true};
        if (span->kind == KIND_STEP) /* no lane draws these */
            continue;

        add_entry(index, span->name, entry);
        if (span->role != ROLE_WORK)
            add_entry(index, role_key(scene, span->role), entry);
    }
}

void index_spans(struct scene *scene)
{
    struct span_index *index = scene->spans_by_name = xcalloc(1, sizeof *index);
    size_t keys = role_key(scene, ROLE_COUNT);
    index->first = xcalloc(keys + 2, sizeof *index->first);

    for (size_t rank = 0; rank < scene->ranks.n; rank++)
        index_rank(scene, (uint16_t)rank);
    for (size_t i = 2; i < keys + 2; i++)
        index->first[i] += index->first[i - 1];

    index->entries = xcalloc(index->first[keys + 1], sizeof *index->entries);
    for (size_t rank = 0; rank < scene->ranks.n; rank++)
        index_rank(scene, (uint16_t)rank);
}

static bool is_or_any(uint32_t wanted, uint32_t name)
{
    return !wanted || wanted == name;
}

/* The innermost frame of the user's around a span: on its own thread, or else on any. 0 if there is none. */
static uint32_t site_of(const struct excerpt *excerpt, const struct host_span *span)
{
    const struct host_span *own = NULL, *other = NULL;

    vec_each (frame, &excerpt->host) {
        if (frame->author != AUTHOR_USER || frame->ts > span->ts ||
            frame->ts + frame->dur < span->ts + span->dur)
            continue;

        const struct host_span **innermost = frame->thread == span->thread ? &own : &other;
        if (!*innermost || frame->dur <= (*innermost)->dur)
            *innermost = frame;
    }

    if (own)
        return own->name;
    return other ? other->name : 0;
}

/* A span of the host is its own operator, or with no operator and no name wanted, its own site. */
static bool host_span_fits(const struct search *s, const struct excerpt *excerpt,
                           const struct host_span *span)
{
    if (!is_or_any(s->name, span->name) || !is_or_any(s->op, span->name) ||
        !is_or_any(s->shapes, span->shapes))
        return false;
    if (s->site && (s->name || s->op))
        return site_of(excerpt, span) == s->site;
    return is_or_any(s->site, span->name);
}

static bool communication_fits(const struct search *s, const struct span *work)
{
    const struct wanted_span *wanted = s->wanted;
    if (wanted->group_name.n && !str_equal(wanted->group_name, job_text(&s->scene->job, work->group_name)))
        return false;
    if (wanted->operation.n &&
        !(work->operation && str_is(wanted->operation, operation_names[work->operation])))
        return false;
    return wanted->size == NONE || work->size == wanted->size ||
           (work->size > wanted->size / 2 && work->size < wanted->size);
}

static bool work_fits(const struct search *s, const struct span *work)
{
    if (s->wanted->lacks_op && work->op)
        return false;
    return (is_or_any(s->name, work->name) || s->name == work->family) && is_or_any(s->op, work->op) &&
           is_or_any(s->site, work->site) && is_or_any(s->shapes, work->shapes) &&
           communication_fits(s, work);
}

/* Whether it belongs to a counted step, or lasts all through one, as the frame of a background thread does.
 */
static bool is_counted(const struct scene *scene, const struct held_rank *held, const struct host_span *span)
{
    if (is_counted_step(scene->facts, held->rank->rank, span->step))
        return true;

    vec_each (step, &held->excerpt.steps)
        if (span->ts <= step->time.start && step->time.end <= span->ts + span->dur &&
            is_counted_step(scene->facts, held->rank->rank, step->number))
            return true;
    return false;
}

/* Whether a span, of which only what all kinds have is given, is of the wanted kind and time. */
static bool time_fits(const struct search *s, const struct held_rank *held, const struct host_span *span)
{
    const struct wanted_span *wanted = s->wanted;
    struct interval within = wanted->within;

    if ((wanted->step != NONE && span->step != wanted->step) ||
        (wanted->dur != NONE && span->dur != wanted->dur))
        return false;
    if ((wanted->kind.n && !str_is(wanted->kind, kind_names[span->kind])) ||
        !is_or_any(wanted->role, span->role))
        return false;

    if (within.start != NONE)
        return span->ts < within.end && span->ts + span->dur > within.start;
    if (wanted->step != NONE || wanted->dur != NONE)
        return true;
    return is_counted(s->scene, held, span);
}

static struct host_span common_part_of(const struct span *work)
{
    return (struct host_span){.ts = work->ts,
                              .dur = work->dur,
                              .step = work->step,
                              .name = work->name,
                              .kind = work->kind,
                              .role = work->role};
}

/* With a time wanted, only the part of a span within that counts. */
static int64_t length_of(const struct search *s, const struct host_span *span)
{
    if (s->wanted->within.start == NONE)
        return span->dur;
    return interval_overlap(s->wanted->within, (struct interval){span->ts, span->ts + span->dur});
}

struct span_list {
    const struct indexed_span *v;
    size_t n;
};

/* The part of a key's list that is on the wanted rank. */
static struct span_list spans_with(const struct search *s, uint32_t key)
{
    const struct span_index *index = s->scene->spans_by_name;
    struct span_list all = {index->entries + index->first[key], index->first[key + 1] - index->first[key]};
    if (s->wanted->rank == NONE)
        return all;

    const struct held_rank *held = scene_rank(s->scene, s->wanted->rank);
    if (!held)
        return (struct span_list){all.v, 0};

    size_t first, end, rank = (size_t)(held - s->scene->ranks.v);
    FIRST_WHERE(first, all.n, all.v[first].rank >= rank);
    FIRST_WHERE(end, all.n, all.v[end].rank > rank);
    return (struct span_list){all.v + first, end - first};
}

/* A list that holds all spans which could fit. That of a group is often far shorter than that of the key. */
static struct span_list candidates(const struct search *s, uint32_t key, bool on_host)
{
    struct span_list list = spans_with(s, key);
    if (on_host || !s->wanted->group_name.n)
        return list;

    uint32_t group = intern_find(&s->scene->job.names, s->wanted->group_name);
    struct span_list of_group = spans_with(s, group == NO_ID ? 0 : group);
    return of_group.n < list.n ? of_group : list;
}

static struct found_span find_on_side(const struct search *s, uint32_t key, bool on_host)
{
    struct span_list list = candidates(s, key, on_host);
    struct found_span found = {.rank = NONE};
    int64_t longest = -1;

    for (size_t i = list.n; i--;) {
        struct indexed_span entry = list.v[i];
        const struct held_rank *held = &s->scene->ranks.v[entry.rank];
        const struct excerpt *excerpt = &held->excerpt;
        if (entry.on_host != on_host)
            continue;

        struct host_span span =
            on_host ? excerpt->host.v[entry.index] : common_part_of(&excerpt->work.v[entry.index]);
        if (length_of(s, &span) <= longest || !time_fits(s, held, &span))
            continue;

        if (on_host ? host_span_fits(s, excerpt, &span) : work_fits(s, &excerpt->work.v[entry.index])) {
            longest = length_of(s, &span);
            found = (struct found_span){held->rank->rank, span.ts, span.dur, span.name};
            found.stream = on_host ? 0 : stream_of(&excerpt->work.v[entry.index]);
        }
    }
    return found;
}

/* 0 for no text, and NO_ID for one that no span has. */
static uint32_t number_of(const struct scene *scene, struct str text)
{
    return text.n ? intern_find(&scene->job.names, text) : 0;
}

/* The list of the index that holds all spans which could fit, or 0. */
static uint32_t key_of(const struct search *s)
{
    if (s->name == NO_ID || s->op == NO_ID || s->site == NO_ID || s->shapes == NO_ID)
        return 0;

    const uint32_t keys[] = {s->name, s->op, s->site};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i])
            return keys[i];
    return s->wanted->role ? role_key(s->scene, s->wanted->role) : 0;
}

struct found_span find_span(const struct scene *scene, const struct wanted_span *wanted)
{
    if (!scene->ranks.n)
        return (struct found_span){.rank = NONE};

    struct search s = {.scene = scene,
                       .wanted = wanted,
                       .name = number_of(scene, wanted->name),
                       .op = number_of(scene, wanted->op),
                       .site = number_of(scene, wanted->site),
                       .shapes = number_of(scene, wanted->shapes)};
    struct found_span found = find_on_side(&s, key_of(&s), wanted->host_first);
    return found.rank != NONE ? found : find_on_side(&s, key_of(&s), !wanted->host_first);
}
