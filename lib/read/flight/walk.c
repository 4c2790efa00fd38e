#include "read/flight/walk.h"

#include "read/kineto/frame.h"
#include "json/text.h"

/* Whose line a frame is. A stack's site is the innermost frame of the highest of these. */
enum owner { OWNER_RUNTIME, OWNER_PACKAGE, OWNER_USER };

struct walk walk_new(struct tree *tree, int64_t max_work)
{
    struct walk w = {
        .tree = tree, .work_left = max_work, .site_of = xcalloc(tree->nodes.n, sizeof *w.site_of)};

    name_add(&w.lines, STR(""));
    vec_push(&w.line_owners, OWNER_RUNTIME);
    return w;
}

void walk_free(struct walk *w)
{
    xfree(w->site_of);
    intern_free(&w->lines);
    vec_free(&w->line_owners);
    buf_free(&w->scratch);
}

int64_t walk_int(struct walk *w, uint32_t node)
{
    const struct node *n = &w->tree->nodes.v[node];

    if (n->type == NODE_INT || n->type == NODE_BOOL)
        return n->integer;
    if (n->type == NODE_REAL)
        return round_to_int(n->real);
    return n->type == NODE_TEXT ? parse_int(walk_text(w, node)) : NONE;
}

static enum dump_key key_named(const struct node *key)
{
#define KEY_NAME(name) [K_##name] = {#name, sizeof #name - 1},
    static const struct str names[DUMP_KEY_COUNT] = {DUMP_KEYS(KEY_NAME)};

    for (int i = K_OTHER + 1; key->type == NODE_TEXT && i < DUMP_KEY_COUNT; i++)
        if (str_equal(names[i], (struct str){key->text, key->length}))
            return (enum dump_key)i;
    return K_OTHER;
}

struct fields walk_fields(struct walk *w, uint32_t dict)
{
    struct fields fields = {0};
    uint32_t cell = walk_items(w, dict, NODE_DICT), key, value;

    /* A pickle has each key once, and refers to it from every entry. */
    while (walk_next(w, &cell, &key) && walk_next(w, &cell, &value)) {
        struct node *name = &w->tree->nodes.v[key];
        if (name->tag == K_UNSEEN)
            name->tag = (uint8_t)key_named(name);
        fields.of[name->tag] = value;
    }
    return fields;
}

/* A framework that is installed, as Megatron may be, can be all there is between PyTorch and the thread's
 * start. Frames of C++ are nobody's lines. */
static enum owner owner_of(struct str file, struct str line)
{
    if (!str_ends(file, ".py") && !str_starts(file, "<"))
        return OWNER_RUNTIME;
    if (frame_is_users(line))
        return OWNER_USER;
    if (str_find(file, "-packages/") && !str_find(file, "/torch/"))
        return OWNER_PACKAGE;
    return OWNER_RUNTIME;
}

static uint32_t line_of_frame(struct walk *w, uint32_t frame)
{
    if (walk_type(w, frame) != NODE_DICT)
        return 0;
    if (w->site_of[frame])
        return w->site_of[frame] - 1;

    struct fields f = walk_fields(w, frame);
    struct str file = walk_text(w, f.of[K_filename]);
    int64_t number = walk_int(w, f.of[K_line]);

    w->scratch.n = 0;
    json_escape(&w->scratch, file);
    buf_char(&w->scratch, '(');
    buf_int(&w->scratch, MAX(number, 0));
    buf_text(&w->scratch, "): ");
    json_escape(&w->scratch, walk_text(w, f.of[K_name]));

    uint32_t line = name_add(&w->lines, buf_str(&w->scratch));
    if (line == w->line_owners.n)
        vec_push(&w->line_owners, (uint8_t)owner_of(file, buf_str(&w->scratch)));
    w->site_of[frame] = line + 1;
    return line;
}

static uint32_t line_of_stack(struct walk *w, uint32_t stack)
{
    uint32_t cell = walk_items(w, stack, NODE_LIST), frame, best = 0;

    while (w->line_owners.v[best] != OWNER_USER && walk_next(w, &cell, &frame)) {
        uint32_t line = line_of_frame(w, frame);
        if (w->line_owners.v[line] > w->line_owners.v[best])
            best = line;
    }
    return best;
}

struct str walk_site(struct walk *w, uint32_t stack)
{
    if (walk_type(w, stack) != NODE_LIST)
        return STR("");
    if (!w->site_of[stack])
        w->site_of[stack] = line_of_stack(w, stack) + 1;

    struct str site = name_text(&w->lines, w->site_of[stack] - 1);
    w->work_left -= (int64_t)site.n;
    return site;
}
