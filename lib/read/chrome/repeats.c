/* The first skeleton to try is the one that came after the same few events last time. If it fails, a search
 * begins at the skeleton that is filed under the text's first bytes. Where the text leaves a skeleton, the
 * place and the byte say which to try next, so the skeletons form a trie. The tables hold only guesses: a
 * collision costs one more try. */
#include "read/chrome/repeats.h"

#include "json/skeleton.h"

enum {
    /* Events with one template may differ in their spaces, or in the keys that nobody reads. */
    MAX_VARIANTS = 4,
    MAX_TRIES = 16,
    HEAD_LENGTH = 6 * SCAN_WIDTH, /* as a rule it reaches into the name, and not to the duration */

    TABLE_BITS = 15,
    CONTEXT_EVENTS = 4,
    KEY_BITS = 10,

    CACHE_LINE = 64,
    MAX_BYTES = 3 << 20,
    BYTES_OF_ENTRY = 64, /* in `by_template` */
    /* A full cache starts anew after so many events that it did not hold. */
    MISSES_UNTIL_EMPTIED = 100000,
};

/* The cache line of the arena at which a repeat starts, or 0 for none. */
typedef uint16_t repeat_id;
_Static_assert(MAX_BYTES / CACHE_LINE <= UINT16_MAX, "an id must reach all of the arena");

struct repeat {
    struct event_template template;
    uint64_t slots; /* those that the template needs of each event; all are holes */
    struct skeleton skeleton;
    char text[];
};

struct variants {
    repeat_id of[MAX_VARIANTS];
};

struct repeats {
    uint64_t context; /* a hash of the last CONTEXT_EVENTS */
    repeat_id by_context[1 << TABLE_BITS];
    repeat_id trie[1 << TABLE_BITS];
    repeat_id *dead_end; /* where the last search gave up */

    /* By a key's hash: its number has differed between events of one template. */
    bool varies[1 << KEY_BITS];

    MAP(struct variants) by_template;
    size_t used, misses_while_full;
    char *arena;
};

static size_t spread(uint64_t key, int bits)
{
    return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

static struct repeat *repeat_at(const struct repeats *repeats, repeat_id id)
{
    return (void *)(repeats->arena + (size_t)id * CACHE_LINE);
}

struct repeats *repeats_new(void)
{
    struct repeats *repeats = xcalloc(1, sizeof *repeats);
    repeats->arena = xrealloc(NULL, MAX_BYTES, 1);
    repeats->used = CACHE_LINE;
    return repeats;
}

static void empty(struct repeats *repeats)
{
    memset(repeats->by_context, 0, sizeof repeats->by_context);
    memset(repeats->trie, 0, sizeof repeats->trie);
    map_free(&repeats->by_template);
    repeats->used = CACHE_LINE;
    repeats->misses_while_full = 0;
}

void repeats_free(struct repeats *repeats)
{
    if (!repeats)
        return;

    map_free(&repeats->by_template);
    xfree(repeats->arena);
    xfree(repeats);
}

HOT_INLINE repeat_id *expected(struct repeats *repeats, uint64_t context)
{
    return &repeats->by_context[spread(context, TABLE_BITS)];
}

HOT_INLINE uint64_t context_after(uint64_t context, repeat_id id)
{
    return context << 64 / CONTEXT_EVENTS | id;
}

HOT_INLINE void follow(struct repeats *repeats, repeat_id id)
{
    *expected(repeats, repeats->context) = id;
    repeats->context = context_after(repeats->context, id);
}

/* The file's bytes push all else out of the processor's cache. So while one event is read, this fetches the
 * repeat that is expected after it, and the entry that names the one after that. */
HOT_INLINE void fetch_ahead(struct repeats *repeats, repeat_id id)
{
    uint64_t context = context_after(repeats->context, id);
    repeat_id next = *expected(repeats, context);
    const struct repeat *repeat = repeat_at(repeats, next);

    __builtin_prefetch(expected(repeats, context_after(context, next)));
#pragma GCC unroll 3
    for (size_t line = 0; line < 3; line++) {
        __builtin_prefetch((const char *)repeat + line * CACHE_LINE);
        __builtin_prefetch(repeat->text + line * CACHE_LINE);
    }
}

/* It is blind to digits, since times and ids may stand there. */
static uint64_t hash_head(const char *p, const char *window_end)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < HEAD_LENGTH && window_end - p >= HEAD_LENGTH; i += SCAN_WIDTH) {
        scan_bytes bytes = scan_load(p + i);
        bytes &= ~scan_digits(bytes);

        uint64_t words[2];
        memcpy(words, &bytes, sizeof words);
        hash = (hash << 5 | hash >> 59) + words[0] + words[1] * 0xff51afd7ed558ccdU;
    }
    return hash ^ hash >> 32;
}

