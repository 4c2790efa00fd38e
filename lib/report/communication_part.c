/* Who waits for whom, and the links' bandwidth. */
#include <math.h>

#include "report/grid.h"

#define MS_PER_NS 1e-6

/* Below this share of a rank's waiting, what its peers leave unexplained is rounding. */
#define LEAST_UNASSIGNED 0.01

struct communication {
    struct grid exposed_waits; /* from the verdict */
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

static void take(void *state, struct record *r)
{
    struct communication *s = state;

    if (record_is(r, "rank_wait")) {
        struct cell *wait = grid_at(&s->exposed_waits, record_rank(r), record_int(r, F_peer));
        wait->sum += fmax(record_real(r, "exposed"), 0);
        wait->weight = 1;
    } else if (record_is(r, "comm_link") && !str_is(record_get(r, F_transport_type)->text, "LOCAL")) {
        add_link(s, r);
    }
}

static void put_caveat(struct report *report, bool is_local)
{
    if (is_local)
        buf_text(&report->body, "<p class=\"hint\">Some columns count within a communicator, because the "
                                "profile does not list its ranks.</p>\n");
}

/* With no verdict: the `comm_wait` records as a mean step. Returns whether some peers are local numbers. */
static bool sum_whole_waits(const struct facts *facts, struct grid *waits)
{
    MAP(bool) steps = {0};
    bool is_local = false;

    vec_each (rank, &facts->ranks) {
        vec_each (step, &rank->steps)
            *map_at(&steps, KEY(step->number)) = true;
        vec_each (wait, &rank->waits) {
            grid_at(waits, rank->rank, wait->peer)->sum += wait->wait;
            *map_at(&steps, KEY(wait->step)) = true;
            is_local |= wait->peer_is_local;
        }
    }

    vec_each (cell, &waits->cells)
        cell->weight = (double)steps.n;
    map_free(&steps);
    return is_local;
}

/* What the verdict counts as a rank's waiting, and lays to no peer, goes to the unknown one. */
static void add_unassigned_waits(const struct facts *facts, struct grid *waits)
{
    MAP(double) assigned = {0};
    vec_each (cell, &waits->cells)
        *map_at(&assigned, KEY(cell->row)) += cell->sum;

    vec_each (rank, &facts->ranks) {
        double rest = rank->mean.waiting - *map_at(&assigned, KEY(rank->rank));
        if (rest > LEAST_UNASSIGNED * rank->mean.waiting) {
            struct cell *unknown = grid_at(waits, rank->rank, NONE);
            unknown->sum += rest;
            unknown->weight = 1;
        }
    }
    map_free(&assigned);
}

static void write_waits(struct report *report, struct grid *waits)
{
    struct grid_look look = {.title = "Waits between ranks",
                             .rows = AXIS_RANK,
                             .columns = AXIS_RANK,
                             .columns_title = "waits for rank",
                             .legend = "Waiting that no computing hides, in ms a step",
                             .scale = MS_PER_NS,
                             .missing_is_zero = true};
    const char *pipeline =
        "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write --type rank_wait";
    bool is_local = false;

    if (waits->cells.n) {
        add_unassigned_waits(&report->facts, waits);
    } else {
        is_local = sum_whole_waits(&report->facts, waits);
        look.legend = "All waiting, also that which computing hides and so costs nothing, in ms a step";
        pipeline = "trace-read PROFILES | comm-wait | trace-write";
    }
    if (!waits->cells.n)
        return;

    /* A rank that never waits has no record, and counts all the same. */
    vec_each (rank, &report->facts.ranks)
        if (rank->steps.n || rank->overlaps.n)
            vec_push(&waits->empty_rows, rank->rank);

    section_begin(report, "waits", "Who waits for whom",
                  "A column that stands out is a rank that the others wait for.");
    grid_draw(report, waits, &look);
    put_caveat(report, is_local);
    section_end(report, pipeline);
}

static void write_links(struct report *report, struct communication *s)
{
    section_begin(
        report, "links", "Links",
        "Small transfers reach less bandwidth than large ones, so compare links that carry the same.");
    grid_draw(report, &s->links,
              &(struct grid_look){.title = "Bandwidth between ranks",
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

    write_waits(report, &s->exposed_waits);
    if (s->links.cells.n)
        write_links(report, s);
}

const struct part communication_part = {
    .state_size = sizeof(struct communication), .take = take, .write = write_communication};
