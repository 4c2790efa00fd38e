#include "report/wait_picture.h"

#include "report/markup.h"
#include "report/wait_tree.h"

enum {
    MAX_CELLS = 128,  /* of a strip; in a larger job, neighbouring ranks share one */
    MAX_RANGES = 6,   /* in a list of ranks */
    MAX_IN_BOX = 8,   /* ranks */
    LONGEST_BOX = 26, /* characters */
    CELL = 10,        /* a cell's width, in the strip's own units */
    MAX_PARTED = 64,  /* up to this many cells have a gap between them */
    LONGEST_TEXT = 200,
};

/* One rank among many must still be seen. */
#define MIN_OPACITY 0.5

struct picture {
    struct buf *out;
    const struct intern *names;
    wait_tree tree;
    int64_t last_rank, ranks_per_cell, cells;
};

static bool left_no_dump(const struct picture *p, const struct wait_set *set)
{
    return set->role == WAIT_NO_DUMP || str_is(name_text(p->names, set->how), "no_dump");
}

static void put_ranks(struct buf *out, const int_vec *ranks)
{
    size_t listed = 1;
    for (size_t ranges = 1; listed < ranks->n; listed++) {
        ranges += ranks->v[listed] - 1 != ranks->v[listed - 1];
        if (ranges > MAX_RANGES)
            break;
    }

    buf_text(out, ranks->n > 1 ? "ranks " : "rank ");
    buf_ranges(out, ranks->v, listed);
    if (listed < ranks->n)
        markup(out, " and %d more", (int64_t)(ranks->n - listed));
}

static void put_name(const struct picture *p, uint32_t name)
{
    markup_short(p->out, name_text(p->names, name), LONGEST_TEXT);
}

static void put_call(const struct picture *p, const struct wait_set *set)
{
    buf_text(p->out, " in ");
    if (!set->calls_differ) {
        put_name(p, set->first->call);
        return;
    }

    buf_text(p->out, set->first->operation ? "calls of " : "calls");
    put_name(p, set->first->operation);
    if (set->first->purpose) {
        buf_text(p->out, " (");
        put_name(p, set->first->purpose);
        buf_text(p->out, ")");
    }
}

static void put_wait(const struct picture *p, const struct wait_set *set)
{
    buf_text(p->out, set->ranks.n > 1 ? "wait for " : "waits for ");
    if (set->waited_for.n)
        put_ranks(p->out, &set->waited_for);
    else
        buf_text(p->out, "no known rank");
    if (set->is_chain)
        buf_text(p->out, ", or in a chain for each other,");
    put_call(p, set);

    if (set->first->site) {
        buf_text(p->out, " at <code>");
        put_name(p, set->first->site);
        buf_text(p->out, "</code>");
    }
}

static void put_culprits(const struct picture *p, const struct wait_set *set)
{
    static const struct {
        const char *how, *words;
    } failures[] = {{"never_called", "never made the call"},
                    {"device_stopped", "never finished a call that the peers finished"},
                    {"no_dump", "left no dump"},
                    {"other_call", "made another call than the peers"}};

    buf_text(p->out, "to blame");
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (str_is(name_text(p->names, set->how), failures[i].how))
            markup(p->out, ": %s", failures[i].words);
}

static void put_state(const struct picture *p, const struct wait_set *set)
{
    static const char *const states[] = {
        [WAIT_NO_DUMP] = "left no dump, which alone is no reason for blame",
        [WAIT_UNBLAMED] = "waited for, but the dumps give no reason for blame",
        [WAIT_CYCLE] = "in calls that wait for each other, in a cycle",
        [WAIT_REST] = "in further calls",
    };

    if (set->role == WAIT_CULPRITS)
        put_culprits(p, set);
    else if (set->role == WAIT_VICTIMS || set->role == WAIT_NO_HOLDER)
        put_wait(p, set);
    else
        buf_text(p->out, states[set->role]);
}

