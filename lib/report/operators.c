#include "report/operators.h"

#include <math.h>

#include "base/sort.h"

enum {
    MAX_ROWS = 200,     /* beside the named ones */
    MAX_SHAPES = 64,    /* of one operator at one line; the lightest are dropped */
    MAX_MENTIONS = 100, /* findings and opportunities */
    USES_A_MENTION = 2, /* the heaviest that are marked, beside the one that is furthest behind */
};

/* An `efficiency` record. */
struct use {
    uint32_t op, kernel, site;
    bool is_named;
    uint64_t inputs; /* a hash of its shapes and its data type */
    double dur, excess;
    char *line; /* without its null fields */
};

/* Most have one, so it has no room to spare. */
struct operator_uses {
    struct use *v;
    size_t n;
};

/* What a finding or an opportunity says of operators. */
struct operator_mention {
    uint32_t op, site, summary;
    bool is_of_kernels; /* an opportunity, whose line is that of device work; a finding's may be the host's */
};

typedef VEC(struct use *) use_list;

SORT_DEFINE(sort_heaviest_first, struct use *,
            (*a)->is_named != (*b)->is_named ? (*a)->is_named : (*a)->dur > (*b)->dur)

/* The use that a new one with these inputs would replace, or a new place for it. */
static struct use *place_for(struct operator_uses *uses, uint64_t inputs)
{
    struct use *lightest = uses->v;
    vec_each (use, uses) {
        if (use->inputs == inputs)
            return use;
        if (use->dur < lightest->dur)
            lightest = use;
    }
    if (uses->n == MAX_SHAPES)
        return lightest;

    uses->v = xrealloc(uses->v, ++uses->n, sizeof *uses->v);
    *vec_last(uses) = (struct use){.dur = -1};
    return vec_last(uses);
}

static uint32_t name_in(struct operators *s, struct record *r, const char *field)
{
    return name_add(&s->names, field_text(r, field));
}

/* The caller frees it. */
static char *copy_without_nulls(struct record *r)
{
    struct buf *copy = &r->scratch;
    copy->n = 0;

    vec_each (member, &r->members) {
        if (member->value.type == JSON_NULL)
            continue;
        buf_char(copy, copy->n ? ',' : '{');
        json_compact(copy, &member->key);
        buf_char(copy, ':');
        json_compact(copy, &member->value);
    }

    buf_char(copy, '}');
    return str_copy(buf_str(copy));
}

static void add_use(struct operators *s, struct record *r)
{
    struct use use = {name_in(s, r, "op"), name_in(s, r, "kernel"), name_in(s, r, "site"),
                      .dur = fmax(record_real(r, "dur"), 0), .excess = record_real(r, "excess")};
    int64_t shapes = (int64_t)hash_bytes(field_text(r, "shapes"));
    use.inputs = hash_bytes(KEY(shapes, name_in(s, r, "dtype"), round_to_int(record_real(r, "flops")),
                                round_to_int(record_real(r, "bytes"))));

    struct use *place =
        place_for(map_at(&s->by_line, KEY(use.op, use.op ? 0 : use.kernel, use.site)), use.inputs);
    if (use.dur <= place->dur)
        return;

    xfree(place->line);
    *place = use;
    place->line = copy_without_nulls(r);
}

void operators_add(struct operators *s, struct record *r)
{
    bool is_opportunity = record_is(r, "opportunity");

    if (record_is(r, "efficiency"))
        add_use(s, r);
    else if ((is_opportunity || record_is(r, "finding")) && s->mentions.n < MAX_MENTIONS)
        vec_push(&s->mentions, (struct operator_mention){name_in(s, r, "op"), name_in(s, r, "site"),
                                                         name_in(s, r, "summary"), is_opportunity});
}

static bool has_word(struct str sentence, struct str word)
{
    for (struct str piece; word.n && str_split(&sentence, " ", &piece);) {
        if (str_ends(piece, ",") || str_ends(piece, "."))
            piece.n--;
        if (str_equal(piece, word))
            return true;
    }
    return false;
}

/* Where a kernel's type stands for the operator, the kernel's name begins with the call that launched it. */
static bool is_launched_by(struct str kernel, struct str call)
{
    return call.n && kernel.n > call.n && kernel.p[call.n] == '_' && !memcmp(kernel.p, call.p, call.n);
}

static bool names_operator(const struct intern *names, const struct operator_mention *mention,
                           const struct use *use)
{
    return (mention->op && mention->op == use->op) ||
           is_launched_by(name_text(names, use->kernel), name_text(names, mention->op)) ||
           has_word(name_text(names, mention->summary), name_text(names, use->op));
}

/* How well a use fits: 0 not at all, 1 by its line alone, 2 by its operator, 3 by both. */
static int fit_of(const struct intern *names, const struct operator_mention *mention, const struct use *use)
{
    bool at_line = mention->site && mention->site == use->site;
    if (names_operator(names, mention, use))
        return at_line ? 3 : 2;
    return at_line && mention->is_of_kernels && !mention->op;
}

/* `uses` has the heaviest first. */
static void mark_named(const struct intern *names, const struct operator_mention *mention,
                       const use_list *uses)
{
    int best = 1;
    vec_each (use, uses)
        best = MAX(best, fit_of(names, mention, *use));

    struct use *furthest_behind = NULL;
    size_t marked = 0;
    vec_each (use, uses) {
        if (fit_of(names, mention, *use) < best)
            continue;

        (*use)->is_named |= marked++ < USES_A_MENTION;
        if ((*use)->excess > (furthest_behind ? furthest_behind->excess : 0))
            furthest_behind = *use;
    }
    if (furthest_behind)
        furthest_behind->is_named = true;
}

void operators_finish(struct operators *s)
{
    use_list uses = {0};
    vec_each (line, &s->by_line)
        vec_each (use, line)
            vec_push(&uses, use);

    sort_heaviest_first(uses.v, uses.n);
    vec_each (mention, &s->mentions)
        mark_named(&s->names, mention, &uses);
    sort_heaviest_first(uses.v, uses.n);

    vec_each (use, &uses)
        s->named += (*use)->is_named;
    size_t count = MIN(uses.n, s->named + MAX_ROWS);
    for (size_t i = 0; i < count; i++)
        kept_add(&s->shown, &(struct record){.line = str_of(uses.v[i]->line)}, 0, count);

    kept_finish(&s->shown, count, AS_THEY_CAME);
    s->shown.seen = uses.n;
    vec_free(&uses);
}
