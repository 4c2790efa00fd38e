/* A pickle as data. It knows the opcodes of protocols 2 to 5 that make plain values, and refuses all others.
 * Python's pickletools documents them. */
#include "base/message.h"
#include "base/number.h"
#include "read/flight/tree.h"

enum opcode {
    OP_MARK = '(',
    OP_EMPTY_TUPLE = ')',
    OP_STOP = '.',
    OP_BINFLOAT = 'G',
    OP_BININT = 'J',
    OP_BININT1 = 'K',
    OP_BININT2 = 'M',
    OP_NONE = 'N',
    OP_BINUNICODE = 'X',
    OP_EMPTY_LIST = ']',
    OP_APPEND = 'a',
    OP_APPENDS = 'e',
    OP_BINGET = 'h',
    OP_LONG_BINGET = 'j',
    OP_BINPUT = 'q',
    OP_LONG_BINPUT = 'r',
    OP_SETITEM = 's',
    OP_TUPLE = 't',
    OP_SETITEMS = 'u',
    OP_EMPTY_DICT = '}',
    OP_PROTO = 0x80,
    OP_TUPLE1 = 0x85,
    OP_TUPLE2 = 0x86,
    OP_TUPLE3 = 0x87,
    OP_NEWTRUE = 0x88,
    OP_NEWFALSE = 0x89,
    OP_LONG1 = 0x8a,
    OP_SHORT_BINUNICODE = 0x8c,
    OP_MEMOIZE = 0x94,
    OP_FRAME = 0x95,
};

/* The bytes of the little-endian number that follows an opcode. */
static const uint8_t argument_sizes[256] = {
    [OP_BINFLOAT] = 8, [OP_BININT] = 4,           [OP_BININT1] = 1, [OP_BININT2] = 2,     [OP_BINUNICODE] = 4,
    [OP_BINGET] = 1,   [OP_LONG_BINGET] = 4,      [OP_BINPUT] = 1,  [OP_LONG_BINPUT] = 4, [OP_PROTO] = 1,
    [OP_LONG1] = 1,    [OP_SHORT_BINUNICODE] = 1, [OP_FRAME] = 8,
};

/* The opcodes that import or call, for the message. */
static const char *const code_opcodes[256] = {
    ['c'] = "GLOBAL", [0x93] = "STACK_GLOBAL", ['R'] = "REDUCE",     ['b'] = "BUILD", ['i'] = "INST",
    ['o'] = "OBJ",    [0x81] = "NEWOBJ",       [0x92] = "NEWOBJ_EX", [0x82] = "EXT1", [0x83] = "EXT2",
    [0x84] = "EXT4",  ['P'] = "PERSID",        ['Q'] = "BINPERSID",
};

struct machine {
    struct tree *tree;
    const uint8_t *start, *at, *end;
    const uint8_t *opcode; /* the one that is being done */
    id_vec stack, memo;    /* of nodes; the memo has NO_ID in its gaps */
    id_vec marks;          /* heights of the stack */
};

bool starts_like_pickle(struct str bytes)
{
    return bytes.n >= 2 && (uint8_t)bytes.p[0] == OP_PROTO && bytes.p[1] >= 2 && bytes.p[1] <= 5;
}

static int cut_short(const struct machine *m)
{
    return fail("the dump is cut short at byte %td; see whether its writer was stopped", m->end - m->start);
}

static int damaged(const struct machine *m, const char *what)
{
    return fail("the pickle is damaged at byte %td: %s", m->opcode - m->start, what);
}

static int refuse(const struct machine *m)
{
    const char *name = code_opcodes[*m->opcode];
    if (name)
        return fail(
            "refused: the pickle asks to import or call something (%s at byte %td), which no dump does; "
            "nothing was run",
            name, m->opcode - m->start);
    return fail("refused: the pickle has opcode 0x%02x at byte %td, which no dump has", *m->opcode,
                m->opcode - m->start);
}

HOT_INLINE uint64_t take_number(struct machine *m, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number |= (uint64_t)*m->at++ << (8 * i);
    return number;
}

HOT_INLINE int push(struct machine *m, uint32_t node)
{
    vec_push(&m->stack, node);
    return m->stack.n + m->tree->nodes.n > m->tree->max_items ? tree_too_large() : 0;
}

HOT_INLINE int push_new(struct machine *m, struct node node)
{
    return push(m, tree_add(m->tree, node));
}

HOT_INLINE int push_int(struct machine *m, int64_t value)
{
    return push_new(m, (struct node){.type = NODE_INT, .integer = value});
}

/* One that does not fit 64 bits becomes null. */
static int push_long(struct machine *m, size_t size)
{
    if (size > (size_t)(m->end - m->at))
        return cut_short(m);
    if (size > sizeof(int64_t)) {
        m->at += size;
        return push(m, 0);
    }

    uint64_t bits = take_number(m, size);
    if (size && size < sizeof bits && bits >> (8 * size - 1))
        bits |= UINT64_MAX << (8 * size);
    return push_int(m, (int64_t)bits);
}

/* A float alone is big-endian. */
static int push_real(struct machine *m, uint64_t swapped)
{
    uint64_t bits = __builtin_bswap64(swapped);
    struct node node = {.type = NODE_REAL};

    memcpy(&node.real, &bits, sizeof bits);
    return push_new(m, node);
}

static int push_text(struct machine *m, size_t length)
{
    if (length > (size_t)(m->end - m->at))
        return cut_short(m);

    struct node node = {.type = NODE_TEXT, .text = (const char *)m->at, .length = (uint32_t)length};
    m->at += length;
    return push_new(m, node);
}

