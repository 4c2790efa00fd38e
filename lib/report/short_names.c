#include "report/short_names.h"

#include "base/bare_name.h"
#include "base/sort.h"

/* In bytes: what is kept before and after a point where two names differ, and the shortest cut worth an
 * ellipsis.
 */
enum { BEFORE_PARTING = 8, AFTER_PARTING = 22, SHORTEST_CUT = 6 };

/* In bytes, without its first folders. A longer one is cut as any name is. */
enum { LONGEST_FRAME = 160 };

struct entry {
    struct str text;
    uint32_t number;
    size_t shared; /* bytes in common with the entry before it */
};

SORT_DEFINE(sort_entries, struct entry, str_compare(a->text, b->text) < 0)

static size_t common_length(struct str a, struct str b)
{
    size_t n = 0;
    while (n < a.n && n < b.n && a.p[n] == b.p[n])
        n++;
    return n;
}

/* The offsets past `head` at which one entry first differs from any other, in order. */
static int_vec partings_of(const struct entry *entries, size_t count, size_t which, size_t head)
{
    int_vec offsets = {0};

    size_t shared = SIZE_MAX;
    for (size_t i = which; i > 0 && entries[i].shared >= head; i--) {
        if (entries[i].shared < shared) {
            shared = entries[i].shared;
            vec_push(&offsets, (int64_t)shared);
        }
    }

    shared = SIZE_MAX;
    for (size_t i = which + 1; i < count && entries[i].shared >= head; i++) {
        if (entries[i].shared < shared) {
            shared = entries[i].shared;
            vec_push(&offsets, (int64_t)shared);
        }
    }

    sort_ints(offsets.v, offsets.n);
    return offsets;
}

/* The first start of a character at or after `offset`. */
static size_t character_start(struct str text, size_t offset)
{
    while (offset < text.n && (text.p[offset] & 0xc0) == 0x80)
        offset++;
    return MIN(offset, text.n);
}

/* Adds the text from `from` to `to`, where all before `*done` has been dealt with. */
static void keep(struct buf *out, struct str text, size_t *done, size_t from, size_t to)
{
    from = character_start(text, from);
    to = character_start(text, to);
    if (from >= *done + SHORTEST_CUT)
        buf_text(out, "…");
    else
        from = *done;

    if (to > from)
        buf_add(out, (struct str){text.p + from, to - from});
    *done = MAX(*done, to);
}

/* Of a frame's path, as in "a/b/model.py(7): forward", the first folders say least. Returns those. */
static struct str dull_folders(struct str text)
{
    enum { KEPT_PARTS = 2 }; /* the file and its folder */
    const char *end = str_find(text, ".py("), *start = end;
    if (!end)
        return (struct str){0};

    while (start > text.p && start[-1] != ' ')
        start--;
    for (int slashes = 0; end > start && slashes < KEPT_PARTS;)
        slashes += *--end == '/';
    return str_between(start, end);
}

static char *shorten(struct str text, const int_vec *partings, size_t head)
{
    struct buf out = {0};
    size_t done = 0;

    struct str dull = text.n > head ? dull_folders(text) : (struct str){0};
    if (dull.p && text.n - dull.n <= LONGEST_FRAME) {
        size_t start = (size_t)(dull.p - text.p);
        keep(&out, text, &done, 0, start);
        keep(&out, text, &done, start + dull.n, text.n);
    } else {
        keep(&out, text, &done, 0, head);
    }
    vec_each (parting, partings)
        keep(&out, text, &done, (size_t)MAX(*parting - BEFORE_PARTING, 0), (size_t)*parting + AFTER_PARTING);
    keep(&out, text, &done, text.n, text.n);

    char *result = str_copy(buf_str(&out));
    buf_free(&out);
    return result;
}

/* Of a long kernel's name. The result stands in `texts`. */
static struct str without_namespaces(struct intern *texts, struct str name, size_t head)
{
    if (name.n <= head || !str_starts(name, "void "))
        return name;

    struct buf bare = {0};
    buf_bare_name(&bare, name);
    uint32_t id = intern_add(texts, buf_str(&bare));
    buf_free(&bare);
    return intern_text(texts, id);
}

short_names shorten_names(const struct intern *names, size_t head)
{
    VEC(struct entry) entries = {0};
    struct intern bare = {0};
    short_names result = {0};
    for (uint32_t i = 0; i < names->items.n; i++) {
        vec_push(&entries,
                 (struct entry){.text = without_namespaces(&bare, intern_text(names, i), head), .number = i});
        vec_push(&result, NULL);
    }

    sort_entries(entries.v, entries.n);
    for (size_t i = 1; i < entries.n; i++)
        entries.v[i].shared = common_length(entries.v[i - 1].text, entries.v[i].text);

    for (size_t i = 0; i < entries.n; i++) {
        int_vec partings = partings_of(entries.v, entries.n, i, head);
        result.v[entries.v[i].number] = shorten(entries.v[i].text, &partings, head);
        vec_free(&partings);
    }

    vec_free(&entries);
    intern_free(&bare);
    return result;
}

void short_names_free(short_names *names)
{
    vec_each (name, names)
        xfree(*name);
    vec_free(names);
}
