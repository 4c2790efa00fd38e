/* Who waits for whom, the communication by group, and the links' bandwidth. */
#include <math.h>

#include "report/comm_groups.h"
#include "report/grid.h"

#define MS_PER_NS 1e-6

struct communication {
    struct grid exposed_waits; /* from the verdict */
    int64_t ranks_with_unseen_waits;

    /* From `comm_wait` records, for a page with no verdict. */
    struct grid whole_waits;
    MAP(bool) steps;
    bool peers_are_local; /* some count within a communicator */

    struct kept groups;

    struct grid links;
    bool links_are_local; /* some count within a communicator */
};

static void add_link(struct communication *s, struct record *r)
{
    int64_t from = record_int(r, F_global_src_rank), to = record_int(r, F_global_dst_rank);
    if (from == NONE || to == NONE) {
        from = record_rank(r);
        to = record_int(r, F_dst_rank);
        s->links_are_local |= record_int(r, F_src_rank) != from;
    }

    /* Megabytes over milliseconds are GB/s. */
    struct cell *link = grid_at(&s->links, from, to);
    link->sum += fmax(record_real(r, "transit_size"), 0);
    link->weight += fmax(record_real(r, "transit_time"), 0);
}

static void add_exposed_wait(struct communication *s, struct record *r)
{
    int64_t peer = record_int_named(r, "other_peers") > 0 ? OTHER_RANKS : record_int(r, F_peer);
    struct cell *wait = grid_at(&s->exposed_waits, record_rank(r), peer);
    wait->sum += fmax(record_real(r, "exposed"), 0);
    wait->weight = 1;

    map_free(&s->whole_waits.cells); /* which only stand in for these */
}

static void add_whole_wait(struct communication *s, struct record *r)
{
    grid_at(&s->whole_waits, record_rank(r), record_int(r, F_peer))->sum += fmax(record_real(r, "wait"), 0);
    *map_at(&s->steps, KEY(record_int(r, F_step))) = true;
    s->peers_are_local |= str_is(field_text(r, "peer_scope"), "group");
}

static void take(void *state, struct record *r)
{
    struct communication *s = state;

    if (record_is(r, "rank_wait")) {
        add_exposed_wait(s, r);
    } else if (record_is(r, "rank_summary")) {
        s->ranks_with_unseen_waits += record_real(r, "exposed") > 0 && isnan(record_real(r, "waiting"));
    } else if (record_is(r, "comm_wait") && !s->exposed_waits.cells.n) {
        add_whole_wait(s, r);
    } else if (record_is(r, "comm_link") && !str_is(record_get(r, F_transport_type)->text, "LOCAL")) {
        add_link(s, r);
    } else if (record_is(r, "finding") && record_int(r, F_src_rank) != NONE) {
        vec_push(&s->links.faulty_ranks, record_int(r, F_src_rank));
        vec_push(&s->links.faulty_ranks, record_int(r, F_dst_rank));
    } else if (record_is(r, "comm_group")) {
        comm_groups_add(&s->groups, r);
    }
}

static void put_caveat(struct report *report, bool is_local)
{
    if (is_local)
        buf_text(&report->body, "<p class=\"hint\">Some columns count within a communicator, because the "
                                "profile does not list its ranks.</p>\n");
}

/* Makes the sums of the `comm_wait` records a mean step. Steps with no wait count too. */
static void divide_by_steps(struct communication *s, const struct facts *facts)
{
    vec_each (rank, &facts->ranks)
        vec_each (step, &rank->steps)
            *map_at(&s->steps, KEY(step->number)) = true;

    vec_each (cell, &s->whole_waits.cells)
        cell->weight = (double)s->steps.n;
}

static void write_waits(struct report *report, struct communication *s)
{
    struct grid_style style = {.title = "Waits between ranks",
                               .rows = AXIS_RANK,
                               .columns = AXIS_RANK,
                               .columns_title = "waits for rank",
                               .legend = "Waiting that no computing overlaps, in ms per step",
                               .scale = MS_PER_NS,
                               .adds_up = true};
    const char *pipeline =
        "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write --type rank_wait";
    struct grid *waits = &s->exposed_waits;

    if (!waits->cells.n) {
        waits = &s->whole_waits;
        divide_by_steps(s, &report->facts);
        style.legend = "All waiting, even where computing overlaps it, in ms per step";
        pipeline = "trace-read PROFILES | comm-wait | trace-write";
    }
    if (!waits->cells.n)
        return;

    /* A rank that never waits has no record, but still counts. */
    vec_each (rank, &report->facts.ranks)
        if (rank->steps.n || rank->overlaps.n)
            vec_push(&waits->empty_rows, rank->rank);

    section_begin(report, "waits", "Who waits for whom",
                  "A column that stands out is a rank that the others wait for. Its own row shows whether it "
                  "is held up in turn.");
    grid_draw(report, waits, &style);
    if (s->ranks_with_unseen_waits)
        markup(&report->body,
               "<p class=\"hint\">On %d of the ranks, the profiles cannot tell waiting from transfer in most "
               "of the communication, so the true totals may be larger.</p>\n",
               s->ranks_with_unseen_waits);
    put_caveat(report, waits == &s->whole_waits && s->peers_are_local);
    section_end(report, pipeline);
}

static void write_links(struct report *report, struct communication *s)
{
    section_begin(
        report, "links", "Links",
        "Small transfers reach less bandwidth than large ones, so compare links that carry the same.");
    grid_draw(report, &s->links,
              &(struct grid_style){.title = "Bandwidth between ranks",
                                   .rows = AXIS_RANK,
                                   .columns = AXIS_RANK,
                                   .columns_title = "to rank",
                                   .legend = "Bandwidth, in GB/s",
                                   .scale = 1,
                                   .low_is_hot = true});
    put_caveat(report, s->links_are_local);
    section_end(report, "trace-read PROFILES | comm-matrix --total | trace-write");
}

static void write_communication(struct report *report, void *state)
{
    struct communication *s = state;

    write_waits(report, s);
    comm_groups_draw(report, &s->groups);
    if (s->links.cells.n)
        write_links(report, s);
}

const struct part communication_part = {
    .state_size = sizeof(struct communication), .take = take, .write = write_communication};
