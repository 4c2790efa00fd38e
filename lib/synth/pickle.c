#include "synth/pickle.h"

/* The opcodes, by their names in Python's pickletools. */
enum {
    PROTO = 0x80,
    STOP = '.',
    MARK = '(',
    EMPTY_DICT = '}',
    EMPTY_LIST = ']',
    SETITEMS = 'u',
    APPENDS = 'e',
    TUPLE = 't',
    BINUNICODE = 'X',
    BINPUT = 'q',
    BINGET = 'h',
    BININT1 = 'K',
    BININT = 'J',
    LONG1 = 0x8a,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    PICKLED_NONE = 'N'
};

/* Writes the opcode, and `size` bytes of its argument, the lowest first. */
static void emit(struct pickler *p, int opcode, uint64_t argument, int size)
{
    buf_char(&p->out, (char)opcode);
    for (int i = 0; i < size; i++)
        buf_char(&p->out, (char)(argument >> 8 * i));
}

static void begin_json_value(struct pickler *p, const char *text)
{
    if (p->needs_comma)
        buf_char(&p->out, ',');
    p->needs_comma = true;
    buf_text(&p->out, text);
}

void pickler_begin(struct pickler *p)
{
    if (!p->json)
        emit(p, PROTO, 2, 1);
}

void pickler_end(struct pickler *p)
{
    buf_char(&p->out, p->json ? '\n' : STOP);
    vec_free(&p->memo);
}

void pickler_open(struct pickler *p, enum pickler_container kind)
{
    if (p->json) {
        begin_json_value(p, kind == PICKLER_DICT ? "{" : "[");
        p->needs_comma = false;
        return;
    }

    if (kind != PICKLER_TUPLE)
        buf_char(&p->out, kind == PICKLER_DICT ? EMPTY_DICT : EMPTY_LIST);
    buf_char(&p->out, MARK);
}

void pickler_close(struct pickler *p, enum pickler_container kind)
{
    static const char opcodes[] = {
        [PICKLER_DICT] = SETITEMS, [PICKLER_LIST] = APPENDS, [PICKLER_TUPLE] = TUPLE};

    if (p->json)
        buf_char(&p->out, kind == PICKLER_DICT ? '}' : ']');
    else
        buf_char(&p->out, opcodes[kind]);
    p->needs_comma = true;
}

void pickler_text(struct pickler *p, const char *text)
{
    if (p->json)
        begin_json_value(p, "\"");
    else
        emit(p, BINUNICODE, strlen(text), 4);

    buf_text(&p->out, text);
    if (p->json)
        buf_char(&p->out, '"');
}

void pickler_constant(struct pickler *p, const char *text)
{
    for (size_t i = 0; i < p->memo.n; i++)
        if (p->memo.v[i] == text) {
            emit(p, BINGET, i, 1);
            return;
        }

    pickler_text(p, text);
    if (!p->json && p->memo.n <= UINT8_MAX) {
        emit(p, BINPUT, p->memo.n, 1);
        vec_push(&p->memo, text);
    }
}

void pickler_key(struct pickler *p, const char *key)
{
    pickler_constant(p, key);
    if (p->json)
        buf_char(&p->out, ':');
    p->needs_comma = false;
}

void pickler_int(struct pickler *p, int64_t value)
{
    if (p->json) {
        begin_json_value(p, "");
        buf_int(&p->out, value);
    } else if (value >= 0 && value <= UINT8_MAX) {
        emit(p, BININT1, (uint64_t)value, 1);
    } else if (value >= INT32_MIN && value <= INT32_MAX) {
        emit(p, BININT, (uint64_t)value, 4);
    } else {
        buf_char(&p->out, (char)LONG1);
        emit(p, sizeof value, (uint64_t)value, sizeof value);
    }
}

void pickler_bool(struct pickler *p, bool value)
{
    if (p->json)
        begin_json_value(p, value ? "true" : "false");
    else
        emit(p, value ? NEWTRUE : NEWFALSE, 0, 0);
}

void pickler_none(struct pickler *p)
{
    if (p->json)
        begin_json_value(p, "null");
    else
        buf_char(&p->out, PICKLED_NONE);
}