/* The values above the last mark, or all if there is no mark. */
static size_t reachable(const struct machine *m)
{
    return m->stack.n - (m->marks.n ? *vec_last(&m->marks) : 0);
}

/* Removes the last mark, and counts the values above it. Without a mark, more than any stack holds. */
static size_t pop_mark(struct machine *m)
{
    if (!m->marks.n)
        return SIZE_MAX;
    return m->stack.n - m->marks.v[--m->marks.n];
}

static int make_tuple(struct machine *m, size_t count)
{
    if (count > reachable(m))
        return damaged(m, "a tuple lacks its items");

    uint32_t tuple = tree_add(m->tree, (struct node){.type = NODE_LIST});
    m->stack.n -= count;
    if (count && tree_append(m->tree, tuple, m->stack.v + m->stack.n, count))
        return -1;
    return push(m, tuple);
}

/* Moves the top `count` values into the list or dict below them. */
static int add_items(struct machine *m, enum node_type type, size_t count)
{
    if (count >= reachable(m) || (type == NODE_DICT && count % 2))
        return damaged(m, "a list or dict lacks its items");

    m->stack.n -= count;
    uint32_t container = *vec_last(&m->stack);
    if (m->tree->nodes.v[container].type != type)
        return damaged(m, "items are added to what cannot hold them");
    return tree_append(m->tree, container, m->stack.v + m->stack.n, count);
}

static int remember(struct machine *m, size_t index)
{
    /* Writers number the memo in order, and each value takes a byte at least. */
    if (!reachable(m) || index > (size_t)(m->at - m->start))
        return damaged(m, "it stores a value that is not there");
    if (index > m->tree->max_items)
        return tree_too_large();

    while (m->memo.n <= index)
        vec_push(&m->memo, NO_ID);
    m->memo.v[index] = *vec_last(&m->stack);
    return 0;
}

HOT_INLINE int recall(struct machine *m, size_t index)
{
    if (index >= m->memo.n || m->memo.v[index] == NO_ID)
        return damaged(m, "it refers to a value that was not stored");
    return push(m, m->memo.v[index]);
}

HOT_INLINE int execute(struct machine *m, uint8_t opcode, uint64_t argument)
{
    switch (opcode) {
    case OP_PROTO:
    case OP_FRAME:
        return 0;
    case OP_MARK:
        vec_push(&m->marks, (uint32_t)m->stack.n);
        return m->marks.n > TREE_MAX_DEPTH ? tree_too_deep() : 0;

    case OP_NONE:
        return push(m, 0);
    case OP_NEWTRUE:
    case OP_NEWFALSE:
        return push_new(m, (struct node){.type = NODE_BOOL, .integer = opcode == OP_NEWTRUE});
    case OP_BININT:
    case OP_BININT1:
    case OP_BININT2:
        return push_int(m, (int32_t)argument);
    case OP_LONG1:
        return push_long(m, argument);
    case OP_BINFLOAT:
        return push_real(m, argument);
    case OP_BINUNICODE:
    case OP_SHORT_BINUNICODE:
        return push_text(m, argument);

    case OP_EMPTY_LIST:
    case OP_EMPTY_TUPLE:
        return push_new(m, (struct node){.type = NODE_LIST});
    case OP_EMPTY_DICT:
        return push_new(m, (struct node){.type = NODE_DICT});
    case OP_TUPLE:
        return make_tuple(m, pop_mark(m));
    case OP_TUPLE1:
    case OP_TUPLE2:
    case OP_TUPLE3:
        return make_tuple(m, (size_t)opcode - OP_TUPLE1 + 1);
    case OP_APPEND:
        return add_items(m, NODE_LIST, 1);
    case OP_APPENDS:
        return add_items(m, NODE_LIST, pop_mark(m));
    case OP_SETITEM:
        return add_items(m, NODE_DICT, 2);
    case OP_SETITEMS:
        return add_items(m, NODE_DICT, pop_mark(m));

    case OP_BINPUT:
    case OP_LONG_BINPUT:
        return remember(m, argument);
    case OP_MEMOIZE:
        return remember(m, m->memo.n);
    case OP_BINGET:
    case OP_LONG_BINGET:
        return recall(m, argument);
    default:
        return refuse(m);
    }
}

static int run(struct machine *m)
{
    while (m->at < m->end && *m->at != OP_STOP) {
        m->opcode = m->at++;
        size_t size = argument_sizes[*m->opcode];
        if (size > (size_t)(m->end - m->at))
            return cut_short(m);
        if (execute(m, *m->opcode, take_number(m, size)))
            return -1;
    }

    m->opcode = m->at;
    if (m->at == m->end)
        return cut_short(m);
    if (m->stack.n != 1 || m->marks.n)
        return damaged(m, "it ends with other than one value");
    if (starts_like_pickle(str_between((const char *)m->at + 1, (const char *)m->end)))
        return fail("more follows the dump at byte %td; a file holds one dump", m->at + 1 - m->start);

    m->tree->root = m->stack.v[0];
    return 0;
}

int tree_from_pickle(struct tree *t, struct str bytes)
{
    const uint8_t *start = (const uint8_t *)bytes.p;
    struct machine m = {.tree = t, .start = start, .at = start, .end = start + bytes.n};
    int status = run(&m);

    vec_free(&m.stack);
    vec_free(&m.memo);
    vec_free(&m.marks);
    return status;
}
