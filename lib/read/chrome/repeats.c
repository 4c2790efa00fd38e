#include "read/chrome/repeats.h"

#include "json/skeleton.h"

enum {
    FOLLOWERS = 8,
    /* Events with one template may differ in their spaces, or in the keys that nobody reads. */
    MAX_VARIANTS = 4,

    MAX_BYTES = 3 << 20,
    BYTES_OF_ENTRY = 128, /* in `by_template` */
    /* A full cache starts anew after so many events that it did not hold. */
    MISSES_UNTIL_EMPTIED = 100000,
};

/* The events that came next, the latest first. */
struct followers {
    struct repeat *of[FOLLOWERS];
};

struct repeat {
    struct skeleton skeleton;
    struct followers followers;
    struct event_template template;

    /* The skeleton marks the values of these slots, in the order of their bits. */
    uint64_t slots;
    uint8_t types[MAX_MARKED_VALUES];
};

struct variants {
    struct repeat *of[MAX_VARIANTS];
};

struct repeats {
    struct followers *expected; /* those of the last event */
    struct followers of_others; /* those of events that the cache does not hold */

    MAP(struct variants) by_template;
    size_t bytes, misses_while_full;
};

struct repeats *repeats_new(void)
{
    struct repeats *repeats = xcalloc(1, sizeof *repeats);
    repeats->expected = &repeats->of_others;
    return repeats;
}

static void empty(struct repeats *repeats)
{
    vec_each (variants, &repeats->by_template) {
        for (size_t i = 0; i < MAX_VARIANTS && variants->of[i]; i++) {
            skeleton_free(&variants->of[i]->skeleton);
            xfree(variants->of[i]);
        }
    }
    map_free(&repeats->by_template);
    *repeats = (struct repeats){.expected = &repeats->of_others};
}

void repeats_free(struct repeats *repeats)
{
    if (repeats)
        empty(repeats);
    xfree(repeats);
}

/* Makes `repeat` the first of the expected ones, in place of the one at `position`, and goes on from it. */
HOT_INLINE void follow(struct repeats *repeats, struct repeat *repeat, size_t position)
{
    struct repeat **followers = repeats->expected->of, *moved = repeat;
    for (size_t i = 0; i <= position; i++) {
        struct repeat *displaced = followers[i];
        followers[i] = moved;
        moved = displaced;
    }
    repeats->expected = &repeat->followers;
}

HOT_INLINE void fill_fields(struct fields *f, const struct repeat *repeat, const char *p,
                            const struct value_marks *marks)
{
    f->present = repeat->slots;
    size_t i = 0;
    for (uint64_t slots = repeat->slots; slots; slots &= slots - 1, i++) {
        struct str text = str_between(p + marks->offsets[2 * i], p + marks->offsets[2 * i + 1]);
        f->slots[__builtin_ctzll(slots)] = (struct json_value){text, repeat->types[i], 0};
    }
}

const char *repeats_take(struct chrome_part *part, const char *p, const char *window_end,
                         enum event_result *result)
{
    struct repeats *repeats = part->repeats;
    struct repeat *repeat;

    for (size_t i = 0; i < FOLLOWERS && (repeat = repeats->expected->of[i]); i++) {
        struct value_marks marks;
        const char *end = skeleton_match(&repeat->skeleton, p, window_end, &marks);
        if (!end)
            continue;

        struct fields f;
        fill_fields(&f, repeat, p, &marks);
        follow(repeats, repeat, i);
        *result = add_by_template(part, &f, &repeat->template);
        return end;
    }
    return NULL;
}

static void add_holes(struct skeleton *skeleton, struct str text, uint64_t free_slots)
{
    struct json_value key, value, argument;
    struct json_walk members = json_walk(&(struct json_value){text, JSON_OBJECT, 0});

    while (json_step(&members, &key, &value)) {
        unsigned slot = event_slot(&key);
        if (free_slots & BIT(slot))
            skeleton_add_hole(skeleton, text, &value);
        if (slot != S_args || value.type != JSON_OBJECT)
            continue;

        for (struct json_walk arguments = json_walk(&value); json_step(&arguments, &key, &argument);)
            if (free_slots & BIT(arg_slot(&key)))
                skeleton_add_hole(skeleton, text, &argument);
    }
}

static void mark_values(struct repeat *repeat, struct str text, const struct fields *f)
{
    int16_t *offsets = repeat->skeleton.marks.offsets;
    size_t i = 0;
    for (uint64_t slots = repeat->slots; slots; slots &= slots - 1, i++) {
        const struct json_value *value = &f->slots[__builtin_ctzll(slots)];
        repeat->types[i] = (uint8_t)value->type;
        offsets[2 * i] = (int16_t)(value->text.p - text.p);
        offsets[2 * i + 1] = (int16_t)(value->text.p + value->text.n - text.p);
    }
}

static struct repeat *repeat_new(struct str text, const struct fields *f,
                                 const struct event_template *template)
{
    struct template_slots slots = template_slots[template->sort];
    uint64_t first_args = (BIT(MIN(f->arg_count, (size_t)FIRST_ARGS)) - 1) << S_FIRST_ARG;
    struct repeat *repeat = xcalloc(1, sizeof *repeat);
    repeat->template = *template;
    repeat->slots = slots.varying & (f->present | first_args);

    skeleton_init(&repeat->skeleton, text);
    add_holes(&repeat->skeleton, text, slots.varying | slots.unused | template->also_unused | BIT(S_IGNORED));
    mark_values(repeat, text, f);
    return repeat;
}

/* An event gets a skeleton when its template comes for the second time, since many never do. */
static struct repeat *find_or_add(struct repeats *repeats, struct str text, const char *window_end,
                                  const struct fields *f, const struct event_template *template)
{
    const struct event *event = &template->event;
    struct str key =
        KEY((int64_t)event->name << 24 ^ event->lane, (int64_t)event->detail << 24 ^ template->arg_details[0],
            (int64_t)f->present, event->category << 8 | (uint8_t) template->phase);
    bool has_room = repeats->bytes < MAX_BYTES;
    size_t known = repeats->by_template.n;
    struct variants *variants =
        has_room ? map_at(&repeats->by_template, key) : map_find(&repeats->by_template, key);
    if (!variants || repeats->by_template.n > known) {
        repeats->bytes += variants ? BYTES_OF_ENTRY : 0;
        return NULL;
    }

    size_t i = 0;
    for (struct value_marks marks; i < MAX_VARIANTS && variants->of[i]; i++)
        if (skeleton_match(&variants->of[i]->skeleton, text.p, window_end, &marks))
            return variants->of[i];
    if (i == MAX_VARIANTS || !has_room)
        return NULL;

    struct repeat *repeat = variants->of[i] = repeat_new(text, f, template);
    repeats->bytes += sizeof *repeat + 2 * text.n + repeat->skeleton.holes.cap * sizeof(struct hole);
    return repeat;
}

void repeats_learn(struct repeats *repeats, struct str text, const char *window_end, const struct fields *f,
                   const struct event_template *template)
{
    struct repeat *repeat = NULL;
    if (template->sort != SORT_UNREPEATABLE && text.n <= MAX_SKELETON_LENGTH)
        repeat = find_or_add(repeats, text, window_end, f, template);

    if (repeat)
        follow(repeats, repeat, FOLLOWERS - 1);
    else if (repeats->bytes >= MAX_BYTES && ++repeats->misses_while_full == MISSES_UNTIL_EMPTIED)
        empty(repeats);
    else
        repeats->expected = &repeats->of_others;
}
