/* Which Python frames of two runs are the same, although lines have moved. */
#include "base/buf.h"
#include "base/sort.h"
#include "compare/match.h"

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

static void add_frame(const struct intern *names, struct work_match *match, namesake_map *all, enum run run,
                      uint32_t name)
{
    if (map_find(&match->indexes[run], KEY(name)))
        return;

    struct buf function = {0};
    struct frame frame = {split_frame(name_text(names, name), &function), name};
    if (frame.line != NONE) {
        struct namesakes *namesakes = map_at(all, buf_str(&function));
        vec_push(&namesakes->in[run], frame);
        *map_at(&match->indexes[run], KEY(name)) = name;
    }
    buf_free(&function);
}

/* Namesakes keep their order when lines move. If one was added or removed, those that stayed on their lines
 * are still told apart, and the others are taken together. */
static void order_namesakes(struct work_match *match, struct namesakes *namesakes)
{
    struct frame_list *before = &namesakes->in[RUN_BEFORE], *after = &namesakes->in[RUN_AFTER];
    sort_by_line(before->v, before->n);
    sort_by_line(after->v, after->n);

    if (before->n == after->n) {
        for (size_t i = 0; i < before->n; i++)
            *map_at(&match->indexes[RUN_BEFORE], KEY(before->v[i].name)) = after->v[i].name;
        return;
    }

    uint32_t moved = 0;
    for (enum run run = RUN_COUNT; run--;) {
        vec_each (frame, &namesakes->in[run]) {
            if (map_find(&match->indexes[other_run(run)], KEY(frame->name)))
                continue;
            if (!moved)
                moved = frame->name;
            *map_at(&match->indexes[run], KEY(frame->name)) = moved;
        }
    }
}

void match_frames(struct work_match *match, const struct comparison *c)
{
    namesake_map all = {0};
    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (work, &c->runs[run]->work[c->basis])
            add_frame(c->runs[run]->names, match, &all, run, work->site);
        vec_each (node, &c->runs[run]->follows.nodes)
            add_frame(c->runs[run]->names, match, &all, run, node->from);
    }

    vec_each (namesakes, &all) {
        order_namesakes(match, namesakes);
        vec_free(&namesakes->in[RUN_BEFORE]);
        vec_free(&namesakes->in[RUN_AFTER]);
    }
    map_free(&all);
}

uint32_t position_of_frame(const struct work_match *match, enum run run, uint32_t name)
{
    const uint32_t *index = map_find(&match->indexes[run], KEY(name));
    return index ? *index : name;
}