HOT_INLINE const char *match(struct repeat *repeat, const char *p, const char *window_end, struct fields *f,
                             struct misfit *misfit)
{
    return skeleton_match(&repeat->skeleton, p, window_end, (struct hole_values){f->slots, f->whole_digits},
                          misfit);
}

/* Returns the end of the event and sets `id`, or returns NULL. */
static const char *search(struct repeats *repeats, const char *p, const char *window_end, struct fields *f,
                          repeat_id *id)
{
    uint64_t key = hash_head(p, window_end);

    for (uint64_t try = 0; try < MAX_TRIES; try++) {
        repeats->dead_end = &repeats->trie[spread(key, TABLE_BITS)];
        if (!(*id = *repeats->dead_end))
            break;

        struct misfit misfit = {.at = p};
        const char *end = match(repeat_at(repeats, *id), p, window_end, f, &misfit);
        if (end)
            return end;
        key = try << 40 | (uint64_t)*id << 24 | misfit.offset << 8 | (uint8_t)*misfit.at;
    }
    return NULL;
}

const char *repeats_take(struct chrome_part *part, const char *p, const char *window_end,
                         enum event_result *result)
{
    struct repeats *repeats = part->repeats;
    repeat_id id = *expected(repeats, repeats->context);
    struct fields f;
    struct misfit misfit = {.at = p};
    fetch_ahead(repeats, id);

    const char *end = id ? match(repeat_at(repeats, id), p, window_end, &f, &misfit) : NULL;
    if (!end && !(end = search(repeats, p, window_end, &f, &id)))
        return NULL;

    const struct repeat *repeat = repeat_at(repeats, id);
    follow(repeats, id);
    f.present = repeat->slots;
    *result = add_by_template(part, &f, &repeat->template);
    return end;
}

/* Steps through the members of a repeat's event and of its arguments whose values may be holes. */
struct free_values {
    struct json_walk members, arguments;
    bool in_arguments;
    uint64_t slots;
    struct json_value key, value;
};

static struct free_values free_values_of(const struct repeat *repeat)
{
    struct template_slots slots = template_slots[repeat->template.sort];
    return (struct free_values){
        .members = json_walk(&(struct json_value){repeat->skeleton.text, JSON_OBJECT, 0}),
        .slots = slots.varying | slots.unused | repeat->template.also_unused | BIT(S_IGNORED)};
}

static bool next_free_value(struct free_values *walk)
{
    for (;;) {
        walk->in_arguments = walk->in_arguments && json_step(&walk->arguments, &walk->key, &walk->value);
        if (!walk->in_arguments && !json_step(&walk->members, &walk->key, &walk->value))
            return false;

        unsigned slot = walk->in_arguments ? arg_slot(&walk->key) : event_slot(&walk->key);
        if (walk->slots & BIT(slot))
            return true;
        if (slot == S_args && walk->value.type == JSON_OBJECT) {
            walk->arguments = json_walk(&walk->value);
            walk->in_arguments = true;
        }
    }
}

static bool *key_varies(struct repeats *repeats, const struct json_value *key)
{
    return &repeats->varies[spread(hash_bytes(key->text), KEY_BITS)];
}

static uint64_t needed_slots(const struct fields *f, const struct event_template *template)
{
    uint64_t present = f->present;
    for (size_t i = 0; template->sort == SORT_COUNTER && i < FIRST_ARGS; i++)
        if (template->arg_details[i] != NO_ID)
            present |= BIT(S_FIRST_ARG + i);
    return present & template_slots[template->sort].varying;
}

/* The one of `slots` whose value starts at `p`, or S_IGNORED. */
static unsigned slot_at(const struct fields *f, uint64_t slots, const char *p)
{
    for (; slots; slots &= slots - 1)
        if (f->slots[__builtin_ctzll(slots)].text.p == p)
            return (unsigned)__builtin_ctzll(slots);
    return S_IGNORED;
}

