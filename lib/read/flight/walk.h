/* Reading the values of a dump's tree, with a limit on the work that shared values can cause. */
#ifndef READ_FLIGHT_WALK_H
#define READ_FLIGHT_WALK_H

#include "base/buf.h"
#include "read/flight/tree.h"

/* The keys that are read, in any of a dump's dicts. Before version 2 of the format, seq_id stood for both
 * counts. */
// clang-format off
#define DUMP_KEYS(X) \
    X(frames) X(record_id) X(pg_id) X(process_group) X(thread_id) X(collective_seq_id) X(p2p_seq_id) \
    X(seq_id) X(profiling_name) X(time_created_ns) X(duration_ms) X(input_sizes) X(input_dtypes) \
    X(output_sizes) X(output_dtypes) X(state) X(time_discovered_started_ns) \
    X(time_discovered_completed_ns) X(retired) X(timeout_ms) X(is_p2p) X(name) X(filename) X(line) \
    X(entries) X(pg_config) X(pg_status) X(desc) X(ranks) X(last_enqueued_collective) \
    X(last_started_collective) X(last_completed_collective)
// clang-format on

#define KEY_ENUM(name) K_##name,
enum dump_key { K_UNSEEN, K_OTHER, DUMP_KEYS(KEY_ENUM) DUMP_KEY_COUNT };

/* The node of each key of one dict; 0, which is null, where it has none. */
struct fields {
    uint32_t of[DUMP_KEY_COUNT];
};

struct walk {
    struct tree *tree;
    int64_t work_left; /* in items and bytes of text. Below 0, all lists and texts look empty. */

    uint32_t *site_of; /* for each node that is a stack or a frame: its `site` in `lines`, plus 1; else 0 */
    struct intern lines;
    VEC(uint8_t) line_owners; /* for each of `lines` */
    struct buf scratch;
};

struct walk walk_new(struct tree *tree, int64_t max_work);
void walk_free(struct walk *w);

HOT_INLINE enum node_type walk_type(const struct walk *w, uint32_t node)
{
    return w->tree->nodes.v[node].type;
}

/* Where the items of a node start, for walk_next. A node of another type has none. */
HOT_INLINE uint32_t walk_items(const struct walk *w, uint32_t node, enum node_type type)
{
    return walk_type(w, node) == type ? w->tree->nodes.v[node].first : 0;
}

HOT_INLINE bool walk_next(struct walk *w, uint32_t *cell, uint32_t *item)
{
    if (!*cell || --w->work_left < 0)
        return false;

    *item = w->tree->cells.v[*cell].node;
    *cell = w->tree->cells.v[*cell].next;
    return true;
}

/* Empty for what is no text. */
HOT_INLINE struct str walk_text(struct walk *w, uint32_t node)
{
    const struct node *n = &w->tree->nodes.v[node];
    if (n->type != NODE_TEXT || (w->work_left -= n->length) < 0)
        return STR("");
    return (struct str){n->text, n->length};
}

/* Takes a bool, and a number that is written as text, too. Else NONE. */
int64_t walk_int(struct walk *w, uint32_t node);
struct fields walk_fields(struct walk *w, uint32_t dict);
/* The line of the user's code in a list of frames, as the inside of a JSON string; empty if it has none. */
struct str walk_site(struct walk *w, uint32_t stack);

#endif
