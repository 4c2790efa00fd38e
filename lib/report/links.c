#include "report/links.h"

#include <math.h>

/* Of the pieces of the critical path that a row sums up, so many of the longest are looked for. */
enum { PIECES_TRIED = 16 };

static bool holds_step(const struct held_rank *held, int64_t number)
{
    vec_each (step, &held->excerpt.steps)
        if (step->number == number)
            return true;
    return false;
}

struct jump link_to_step(const struct scene *scene, int64_t rank, int64_t step)
{
    vec_each (held, &scene->ranks)
        if ((rank == NONE || held->rank->rank == rank) && (step == NONE || holds_step(held, step)))
            return (struct jump){.rank = rank, .step = step, .ts = NONE, .dur = NONE};
    return NO_JUMP;
}

struct jump link_to_time(const struct scene *scene, int64_t rank, int64_t ts, int64_t dur)
{
    const struct held_rank *held = scene_rank(scene, rank);
    if (!held || ts == NONE)
        return NO_JUMP;

    int64_t middle = ts + MAX(dur, 0) / 2;
    vec_each (step, &held->excerpt.steps)
        if (step->time.start <= middle && middle <= step->time.end)
            return (struct jump){.rank = rank, .step = step->number, .ts = ts, .dur = dur};
    return NO_JUMP;
}

/* A name's number among the page's texts. Its number in the job depends on the order of the input. */
static uint32_t page_text(const struct scene *scene, uint32_t name)
{
    if (!name)
        return 0;

    uint32_t *known = map_at(scene->linked, KEY(name));
    *known = name;
    return (uint32_t)(known - scene->linked->v) + 1;
}

struct jump link_to_span(const struct scene *scene, struct wanted_span wanted)
{
    struct found_span found = find_span(scene, &wanted);
    if (found.rank == NONE)
        return NO_JUMP;

    struct jump jump = {.rank = found.rank, .step = NONE, .ts = found.ts, .dur = found.dur};
    jump.name = page_text(scene, found.name);
    jump.stream = page_text(scene, found.stream);
    return jump;
}

/* A field's text, which unlike that of field_text outlasts the next call. */
static struct str lasting_text(const struct scene *scene, struct record *r, const char *field)
{
    struct str text = field_text(r, field);
    if (!text.n)
        return STR("");

    uint32_t name = intern_find(&scene->job.names, text);
    return name == NO_ID ? record_field(r, field)->text : job_text(&scene->job, name);
}

/* The span that a record's rank, step, operator and site describe. */
static struct wanted_span origin_of(const struct scene *scene, struct record *r)
{
    struct wanted_span wanted = ANY_SPAN;
    wanted.rank = record_int(r, F_rank);
    wanted.step = record_int(r, F_step);
    wanted.op = lasting_text(scene, r, "op");
    wanted.site = lasting_text(scene, r, "site");
    wanted.host_first = !wanted.op.n;
    return wanted;
}

/* Findings */

/* The call that a finding blames, within the rank and the step that are given. */
static struct jump link_to_fault(const struct scene *scene, struct record *r, int64_t rank, int64_t step)
{
    struct wanted_span wanted = origin_of(scene, r);
    wanted.rank = rank;
    wanted.step = step;
    struct str cause = field_text(r, "cause");
    wanted.host_first |=
        str_is(cause, "slow_dispatch") || str_is(cause, "slow_data") || str_is(cause, "sync_copy");
    if (!wanted.site.n && !wanted.op.n && str_is(cause, "slow_data"))
        wanted.role = ROLE_DATA;

    struct jump jump = link_to_span(scene, wanted);
    if (is_link(jump) || !wanted.site.n || !wanted.op.n)
        return jump;

    wanted.op = STR("");
    wanted.host_first = true;
    return link_to_span(scene, wanted);
}

/* The counted step in which a rank's own time is longest, or NONE. */
static int64_t slowest_step(const struct scene *scene, const struct held_rank *held)
{
    int64_t slowest = NONE;
    double max = -INFINITY;

    vec_each (step, &held->excerpt.steps) {
        double own = own_time_in(scene->facts, held->rank->rank, step->number);
        if (own > max && is_counted_step(scene->facts, held->rank->rank, step->number)) {
            max = own;
            slowest = step->number;
        }
    }
    return slowest;
}

/* Where the ranks take turns, a call is at fault only on the rank that is late in that step. The others may
 * be as long in the same call, since they wait in it. */
static struct jump link_to_turn(const struct scene *scene, struct record *r)
{
    struct jump call = NO_JUMP, turn = NO_JUMP;
    double max = 0;