/* A value that nobody reads stays fixed text until it is seen to vary. Returns whether all the needed ones
 * are holes. `f` is of the event at `p`, of which the skeleton has a copy. */
static bool add_holes(struct repeats *repeats, struct repeat *repeat, const char *p, const struct fields *f)
{
    uint64_t missing = repeat->slots;

    for (struct free_values walk = free_values_of(repeat); next_free_value(&walk);) {
        unsigned slot = slot_at(f, missing, p + (walk.value.text.p - repeat->text));
        bool wanted = slot != S_IGNORED || *key_varies(repeats, &walk.key);
        if (wanted && skeleton_add_hole(&repeat->skeleton, &walk.value, slot))
            missing &= ~BIT(slot);
    }
    return !missing;
}

/* Makes a hole of the value at this offset of the skeleton's text, if that may be one. */
static bool add_hole_at(struct repeats *repeats, struct repeat *repeat, size_t offset)
{
    const char *p = repeat->text + offset;

    for (struct free_values walk = free_values_of(repeat); next_free_value(&walk);) {
        if (p < walk.value.text.p || p > walk.value.text.p + walk.value.text.n)
            continue;

        *key_varies(repeats, &walk.key) |= is_digit(*walk.value.text.p);
        return skeleton_add_hole(&repeat->skeleton, &walk.value, S_IGNORED);
    }
    return false;
}

/* Whether the event at `p` fits, with more holes if need be. */
static bool make_fit(struct repeats *repeats, struct repeat *repeat, const char *p, const char *window_end)
{
    struct fields f;
    struct misfit misfit = {.at = p};

    while (!match(repeat, p, window_end, &f, &misfit))
        if (!add_hole_at(repeats, repeat, misfit.offset))
            return false;
    return true;
}

static bool is_full(const struct repeats *repeats)
{
    return repeats->used + repeats->by_template.n * BYTES_OF_ENTRY + sizeof(struct repeat) +
               MAX_SKELETON_LENGTH + SKELETON_STRIDE >
           MAX_BYTES;
}

/* 0 if the event can have no skeleton. */
static repeat_id add_repeat(struct repeats *repeats, struct str text, const struct fields *f,
                            const struct event_template *template)
{
    repeat_id id = (repeat_id)(repeats->used / CACHE_LINE);
    struct repeat *repeat = repeat_at(repeats, id);
    repeat->template = *template;
    repeat->slots = needed_slots(f, template);

    memset(mempcpy(repeat->text, text.p, text.n), 0, SKELETON_STRIDE);
    skeleton_init(&repeat->skeleton, (struct str){repeat->text, text.n});
    if (!add_holes(repeats, repeat, text.p, f))
        return 0;

    repeats->used += (sizeof *repeat + text.n + SKELETON_STRIDE + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return id;
}

/* An event gets a skeleton when its template comes for the second time, since many never do. */
static repeat_id find_or_add(struct repeats *repeats, struct str text, const char *window_end,
                             const struct fields *f, const struct event_template *template)
{
    const struct event *event = &template->event;
    struct str key =
        KEY((int64_t)event->name << 24 ^ event->lane, (int64_t)event->detail << 24 ^ template->arg_details[0],
            (int64_t)f->present, event->category << 8 | (uint8_t) template->phase);
    bool has_room = !is_full(repeats);
    size_t known = repeats->by_template.n;
    struct variants *variants =
        has_room ? map_at(&repeats->by_template, key) : map_find(&repeats->by_template, key);
    if (!variants || repeats->by_template.n > known)
        return 0;

    size_t i = 0;
    for (; i < MAX_VARIANTS && variants->of[i]; i++)
        if (make_fit(repeats, repeat_at(repeats, variants->of[i]), text.p, window_end))
            return variants->of[i];
    if (i == MAX_VARIANTS || !has_room)
        return 0;
    return variants->of[i] = add_repeat(repeats, text, f, template);
}

void repeats_learn(struct repeats *repeats, struct str text, const char *window_end, const struct fields *f,
                   const struct event_template *template)
{
    repeat_id id = 0;
    if (template->sort != SORT_UNREPEATABLE && text.n <= MAX_SKELETON_LENGTH)
        id = find_or_add(repeats, text, window_end, f, template);

    follow(repeats, id);
    if (id)
        *repeats->dead_end = id;
    else if (is_full(repeats) && ++repeats->misses_while_full == MISSES_UNTIL_EMPTIED)
        empty(repeats);
}
