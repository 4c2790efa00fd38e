#include "record/record.h"

#include <ctype.h>
#include <math.h>

#include "base/message.h"
#include "json/guess.h"

#define FIELD_TEXT(name) {#name, sizeof #name - 1},
static const struct str field_names[FIELD_COUNT] = {{"", 0}, RECORD_FIELDS(FIELD_TEXT)};
_Static_assert(FIELD_COUNT <= 64, "a record's `present` has a bit for each field");

/* A message shows this many bytes of a value that it refuses, and of text that is no JSON. */
enum { LONGEST_QUOTE = 60, LONGEST_EXCERPT = 16 };

const char *const kind_names[KIND_COUNT] = {"compute", "comm",   "copy", "control",    "op",   "runtime",
                                            "queue",   "python", "step", "annotation", "other"};
const struct json_value json_null = {{"", 0}, JSON_NULL, 0};

struct field_name field_named(struct str name)
{
    enum field field = FIELD_COUNT - 1;
    while (field != F_OTHER && !str_equal(field_names[field], name))
        field--;
    return (struct field_name){name, field};
}

static int explain(const struct json *j, struct str line)
{
    if (j->fault == JSON_TOO_DEEP)
        return fail("nesting is deeper than the limit of %d", JSON_MAX_DEPTH);
    if (j->fault == JSON_CUT)
        return fail(
            "the line ends inside its record (jq needs -c, and a profile must go through trace-read first)");

    /* Cut before any byte past ASCII, so that no character is split. */
    struct str near = {j->fault_at, 0};
    while (near.n < LONGEST_EXCERPT && near.p + near.n < j->end && isascii(near.p[near.n]))
        near.n++;
    return fail("not valid JSON at column %zu: %.*s", (size_t)(j->fault_at - line.p) + 1, STR_ARG(near));
}

static unsigned field_of(const struct json_value *key)
{
    struct buf scratch = {0};
    enum field field = field_named(json_plain(key, &scratch)).field;
    buf_free(&scratch);
    return field;
}

int record_parse(struct record *r, struct str line)
{
    static _Thread_local struct key_guesses guesses;
    struct json j = {.end = line.p + line.n};
    struct guided keys = {&guesses, 0, field_of, 0};

    r->line = line;
    r->members.n = 0;
    r->present = 0;
    r->faulty = false;

    const char *p = json_space(&j, line.p);
    if (unlikely(*p == '['))
        return fail("not a record but a list: a profile must go through trace-read first, and a list of "
                    "records through jq -c '.[]'");
    if (unlikely(*p != '{'))
        return fail("not a record: each line must be one JSON object (a profile or table must go through "
                    "trace-read first)");

    /* There is always room for one more member, so that its key is read in place. */
    uint64_t present = 0;
    size_t count = 0;
    vec_reserve(&r->members, 1);
    while (json_guided_key(&j, &keys, &p, &r->members.v[count].key)) {
        present |= UINT64_C(1) << keys.slot;
        r->index[keys.slot] = (uint32_t)count;
        p = json_value(&j, p, &r->members.v[count].value, 1);
        count++;
        vec_reserve(&r->members, count + 1);
    }

    if (unlikely(!p))
        return explain(&j, line);
    if (unlikely(p != j.end) && json_spaces(&j, p) != j.end)
        return fail("more follows the record, from column %zu; each must end with a line feed, and no comma",
                    (size_t)(p - line.p) + 1);

    r->members.n = count;
    r->present = present;
    return 0;
}

void record_free(struct record *r)
{
    vec_free(&r->members);
    buf_free(&r->scratch);
}

/* Out of line, so that the search stays a tight loop. */
__attribute__((noinline)) static bool escaped_key_is(const struct json_value *key, struct str name)
{
    struct buf scratch = {0};
    bool same = str_equal(json_plain(key, &scratch), name);
    buf_free(&scratch);
    return same;
}

