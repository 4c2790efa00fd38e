/* Which dump of the flight recorder is which rank's. A dump does not say, so its name must. Dumps are never
 * renumbered, since the ranks that they list would no longer fit. */
#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/message.h"
#include "base/sort.h"
#include "discover/planner.h"

static bool is_letter(char c)
{
    return isalpha((unsigned char)c);
}

/* The path without extensions that have no digit, such as .json.gz. */
static struct str stem_of(const char *path)
{
    struct str stem = str_of(path);

    for (size_t n = stem.n; n > 0 && (is_letter(path[n - 1]) || path[n - 1] == '.'); n--)
        if (path[n - 1] == '.')
            stem.n = n - 1;
    return stem;
}

static struct str without_last(struct str text, bool (*is_dropped)(char))
{
    while (text.n && is_dropped(text.p[text.n - 1]))
        text.n--;
    return text;
}

static bool is_figure(char c)
{
    return is_digit(c);
}

static bool is_no_letter(char c)
{
    return !is_letter(c);
}

static int64_t as_rank(int64_t number)
{
    return number >= 0 && number <= INT32_MAX ? number : NONE;
}

static int64_t last_number(const char *path)
{
    struct str stem = stem_of(path_base(path));
    return as_rank(parse_leading(str_after(stem, without_last(stem, is_figure).n)));
}

/* The number after the word "rank", where a host's name follows it: rank_3.node01. */
static int64_t rank_before_host(const char *path)
{
    struct str name = stem_of(path_base(path));
    const char *word = str_find_nocase(name, "rank"), *end = name.p + name.n;
    if (!word)
        return NONE;

    const char *digits = word + strlen("rank");
    digits += digits < end && (*digits == '_' || *digits == '-');
    const char *after = digits;
    while (after < end && is_digit(*after))
        after++;
    return after + 1 < end && is_letter(after[1]) ? as_rank(parse_leading(str_between(digits, after))) : NONE;
}

/* The name ends in the rank, unless that number is part of a word, as in node01, and the rank stands before.
 */
static int64_t rank_in_name(const char *path)
{
    struct str before = without_last(stem_of(path_base(path)), is_figure);
    bool ends_in_word = before.n && is_letter(before.p[before.n - 1]) && !str_ends(before, "rank");

    if ((ends_in_word || last_number(path) == NONE) && rank_before_host(path) != NONE)
        return rank_before_host(path);
    return last_number(path);
}

bool name_has_rank(const char *path)
{
    return rank_in_name(path) != NONE;
}

void add_dump(struct planner *plan, struct profile *p, size_t operand)
{
    profile_rest(p);
    p->format = &flight_format;
    p->rank = rank_in_name(p->path);
    if (p->rank == NONE) {
        struct profile around = profile_new(p->path);
        p->rank = layout_look(&plan->layout, &around, NONE).rank;
        profile_free(&around);
    }

    vec_push(&plan->dumps, (struct found_dump){*p, operand});
    *p = (struct profile){0};
}

void add_damaged_dump(struct planner *plan, const char *path, size_t operand)
{
    struct profile p = profile_new(path);
    add_dump(plan, &p, operand);
}

void add_possible_dump(struct planner *plan, const char *path)
{
    if (name_has_rank(path))
        vec_push(&plan->possible_dumps, xstrdup(path));
}

/* A host's name may stand at either end of what comes before the rank, so two names are alike if they share
 * their extensions, and their first or their last word. */
struct name_keys {
    int64_t first, last;
};

static struct name_keys keys_of(const char *path)
{
    struct str name = str_of(path_base(path)), stem = stem_of(name.p);
    struct str words = without_last(stem, is_no_letter);
    struct str last = str_after(words, without_last(words, is_letter).n);

    while (words.n && !is_letter(*words.p))
        words = str_after(words, 1);
    struct str first = {words.p, 0};
    while (first.n < words.n && is_letter(first.p[first.n]))
        first.n++;

    uint64_t extensions = hash_bytes(str_after(name, stem.n));
    return (struct name_keys){(int64_t)(hash_bytes(first) + extensions),
                              (int64_t)(hash_bytes(last) - extensions)};
}

/* Such as a rank's log. No damage makes a dump start with a word, or with a date in brackets. */
static bool starts_like_text(const char *path)
{
    struct input in;
    if (input_open(&in, path))
        return false;

    struct str head = str_trim(input_window(&in));
    bool is_text = head.n && *head.p != '{' && isgraph((unsigned char)*head.p);
    input_close(&in);
    return is_text;
}