    vec_each (held, &scene->ranks) {
        int64_t rank = held->rank->rank, step = slowest_step(scene, held);
        double own = own_time_in(scene->facts, rank, step);
        if (step == NONE || !is_slowest_in(scene->facts, rank, step))
            continue;

        struct jump fault = link_to_fault(scene, r, rank, step);
        if (fault.dur > call.dur)
            call = fault;
        if (own > max) {
            max = own;
            turn = link_to_step(scene, rank, step);
        }
    }
    return is_link(call) ? call : turn;
}

/* The rank on which the estimate of an opportunity was made, or NONE. */
static int64_t shown_rank(struct record *r)
{
    struct json_value key, value;
    for (struct json_walk walk = json_walk(record_field(r, "evidence")); json_step(&walk, &key, &value);)
        if (str_is(key.text, "shown_rank") && value.type != JSON_NULL)
            return parse_leading(value.text);
    return NONE;
}

static struct jump link_to_finding(const struct scene *scene, struct record *r)
{
    int64_t rank = record_int(r, F_rank), step = record_int(r, F_step);
    if (rank == NONE && record_true(record_field(r, "rotating")))
        return link_to_turn(scene, r);

    if (rank == NONE)
        rank = record_int(r, F_src_rank);
    if (rank == NONE && scene_rank(scene, shown_rank(r)))
        rank = shown_rank(r);

    struct jump call = link_to_fault(scene, r, rank, step);
    if (is_link(call))
        return call;

    /* The first step to be shown was chosen for the first rank. */
    const struct held_rank *held = scene_rank(scene, rank);
    if (step == NONE)
        step = held && held != scene->ranks.v ? slowest_step(scene, held) : scene->first_step;
    return link_to_step(scene, rank, step);
}

/* The critical path */

/* The longest first, and of equal ones the earliest. */
struct longest_pieces {
    const struct held_piece *v[PIECES_TRIED];
    size_t n;
};

static bool is_long_enough(const struct longest_pieces *pieces, const struct held_piece *piece)
{
    return pieces->n < PIECES_TRIED || piece->dur > pieces->v[PIECES_TRIED - 1]->dur;
}

static void keep_piece(struct longest_pieces *pieces, const struct held_piece *piece)
{
    pieces->n = MIN(pieces->n + 1, (size_t)PIECES_TRIED);

    size_t i = pieces->n - 1;
    for (; i && pieces->v[i - 1]->dur < piece->dur; i--)
        pieces->v[i] = pieces->v[i - 1];
    pieces->v[i] = piece;
}

/* The piece's text under a `path_part`'s grouping. */
static struct str grouped_text(const struct job *job, const struct held_piece *piece, struct str by)
{
    if (str_is(by, "class"))
        return str_of(piece->work_class ? class_names[piece->work_class] : "");
    if (str_is(by, "operator"))
        return job_text(job, piece->op);
    return job_text(job, str_is(by, "line") ? piece->site : piece->name);
}

static struct jump link_to_piece(const struct scene *scene, const struct held_piece *piece, struct str by)
{
    const struct job *job = &scene->job;
    struct str kind = job_text(job, piece->kind);
    if (str_is(kind, "idle") && str_is(by, "kernel"))
        return piece->run == NONE ? link_to_time(scene, piece->rank, piece->ts, piece->dur) : NO_JUMP;

    struct wanted_span wanted = ANY_SPAN;
    wanted.rank = piece->rank;
    wanted.within = piece->within;
    wanted.host_first = str_is(kind, "host");
    if (str_is(by, "operator"))
        wanted.op = job_text(job, piece->op);
    else if (str_is(by, "line"))
        wanted.site = job_text(job, piece->site);
    else
        wanted.name = job_text(job, piece->name);
    return link_to_span(scene, wanted);
}

/* To a call that is on the path. The longest of that name may well be one that only waits. */
static struct jump link_to_path_part(const struct scene *scene, struct record *r)
{
    struct str by = lasting_text(scene, r, "by"), name = lasting_text(scene, r, "name");
    struct str phase = lasting_text(scene, r, "phase");
    if (str_is(field_text(r, "kind"), "host")) /* all of the host's time, which no one span stands for */
        return NO_JUMP;

    struct longest_pieces pieces = {0};
    vec_each (piece, &scene->path) {
        if (!is_long_enough(&pieces, piece))
            continue;

        bool is_of_phase = !phase.n || !piece->phase || str_is(phase, phase_names[piece->phase]);
        if (is_of_phase && str_equal(grouped_text(&scene->job, piece, by), name) &&
            scene_rank(scene, piece->rank))
            keep_piece(&pieces, piece);
    }

