/* Work is joined into groups in rounds, from the surest likeness to the weakest. A round gives keys to work,
 * and joins all that has a key which both runs have. */
#include "analysis/compare_match.h"

#include "base/buf.h"
#include "base/sort.h"

struct entry {
    const struct run_work *work;
    enum run run;
    uint32_t place;  /* its site, by the name that it has in both runs */
    uint32_t leader; /* another entry of its group; itself for the one that stands for the group */
    bool matched;    /* its group has work of both runs */
};

/* The entries with one key. */
struct holders {
    id_vec entries;
    bool in[RUN_COUNT];
};

struct matcher {
    struct intern *names;
    VEC(struct entry) entries;
    MAP(struct holders) round;
    struct buf text;
};

/* The frames of one file with one function's name, such as each `forward` in it. */
struct namesakes {
    struct frame_list {
        struct frame {
            int64_t line;
            uint32_t name;
        } * v;
        size_t n, cap;
    } in[RUN_COUNT];
};

typedef MAP(struct namesakes) namesake_map;

SORT_DEFINE(sort_by_line, struct frame, a->line < b->line)

/* For "FOLDER/FILE(LINE): FUNCTION", writes "FILE: FUNCTION" and returns the line; else NONE. The folder
 * goes, because each checkout has its own. */
static int64_t split_frame(struct str frame, struct buf *function)
{
    const char *end = str_find(frame, "): "), *line = end;
    while (line && line > frame.p && is_digit(line[-1]))
        line--;
    if (line == end || line == frame.p || line[-1] != '(')
        return NONE;

    const char *file = line - 1;
    while (file > frame.p && file[-1] != '/')
        file--;

    function->n = 0;
    buf_add(function, str_between(file, line - 1));
    buf_add(function, str_between(end + 1, frame.p + frame.n));
    return parse_int(str_between(line, end));
}

static void add_frame(struct matcher *m, struct work_match *match, namesake_map *all, enum run run,
                      uint32_t name)
{
    if (map_find(&match->places[run], KEY(name)))
        return;

    struct frame frame = {split_frame(name_text(m->names, name), &m->text), name};
    if (frame.line == NONE)
        return;

    struct namesakes *namesakes = map_at(all, buf_str(&m->text));
    vec_push(&namesakes->in[run], frame);
    *map_at(&match->places[run], KEY(name)) = name;
}

/* Namesakes keep their order when lines move. If one was added or removed, those that stayed on their lines
 * are still told apart, and the others are taken together. */
static void place_namesakes(struct work_match *match, struct namesakes *namesakes)
{
    struct frame_list *before = &namesakes->in[RUN_BEFORE], *after = &namesakes->in[RUN_AFTER];
    sort_by_line(before->v, before->n);
    sort_by_line(after->v, after->n);

    if (before->n == after->n) {
        for (size_t i = 0; i < before->n; i++)
            *map_at(&match->places[RUN_BEFORE], KEY(before->v[i].name)) = after->v[i].name;
        return;
    }

    uint32_t moved = 0;
    for (enum run run = RUN_COUNT; run--;) {
        vec_each (frame, &namesakes->in[run]) {
            if (map_find(&match->places[other_run(run)], KEY(frame->name)))
                continue;
            if (!moved)
                moved = frame->name;
            *map_at(&match->places[run], KEY(frame->name)) = moved;
        }
    }
}

static void place_frames(struct matcher *m, struct work_match *match, const struct comparison *c)
{
    namesake_map all = {0};
    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (work, &c->runs[run]->work[c->basis])
            add_frame(m, match, &all, run, work->site);
        vec_each (node, &c->runs[run]->follows.nodes)
            add_frame(m, match, &all, run, node->from);
    }

    vec_each (namesakes, &all) {
        place_namesakes(match, namesakes);
        vec_free(&namesakes->in[RUN_BEFORE]);
        vec_free(&namesakes->in[RUN_AFTER]);
    }
    map_free(&all);
}

uint32_t place_of_frame(const struct work_match *match, enum run run, uint32_t name)
{
    const uint32_t *place = map_find(&match->places[run], KEY(name));
    return place ? *place : name;
}

static uint32_t leader_of(struct matcher *m, uint32_t place)
{
    struct entry *entries = m->entries.v;
    while (entries[place].leader != place) {
        entries[place].leader = entries[entries[place].leader].leader;
        place = entries[place].leader;
    }
    return place;
}

static void offer(struct matcher *m, const struct entry *entry, struct str key)
{
    struct holders *holders = map_at(&m->round, key);
    vec_push(&holders->entries, (uint32_t)(entry - m->entries.v));
    holders->in[entry->run] = true;
}

static void end_round(struct matcher *m, bool needs_both_runs)
{
    vec_each (holders, &m->round) {
        bool in_both = holders->in[RUN_BEFORE] && holders->in[RUN_AFTER];
        vec_each (place, &holders->entries) {
            if (needs_both_runs && !in_both)
                break;
            uint32_t leader = leader_of(m, holders->entries.v[0]);
            m->entries.v[leader_of(m, *place)].leader = leader;
            m->entries.v[*place].matched |= in_both;
        }
        vec_free(&holders->entries);
    }
    map_free(&m->round);
}