/* Adds the file as a damaged dump if it has one of the keys. */
static bool claim(struct planner *plan, const struct intern *known, const char *path)
{
    struct name_keys keys = keys_of(path);
    bool is_alike =
        intern_find(known, KEY(keys.first)) != NO_ID || intern_find(known, KEY(keys.last)) != NO_ID;
    struct stat info;

    if (!is_alike || !name_has_rank(path))
        return false;
    if (stat(path, &info) == 0 && (!S_ISREG(info.st_mode) || starts_like_text(path)))
        return false;

    add_damaged_dump(plan, path, vec_last(&plan->dumps)->operand);
    return true;
}

static void claim_left_out(struct planner *plan, const struct intern *known)
{
    size_t kept = 0;

    vec_each (item, &plan->left_out) {
        if (!item->format && claim(plan, known, item->path))
            left_out_free(item);
        else
            plan->left_out.v[kept++] = *item;
    }
    plan->left_out.n = kept;
}

/* Too short for the keys by which a dump is known. */
static bool is_tiny(const char *path)
{
    enum { TINY = 64 };
    struct stat info;
    return stat(path, &info) == 0 && info.st_size < TINY;
}

/* The first few bytes of a dump can pass for a table, or for any JSON that the user names. */
static void claim_entries(struct planner *plan, const struct intern *known)
{
    size_t kept = 0;

    vec_each (entry, &plan->entries) {
        bool is_doubtful = entry->p.format->content == HOLDS_TABLE ||
                           (entry->p.format == &chrome_format && is_tiny(entry->p.path));
        if (is_doubtful && claim(plan, known, entry->p.path))
            profile_free(&entry->p);
        else
            plan->entries.v[kept++] = *entry;
    }
    plan->entries.n = kept;
}

void find_damaged_dumps(struct planner *plan)
{
    struct intern known = {0};
    if (!plan->dumps.n)
        return;

    vec_each (dump, &plan->dumps) {
        struct name_keys keys = keys_of(dump->p.path);
        intern_add(&known, KEY(keys.first));
        intern_add(&known, KEY(keys.last));
    }

    vec_each (path, &plan->possible_dumps)
        claim(plan, &known, *path);
    claim_left_out(plan, &known);
    claim_entries(plan, &known);
    intern_free(&known);
}

static bool dump_before(const struct found_dump *a, const struct found_dump *b)
{
    if (a->p.rank != b->p.rank)
        return a->p.rank < b->p.rank;
    if (a->p.richness != b->p.richness)
        return a->p.richness > b->p.richness;
    return strcmp(a->p.path, b->p.path) < 0;
}

SORT_DEFINE(sort_dumps, struct found_dump, dump_before(a, b))

static void leave_out(struct planner *plan, const struct profile *p, enum left_out_cause cause, char *problem)
{
    struct left_out item = {.path = xstrdup(p->path), .rank = NONE, .cause = cause, .problem = problem};
    vec_push(&plan->left_out, item);
}

/* One dump in two forms is read in the richer. Of two dumps nothing tells which belongs with the other
 * ranks', and a stale one would be blamed, so the reader refuses a dump that has a side file. */
static void settle_rival(struct planner *plan, struct profile *kept, const struct profile *rival)
{
    if (str_equal(stem_of(kept->path), stem_of(rival->path)) || !rival->richness)
        leave_out(plan, rival, LEFT_DUPLICATE,
                  xprintf("%s: left out, because %s is the dump of rank %" PRId64
                          "; name it on its own to read it",
                          rival->path, kept->path, kept->rank));
    else
        profile_add_side_file(kept, rival->path);
}

void choose_dumps(struct planner *plan)
{
    size_t kept = 0;

    if (plan->dumps.n == 1 && plan->dumps.v[0].p.rank == NONE)
        plan->dumps.v[0].p.rank = 0;
    sort_dumps(plan->dumps.v, plan->dumps.n);

    vec_each (dump, &plan->dumps) {
        struct profile *p = &dump->p, *before = kept ? &plan->dumps.v[kept - 1].p : NULL;

        if (p->rank == NONE) {
            leave_out(
                plan, p, LEFT_UNREADABLE,
                xprintf("%s: a dump does not say which rank's it is; end its name with the rank", p->path));
        } else if (before && before->rank == p->rank) {
            settle_rival(plan, before, p);
        } else {
            plan->dumps.v[kept++] = *dump;
            continue;
        }
        profile_free(p);
    }
    plan->dumps.n = kept;
}
