/* The plain values of a pickle or of JSON, in one form. A pickle can refer to a value many times, even from
 * inside itself, so whoever walks a tree goes to a fixed depth and counts the work. */
#ifndef READ_FLIGHT_TREE_H
#define READ_FLIGHT_TREE_H

#include "base/map.h"

/* A dump nests 5 deep. */
enum { TREE_MAX_DEPTH = 32 };

/* A tuple is a list. The items of a dict are its keys and values in turn. */
enum node_type { NODE_NULL, NODE_BOOL, NODE_INT, NODE_REAL, NODE_TEXT, NODE_LIST, NODE_DICT };

struct node {
    union {
        int64_t integer; /* of a bool too */
        double real;
        const char *text;
        struct {
            uint32_t first, last; /* cells; 0 when empty */
        };
    };
    uint32_t length; /* of a text */
    uint8_t type;
    uint8_t depth; /* the levels of lists and dicts below it */
    uint8_t tag;   /* 0 at first; for the walker's use */
};

/* One item of a list or dict. */
struct cell {
    uint32_t node, next;
};

/* Node 0 is null, and cell 0 ends a list. Texts point into the parsed bytes, or into `texts`. */
struct tree {
    VEC(struct node) nodes;
    VEC(struct cell) cells;
    struct intern texts;
    size_t max_items; /* nodes and cells together */
    uint32_t root;
};

/* `max_items` must be below 2^31. */
struct tree tree_new(size_t max_items);
void tree_free(struct tree *t);

HOT_INLINE uint32_t tree_add(struct tree *t, struct node node)
{
    vec_push(&t->nodes, node);
    return (uint32_t)t->nodes.n - 1;
}

/* Adds items to a list or dict. Fails at TREE_MAX_DEPTH, and at `max_items`. */
MUST_CHECK int tree_append(struct tree *t, uint32_t container, const uint32_t *items, size_t count);
/* Returns -1, with the cause. */
int tree_too_large(void);
int tree_too_deep(void);

/* Each fills a new tree, or returns -1 with the cause alone. The bytes must be fewer than 2^32. */
MUST_CHECK int tree_from_pickle(struct tree *t, struct str bytes);
/* The text must be followed as json/token.h asks. */
MUST_CHECK int tree_from_json(struct tree *t, struct str text);

/* Whether the bytes start as a pickle of protocol 2 to 5 does. */
bool starts_like_pickle(struct str bytes);

#endif
