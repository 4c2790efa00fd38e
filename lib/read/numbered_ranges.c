#include "read/numbered_ranges.h"

#include <ctype.h>

#include "base/number.h"
#include "base/sort.h"
#include "read/name_rule.h"
#include "timeline/steps.h"

/* What a name says that it counts. */
enum range_counts {
    COUNTS_UNKNOWN,
    COUNTS_STEPS,  /* batches or iterations, whose numbers may start again with each epoch */
    COUNTS_LAYERS, /* the parts of a model */
    COUNTS_OTHER,  /* epochs, microbatches, or the calls of an operator */
};

/* More numbers than this in one name are ignored. */
enum { MAX_RANGE_NUMBERS = 4 };

struct range_numbers {
    int64_t v[MAX_RANGE_NUMBERS];
    size_t n;
};

/* The numbers in a name. Adds the name without them to `series`, unless that is NULL. */
static struct range_numbers range_numbers_of(struct str name, struct buf *series)
{
    struct range_numbers numbers = {0};

    for (size_t i = 0; i < name.n;) {
        size_t digits = 0;
        while (i + digits < name.n && isdigit((unsigned char)name.p[i + digits]))
            digits++;

        if (digits && numbers.n < MAX_RANGE_NUMBERS)
            numbers.v[numbers.n++] = parse_int((struct str){name.p + i, digits});
        if (series)
            buf_add(series, digits ? STR("0") : (struct str){name.p + i, 1});
        i += MAX(digits, 1U);
    }
    return numbers;
}

static enum range_counts range_counts_of(struct str name)
{
    /* The first that a name holds decides: "epoch 2 batch 7" counts steps, and "step 7 layer 3" layers. */
    static const struct {
        const char *word;
        enum range_counts counts;
    } words[] = {
        {"layer", COUNTS_LAYERS}, {"block", COUNTS_LAYERS}, {"expert", COUNTS_LAYERS}, {"::", COUNTS_OTHER},
        {"micro", COUNTS_OTHER},  {"norm", COUNTS_OTHER},   {"batch", COUNTS_STEPS},   {"iter", COUNTS_STEPS},
        {"step", COUNTS_STEPS},   {"epoch", COUNTS_OTHER},  {"stage", COUNTS_OTHER},
    };

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name.p, words[i].word))
            return words[i].counts;
    return COUNTS_UNKNOWN;
}

/* The number in the marks' names that rises from each to the next; none if there is no such number. */
static int_vec rising_numbers(const struct timeline *t, const mark_list *marks)
{
    int_vec rising = {0};

    for (size_t position = 0; position < MAX_RANGE_NUMBERS && rising.n < marks->n; position++) {
        rising.n = 0;
        vec_each (mark, marks) {
            struct range_numbers numbers = range_numbers_of(timeline_text(t, mark->name), NULL);
            int64_t number = position < numbers.n ? numbers.v[position] : NONE;
            if (number < 0 || number > INT32_MAX || (rising.n && number <= *vec_last(&rising)))
                break;
            vec_push(&rising, number);
        }
    }

    if (rising.n < marks->n)
        vec_free(&rising);
    return rising;
}

void make_steps(struct search *s, const mark_list *marks, bool by_their_numbers)
{
    int_vec numbers = {0};
    if (by_their_numbers)
        numbers = rising_numbers(s->t, marks);

    for (size_t i = 0; i < marks->n; i++)
        timeline_make_step(s->t, marks->v[i].index,
                           numbers.n ? numbers.v[i] : s->run->first_step + (int64_t)i);
    s->until_next |= marks->n > 0;
    vec_free(&numbers);
}

/* Ranges whose names differ only in their numbers. */
typedef MAP(mark_list) series_map;

static bool has_number(const struct search *s, struct str name)
{
    (void)s;
    return range_numbers_of(name, NULL).n > 0;
}

static series_map find_series(const struct search *s)
{
    mark_list marks = gather_marks(s, FOR_MARKS, has_number);
    series_map all = {0};
    struct buf key = {0};

    vec_each (mark, &marks) {
        key.n = 0;
        range_numbers_of(timeline_text(s->t, mark->name), &key);
        mark_list *series = map_at(&all, buf_str(&key));
        vec_push(series, *mark);
    }
    vec_each (series, &all)
        keep_outermost(series);

    buf_free(&key);
    vec_free(&marks);
    return all;
}

static void series_free(series_map *all)
{
    vec_each (series, all)
        vec_free(series);
    map_free(all);
}

static enum range_counts series_counts(const struct search *s, const mark_list *series)
{
    return range_counts_of(timeline_text(s->t, series->v[0].name));
}

static bool may_count_steps(const struct search *s, const mark_list *series)
{
    enum range_counts counts = series_counts(s, series);
    if (series->n < 2 || counts == COUNTS_LAYERS || counts == COUNTS_OTHER)
        return false;

    int_vec numbers = rising_numbers(s->t, series);
    bool rises = numbers.n > 0;
    vec_free(&numbers);
    return rises || (counts == COUNTS_STEPS && series->v[0].name != series->v[1].name);
}

/* The launches that the ranges hold. Steps are alike, and the phases of a program are not, so ranges whose
 * name does not say what they count hold none unless most of them hold about as many as the median. */
static int64_t count_held(const struct search *s, const mark_list *series, const int_vec *launches)
{
    int_vec counts = {0};
    vec_each (mark, series)
        vec_push(&counts, count_between(launches, mark->start, mark->end));
    sort_ints(counts.v, counts.n);

    int64_t median = counts.v[counts.n / 2], held = 0;
    size_t alike = 0;
    vec_each (count, &counts) {
        held += *count;
        alike += *count > median / 2 && *count < 2 * median;
    }
    vec_free(&counts);
    return 2 * alike > series->n || series_counts(s, series) == COUNTS_STEPS ? held : 0;
}

bool take_numbered(struct search *s)
{
    series_map all = find_series(s);
    int_vec launches = all.n ? launch_times(s) : (int_vec){0};
    const mark_list *best = NULL;
    int64_t best_held = (int64_t)launches.n / 2;

    vec_each (series, &all) {
        if (!may_count_steps(s, series))
            continue;

        int64_t held = count_held(s, series, &launches);
        if (held > best_held || (best && held == best_held && series->n < best->n)) {
            best = series;
            best_held = held;
        }
    }

    bool found = best != NULL;
    if (found)
        make_steps(s, best, true);
    vec_free(&launches);
    series_free(&all);
    return found;
}

bool follows_layers(const struct search *s, size_t periods)
{
    series_map all = find_series(s);
    bool follows = false;

    vec_each (series, &all) {
        if (series_counts(s, series) != COUNTS_LAYERS || 2 * series->n < periods)
            continue;

        MAP(size_t) counts = {0};
        size_t max_count = 0;
        vec_each (mark, series) {
            size_t count = ++*map_at(&counts, KEY(mark->name));
            max_count = MAX(max_count, count);
        }
        follows |= 2 * max_count < periods;
        map_free(&counts);
    }
    series_free(&all);
    return follows;
}