/* In a job with no device, an operator is its own kernel. */
static bool runs_on_host(const struct run_work *work)
{
    return work->cost == COST_HOST || (work->cost == COST_COMPUTE && work->name == work->op);
}

/* A kernel is known by its name, and the host's work by its line and operator. */
static void offer_identity(struct matcher *m, const struct entry *entry)
{
    const struct run_work *work = entry->work;
    if (runs_on_host(work))
        offer(m, entry, KEY(work->cost, work->name, work->op, entry->place));
    else
        offer(m, entry, KEY(work->cost, work->name, work->pause));
}

/* Where an operator hands some shapes to another kernel than before, the two kernels are the same work. */
static void offer_shapes(struct matcher *m)
{
    struct intern served = {0};
    vec_each (entry, &m->entries)
        vec_each (shape, &entry->work->shapes)
            intern_add(&served, KEY(entry->run, entry->work->name, *shape));

    vec_each (entry, &m->entries) {
        const struct run_work *work = entry->work;
        if (runs_on_host(work) || (entry->matched && !work->op))
            continue;

        vec_each (shape, &work->shapes)
            if (intern_find(&served, KEY(other_run(entry->run), work->name, *shape)) == NO_ID)
                offer(m, entry, KEY(work->op, *shape));
    }
    intern_free(&served);
}

/* Compilers number their kernels, and libraries put the device's generation into the name. */
static void offer_name_without_digits(struct matcher *m, const struct entry *entry)
{
    struct str name = name_text(m->names, entry->work->name);
    if (!name.n || runs_on_host(entry->work))
        return;

    m->text.n = 0;
    buf_text(&m->text, cost_names[entry->work->cost]);
    for (size_t i = 0; i < name.n; i++)
        if (!is_digit(name.p[i]))
            buf_char(&m->text, name.p[i]);
    offer(m, entry, buf_str(&m->text));
}

static void offer_operation(struct matcher *m, const struct entry *entry)
{
    if (entry->work->operation)
        offer(m, entry, KEY(entry->work->operation));
}

static void offer_operator(struct matcher *m, const struct entry *entry)
{
    if (entry->work->op && !entry->work->operation)
        offer(m, entry, KEY(entry->work->cost, entry->work->op));
}

/* Profilers differ in what they call an operator, and in their names for copies. */
static void offer_line(struct matcher *m, const struct entry *entry)
{
    if (entry->place && (entry->work->cost == COST_HOST || entry->work->cost == COST_COPY))
        offer(m, entry, KEY(entry->work->cost, entry->place));
}

static void match_unmatched(struct matcher *m, void (*offer_key)(struct matcher *, const struct entry *),
                            bool needs_both_runs)
{
    vec_each (entry, &m->entries)
        if (!entry->matched)
            offer_key(m, entry);
    end_round(m, needs_both_runs);
}

static void add_entries(struct matcher *m, const struct work_match *match, const struct comparison *c)
{
    bool both_have_sites = c->has_sites[RUN_BEFORE] && c->has_sites[RUN_AFTER];
    bool both_see_host = c->runs[RUN_BEFORE]->sees_host == c->runs[RUN_AFTER]->sees_host;

    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (work, &c->runs[run]->work[c->basis]) {
            struct entry entry = {work, run, .leader = (uint32_t)m->entries.n};
            if (both_have_sites)
                entry.place = place_of_frame(match, run, work->site);

            /* What one profile shows as the host's time, a profile with no host shows as idle time. */
            bool is_on_device = work->cost != COST_HOST && work->cost != COST_IDLE;
            if (work->ranks.n && (is_on_device || both_see_host))
                vec_push(&m->entries, entry);
        }
    }
}

struct work_match match_work(const struct comparison *c)
{
    struct work_match match = {0};
    struct matcher m = {.names = c->runs[RUN_AFTER]->names};
    place_frames(&m, &match, c);
    add_entries(&m, &match, c);

    match_unmatched(&m, offer_identity, true);
    offer_shapes(&m);
    end_round(&m, true);
    match_unmatched(&m, offer_operation, true);
    match_unmatched(&m, offer_operator, true);
    match_unmatched(&m, offer_name_without_digits, true);
    match_unmatched(&m, offer_line, true);
    match_unmatched(&m, offer_identity, false);

    MAP(struct like_work) groups = {0};
    vec_each (entry, &m.entries) {
        struct like_work *group = map_at(&groups, KEY(leader_of(&m, (uint32_t)(entry - m.entries.v))));
        vec_push(&group->in[entry->run], entry->work);
    }
    vec_each (group, &groups)
        vec_push(&match.groups, *group);

    map_free(&groups);
    vec_free(&m.entries);
    buf_free(&m.text);
    return match;
}

void work_match_free(struct work_match *match)
{
    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (group, &match->groups)
            vec_free(&group->in[run]);
        map_free(&match->places[run]);
    }
    vec_free(&match->groups);
}
