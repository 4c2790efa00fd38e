/* Who waits for whom, and the links' bandwidth. */
#include <math.h>

#include "report/grid.h"

struct communication_state {
    grid waits, links;
    MAP(bool) steps;
    bool local_numbers;
};

static int take(struct report *report, void *state, struct record *r)
{
    struct communication_state *s = state;
    (void)report;
    if (record_is(r, "comm_wait")) {
        map_at(&s->waits, KEY(record_rank(r), record_int_named(r, "peer")))->sum +=
            fmax(record_real(r, "wait"), 0);
        *map_at(&s->steps, KEY(record_int(r, F_step))) = true;
        s->local_numbers |= str_is(record_field(r, "peer_scope")->text, "group");
    } else if (record_is(r, "comm_link") && !str_is(record_get(r, F_transport_type)->text, "LOCAL")) {
        bool global = record_int(r, F_global_dst_rank) != NONE;
        struct cell *link = map_at(&s->links, KEY(global ? record_int(r, F_global_src_rank) : record_rank(r),
                                                  record_int(r, global ? F_global_dst_rank : F_dst_rank)));
        link->sum += fmax(record_real(r, "transit_size"), 0);
        link->weight += fmax(record_real(r, "transit_time"), 0);
        s->local_numbers |= !global && record_int(r, F_src_rank) != record_rank(r);
    }
    return record_check(r);
}

static void write_communication(struct report *report, void *state)
{
    struct communication_state *s = state;
    const char *caveat = s->local_numbers ? "<p class=\"hint\">Some columns count within a communicator, "
                                            "because the profile does not list its ranks.</p>\n"
                                          : "";
    vec_each (wait, &s->waits)
        wait->weight = (double)s->steps.n;
    if (s->waits.n) {
        section_begin(report, "waits", "Who waits for whom",
                      "A column that stands out is a rank that the others wait for.");
        grid_draw(report, &s->waits,
                  &(struct grid_look){"Waits between ranks", "rank", "waits for rank",
                                      "Waiting in a step, in ms", 1e-6, .from_zero = true,
                                      .columns_are_ranks = true});
        buf_text(&report->body, caveat);
        section_end(report, "trace-read PROFILES | comm-wait | trace-write");
    }
    if (s->links.n) {
        section_begin(
            report, "links", "Links",
            "Small transfers reach less bandwidth than large ones, so compare links that carry the same.");
        grid_draw(report, &s->links,
                  &(struct grid_look){"Bandwidth between ranks", "rank", "to rank", "Bandwidth, in GB/s", 1,
                                      .low_is_hot = true, .columns_are_ranks = true});
        buf_text(&report->body, caveat);
        section_end(report, "trace-read PROFILES | comm-matrix --total | trace-write");
    }
}

const struct part communication_part = {sizeof(struct communication_state), take, write_communication};