/* Of two members with one key, the last counts, as in jq. */
const struct json_value *record_search(const struct record *r, struct str name)
{
    for (size_t i = r->members.n; i--;) {
        const struct member *member = &r->members.v[i];
        if (unlikely(member->key.flags) ? escaped_key_is(&member->key, name)
                                        : str_equal(member->key.text, name))
            return &member->value;
    }
    return &json_null;
}

int record_refuse(struct record *r, struct str name, const struct json_value *value, const char *wanted)
{
    if (r->faulty) /* the first cause stands */
        return -1;
    r->faulty = true;

    if (value->type == JSON_NULL)
        return fail("the field %.*s is missing; it must be %s", STR_ARG(name), wanted);

    const char *quote = value->type == JSON_STRING ? "\"" : "";
    struct str shown = {value->text.p, MIN(value->text.n, (size_t)LONGEST_QUOTE)};
    return fail("the field %.*s is %s%.*s%s; it must be %s", STR_ARG(name), quote, STR_ARG(shown), quote,
                wanted);
}

HOT_INLINE int64_t int_view(struct record *r, const struct json_value *value, struct str name)
{
    if (value->type == JSON_NULL)
        return NONE;

    int64_t number = parse_int(value->text);
    if (unlikely(number == NONE))
        number = parse_scaled(value->text, 0);
    if (unlikely(number == NONE))
        record_refuse(r, name, value, "a number that fits 64 bits");
    return number;
}

int64_t record_int(struct record *r, enum field field)
{
    return int_view(r, record_get(r, field), field_names[field]);
}

int64_t record_int_named(struct record *r, const char *name)
{
    struct str key = str_of(name);
    return int_view(r, record_search(r, key), key);
}

double record_real(struct record *r, const char *name)
{
    const struct json_value *value = record_field(r, name);
    double number = NAN;
    if (value->type != JSON_NULL && !parse_double(value->text, &number))
        record_refuse(r, str_of(name), value, "a number");
    return number;
}

uint64_t record_id(struct record *r, enum field field)
{
    const struct json_value *value = record_get(r, field);
    uint64_t id = 0;
    if (value->type == JSON_NULL || parse_unsigned(value->text, &id))
        return id;

    /* Such as 1e6, which jq may leave. */
    int64_t number = parse_scaled(value->text, 0);
    if (number < 0)
        record_refuse(r, field_names[field], value, "a whole number, 0 or more");
    return (uint64_t)number;
}

int64_t record_rank(struct record *r)
{
    int64_t rank = record_int(r, F_rank);
    return rank == NONE ? 0 : rank;
}

void record_times(struct record *r, int64_t *ts, int64_t *dur)
{
    *ts = record_int(r, F_ts);
    *dur = record_int(r, F_dur);
    if (*dur == NONE)
        *dur = 0;

    int64_t end;
    if (*ts == NONE)
        record_refuse(r, STR("ts"), record_get(r, F_ts), "a time in nanoseconds");
    else if (*dur < 0 || __builtin_add_overflow(*ts, *dur, &end))
        record_refuse(r, STR("dur"), record_get(r, F_dur), "a duration in nanoseconds, 0 or more");
}

enum kind record_kind(const struct record *r)
{
    struct str text = record_get(r, F_kind)->text;
    if (!text.n)
        return KIND_OTHER;

    /* The first letter spares most of the comparisons. */
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (text.p[0] == kind_names[kind][0] && str_is(text, kind_names[kind]))
            return kind;

    warning(1, "took a span of an unknown kind for `other`; tracepipe(5) lists the kinds");
    return KIND_OTHER;
}

bool record_true(const struct json_value *value)
{
    return str_is(value->text, "true") || (value->type == JSON_NUMBER && !str_is(value->text, "0"));
}

uint32_t record_name(struct record *r, const struct json_value *value, struct intern *names)
{
    return value->type == JSON_NULL ? 0 : name_add(names, record_text(r, value));
}
