/* Tokenizes one event of a Chrome trace. It allocates nothing, and only notes where the wanted fields stand;
 * what they mean is settled once the event is known to be whole. */
#include "read/chrome/repeats.h"
#include "json/guess.h"

#define AS_TEST(id, name) \
    if (str_is(key->text, name)) \
        return S_##id;

unsigned event_slot(const struct json_value *key)
{
    EVENT_FIELDS(AS_TEST)
    return str_is(key->text, "args") ? S_args : S_IGNORED;
}

unsigned arg_slot(const struct json_value *key)
{
    ARG_FIELDS(AS_TEST)
    return S_IGNORED;
}

HOT_INLINE const char *scan_args(struct fields *f, struct key_guesses *guesses, struct json *j,
                                 const char *start, unsigned depth)
{
    struct json_value key;
    struct guided keys = {guesses, 0, arg_slot, 0};
    const char *p = start;

    while (json_guided_key(j, &keys, &p, &key)) {
        unsigned slot = keys.slot;
        f->present |= BIT(slot);
        p = json_value(j, p, &f->slots[slot], depth);
        if (f->arg_count < FIRST_ARGS && p) {
            f->first_keys[f->arg_count] = key;
            f->slots[S_FIRST_ARG + f->arg_count] = f->slots[slot];
        }
        f->arg_count++;
    }
    if (p)
        f->slots[S_args] = (struct json_value){str_between(start, p), JSON_OBJECT, 0};
    return p;
}

/* A time that is known to be a plain number is converted faster. */
HOT_INLINE void note_plain_time(struct fields *f, enum slot slot)
{
    const struct json_value *value = &f->slots[slot];
    if (!field_present(f, slot) || value->type != JSON_NUMBER)
        return;

    const char *point = json_digits(value->text.p), *end = value->text.p + value->text.n;
    if (point - value->text.p <= MAX_PLAIN_DIGITS &&
        (point == end || (*point == '.' && json_digits(point + 1) == end)))
        f->whole_digits[slot] = (uint8_t)(point - value->text.p);
}

static const char *scan_event(struct fields *f, struct json *j, const char *p, unsigned depth)
{
    static _Thread_local struct key_guesses guesses[2]; /* of events, and of their arguments */
    struct guided keys = {&guesses[0], 0, event_slot, 0};
    struct json_value key;
    f->present = f->arg_count = 0;
    memset(f->whole_digits, 0, sizeof f->whole_digits);

    while (json_guided_key(j, &keys, &p, &key)) {
        unsigned slot = keys.slot;
        f->present |= BIT(slot);
        if (slot == S_args && *p == '{')
            p = scan_args(f, &guesses[1], j, p, depth + 1);
        else
            p = json_value(j, p, &f->slots[slot], depth);
    }
    f->present &= ~BIT(S_IGNORED);
    return p;
}

const char *chrome_event(struct chrome_part *part, struct json *j, const char *p, enum event_result *result)
{
    struct fields f;
    const char *end = scan_event(&f, j, p, part && part->in_object ? 3 : 2);
    if (!end)
        return NULL;

    note_plain_time(&f, S_ts);
    note_plain_time(&f, S_dur);

    struct event_template template = {.sort = SORT_UNREPEATABLE};
    const struct json_value *phase = field_at(&f, S_ph);
    if (phase->type != JSON_STRING || !phase->text.n)
        *result = f.present ? EVENT_NO_PHASE : EVENT_UNUSABLE;
    else
        *result = part ? add_new_event(part, &f, phase->text.p[0], &template) : EVENT_READ;

    if (part && part->repeats) {
        if (*result != EVENT_READ || j->flaws || keeps_args(part, template.event.category))
            template.sort = SORT_UNREPEATABLE;
        repeats_learn(part->repeats, str_between(p, end), j->end, &f, &template);
    }
    return end;
}
