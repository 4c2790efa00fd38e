/* JSON as a tree. */
#include "base/message.h"
#include "read/flight/tree.h"
#include "json/text.h"

struct parser {
    struct tree *tree;
    struct json json;
    struct buf scratch;
};

static uint32_t add_scalar(struct parser *in, const struct json_value *value)
{
    struct node node = {.type = NODE_NULL};

    if (value->type == JSON_STRING) {
        struct str text = value->text;
        if (value->flags)
            text =
                intern_text(&in->tree->texts, intern_add(&in->tree->texts, json_plain(value, &in->scratch)));
        node = (struct node){.type = NODE_TEXT, .text = text.p, .length = (uint32_t)text.n};
    } else if (value->type == JSON_BOOL) {
        node = (struct node){.type = NODE_BOOL, .integer = value->text.p[0] == 't'};
    } else if (value->type == JSON_NUMBER) {
        node = (struct node){.type = NODE_INT, .integer = parse_int(value->text)};
        if (node.integer == NONE)
            node.type = parse_double(value->text, &node.real) ? NODE_REAL : NODE_NULL;
    }
    return tree_add(in->tree, node);
}

/* These return the place after what they read. After NULL, the cause is the tokenizer's fault, if it has one,
 * and else in failure(). */
static const char *parse_value(struct parser *in, const char *p, unsigned depth, uint32_t *node);

static const char *parse_object(struct parser *in, const char *p, unsigned depth, uint32_t dict)
{
    struct json *j = &in->json;
    struct json_value key;

    for (p = json_enter(j, p); json_key(j, &p, &key); p = json_next(j, p)) {
        uint32_t pair[2] = {add_scalar(in, &key)};
        p = parse_value(in, p, depth, &pair[1]);
        if (!p || tree_append(in->tree, dict, pair, 2))
            return NULL;
    }
    return p;
}

static const char *parse_array(struct parser *in, const char *p, unsigned depth, uint32_t list)
{
    struct json *j = &in->json;

    p = json_enter(j, p);
    if (*p == ']')
        return p + 1;

    for (;;) {
        uint32_t item;
        p = parse_value(in, p, depth, &item);
        if (!p || tree_append(in->tree, list, &item, 1))
            return NULL;

        p = json_space(j, p);
        if (*p != ',')
            return *p == ']' ? p + 1 : json_fault(j, p);
        p = json_space(j, p + 1);
    }
}

static const char *parse_value(struct parser *in, const char *p, unsigned depth, uint32_t *node)
{
    if (depth > TREE_MAX_DEPTH) {
        tree_too_deep();
        return NULL;
    }

    if (*p == '{') {
        *node = tree_add(in->tree, (struct node){.type = NODE_DICT});
        return parse_object(in, p, depth + 1, *node);
    }
    if (*p == '[') {
        *node = tree_add(in->tree, (struct node){.type = NODE_LIST});
        return parse_array(in, p, depth + 1, *node);
    }

    struct json_value value;
    p = json_value(&in->json, p, &value, depth);
    if (p)
        *node = add_scalar(in, &value);
    return p;
}

int tree_from_json(struct tree *t, struct str text)
{
    struct parser in = {.tree = t, .json = {.end = text.p + text.n, .lenient = true}};
    struct json *j = &in.json;

    const char *p = parse_value(&in, json_space(j, text.p), 0, &t->root);
    buf_free(&in.scratch);

    if (j->fault == JSON_CUT)
        return fail("the dump is cut short at byte %zu; see whether its writer was stopped", text.n);
    if (j->fault)
        return fail("the dump's JSON is broken at byte %td", j->fault_at - text.p);
    if (p && json_space(j, p) < j->end)
        return fail("more follows the dump at byte %td; a file holds one dump", p - text.p);
    return p ? 0 : -1;
}