/* A cell is as dark as the share of its ranks that are in the set. */
static void put_strip(const struct picture *p, const int_vec *ranks)
{
    int64_t counts[MAX_CELLS] = {0};
    vec_each (rank, ranks)
        if (*rank >= 0)
            counts[*rank / p->ranks_per_cell]++;

    markup(p->out, "<svg viewBox=\"0 0 %d 1\" preserveAspectRatio=\"none\" aria-hidden=\"true\">",
           p->cells * CELL);
    for (int64_t cell = 0; cell < p->cells; cell++) {
        double share = (double)counts[cell] / (double)p->ranks_per_cell;
        if (counts[cell])
            markup(p->out, "<rect x=\"%d\" width=\"%d\" height=\"1\" opacity=\"%f\"/>", cell * CELL,
                   (int64_t)(p->cells > MAX_PARTED ? CELL : CELL - 1),
                   MIN_OPACITY + (1 - MIN_OPACITY) * share);
    }
    buf_text(p->out, "</svg>");
}

/* The box has the ranks if they are few and their list is short. Else it counts them, and they follow. */
static void put_row(const struct picture *p, const struct wait_set *set)
{
    struct buf list = {0};
    put_ranks(&list, &set->ranks);
    bool is_counted = set->ranks.n > MAX_IN_BOX || list.n > LONGEST_BOX;

    markup(p->out, "<div class=\"set%s%s\">", set->role == WAIT_CULPRITS ? " culprits" : "",
           left_no_dump(p, set) ? " no-dump" : "");
    if (is_counted)
        markup(p->out, "<b>%d ranks</b><span>", (int64_t)set->ranks.n);
    else
        markup(p->out, "<b>%S</b><span>", buf_str(&list));

    put_state(p, set);
    if (is_counted)
        markup(p->out, "<small>%S</small>", buf_str(&list));
    buf_text(p->out, "</span>");

    put_strip(p, &set->ranks);
    buf_text(p->out, "</div>");
    buf_free(&list);
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth is bounded. */
static void put_sets_behind(const struct picture *p, size_t parent)
{
    size_t count = 0;
    vec_each (set, &p->tree) {
        if (set->parent != parent || !set->ranks.n)
            continue;

        buf_text(p->out, count++ ? "<li>" : "<ul>\n<li>");
        put_row(p, set);
        put_sets_behind(p, (size_t)(set - p->tree.v));
        buf_text(p->out, "</li>\n");
    }

    if (count)
        buf_text(p->out, "</ul>");
}

static void put_explanation(const struct picture *p, int64_t others)
{
    buf_text(p->out,
             "<p class=\"hint\">An arrow leads from ranks that wait to those that hold them up; where "
             "several do, to the lowest. A strip shows the row's ranks among all");
    if (p->ranks_per_cell > 1)
        markup(p->out, ", %d to a cell, which is paler where only some of them are meant", p->ranks_per_cell);
    buf_text(p->out, ".");

    if (others == 1)
        buf_text(p->out, " The one other rank is not blocked.");
    else if (others > 1)
        markup(p->out, " The other %d ranks are not blocked.", others);
    buf_text(p->out, "</p>\n");
}

void wait_picture_write(const struct hang_text *text, const int_vec *missing, int64_t world_size,
                        struct buf *out)
{
    struct picture p = {.out = out, .names = &text->names, .tree = wait_tree_of(text, missing)};
    int64_t others = MAX(world_size, 0);

    p.last_rank = MAX(world_size, 1) - 1;
    vec_each (set, &p.tree) {
        others -= (int64_t)set->ranks.n;
        if (set->ranks.n)
            p.last_rank = MAX(p.last_rank, *vec_last(&set->ranks));
    }
    p.ranks_per_cell = p.last_rank / MAX_CELLS + 1;
    p.cells = p.last_rank / p.ranks_per_cell + 1;

    markup(out, "<div class=\"wait-tree\"><p><span>rank 0</span> <span>%d</span></p>\n", p.last_rank);
    put_sets_behind(&p, NO_PARENT);
    buf_text(out, "</div>\n");
    put_explanation(&p, others);
    wait_tree_free(&p.tree);
}