    struct jump jump = NO_JUMP;
    for (size_t i = 0; i < pieces.n && !is_link(jump); i++)
        jump = link_to_piece(scene, pieces.v[i], by);
    return jump;
}

/* Other tables */

static struct jump link_to_operator(const struct scene *scene, struct record *r)
{
    struct wanted_span wanted = ANY_SPAN;
    wanted.rank = record_rank(r);
    wanted.op = lasting_text(scene, r, "op");
    wanted.lacks_op = !wanted.op.n;
    wanted.shapes = lasting_text(scene, r, "shapes");

    struct wanted_span kernel = wanted;
    kernel.name = lasting_text(scene, r, "kernel");
    struct jump jump = link_to_span(scene, kernel);
    if (!is_link(jump))
        jump = link_to_span(scene, wanted);
    if (is_link(jump) || !kernel.op.n || !kernel.shapes.n)
        return jump;

    /* On Ascend, `op` is the kernel's type. Its span does not have that, but its name holds it. */
    bool is_type = memmem(kernel.name.p, kernel.name.n, kernel.op.p, kernel.op.n) != NULL;
    kernel.op = STR("");
    return is_type ? link_to_span(scene, kernel) : NO_JUMP;
}

/* To the operator that runs at the peak, or else to that moment. */
static struct jump link_to_peak(const struct scene *scene, struct record *r)
{
    int64_t ts = record_int(r, F_ts);
    if (ts == NONE)
        return NO_JUMP;

    struct wanted_span wanted = ANY_SPAN;
    wanted.rank = record_rank(r);
    wanted.name = lasting_text(scene, r, "op");
    wanted.within = (struct interval){ts, ts + 1};
    wanted.host_first = true;

    struct jump jump = link_to_span(scene, wanted);
    return is_link(jump) ? jump : link_to_time(scene, wanted.rank, ts, 0);
}

/* To a call that allocates such blocks. */
static struct jump link_to_allocator(const struct scene *scene, struct record *r)
{
    struct wanted_span wanted = origin_of(scene, r);
    wanted.rank = record_rank(r);
    wanted.host_first = true;
    return link_to_span(scene, wanted);
}

/* To a call of that group, operation and size. */
static struct jump link_to_group(const struct scene *scene, struct record *r)
{
    struct wanted_span wanted = ANY_SPAN;
    wanted.kind = str_of(kind_names[KIND_COMM]);
    wanted.group_name = lasting_text(scene, r, "group_name");
    wanted.operation = lasting_text(scene, r, "operation");
    wanted.size = record_int_named(r, "size");
    wanted.site = lasting_text(scene, r, "site");
    wanted.name = lasting_text(scene, r, "name");
    return link_to_span(scene, wanted);
}

static struct jump link_to_longest(const struct scene *scene, struct record *r)
{
    struct wanted_span wanted = origin_of(scene, r);
    wanted.name = lasting_text(scene, r, "name");
    wanted.kind = lasting_text(scene, r, "kind");
    wanted.dur = record_int_named(r, "max");
    return link_to_span(scene, wanted);
}

/* To its time, else to a span with its names, else to its rank and step. */
static struct jump link_to_row(const struct scene *scene, struct record *r)
{
    if (record_int(r, F_ts) != NONE && record_int(r, F_dur) != NONE)
        return link_to_time(scene, record_rank(r), record_int(r, F_ts), record_int(r, F_dur));

    struct wanted_span wanted = origin_of(scene, r);
    wanted.name = lasting_text(scene, r, "name");
    if (wanted.name.n || wanted.op.n || wanted.site.n)
        return link_to_span(scene, wanted);
    return link_to_step(scene, wanted.rank, wanted.step);
}

struct jump link_to_record(const struct scene *scene, struct record *r)
{
    static const struct {
        const char *type;
        struct jump (*link)(const struct scene *scene, struct record *r);
    } rules[] = {
        {"finding", link_to_finding},     {"opportunity", link_to_finding},
        {"path_part", link_to_path_part}, {"efficiency", link_to_operator},
        {"memory_peak", link_to_peak},    {"memory_live", link_to_allocator},
        {"stat", link_to_longest},        {"comm_group", link_to_group},
    };

    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (record_is(r, rules[i].type))
            return rules[i].link(scene, r);
    return link_to_row(scene, r);
}
