#include "analysis/kernels.h"

#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "read/classes.h"
#include "read/work.h"

enum {
    /* Real jobs have hundreds of names, and a few thousand with compiled kernels. Past this many, the minor
     * ones are taken together, so that a summary stays small. */
    MAX_KERNEL_NAMES = 20000,
    /* With shapes that change all the time, those of the smallest volume are folded into one sum for each
       name. */
    MAX_KERNELS_WITH_SHAPES = 500,
};
/* Keeps a volume finite, whatever the shapes. */
#define LARGEST_VOLUME 1e30
#define PACKED_MARK " max_seqlen="

typedef MAP(struct kernel_sum) sum_map;

SORT_DEFINE(sort_longest_first, struct kernel_sum, a->total > b->total)

struct input_elements {
    double all, largest;
};

/* Numbers multiply until a bracket or a semicolon ends their tensor. */
static struct input_elements elements_of(struct str shapes)
{
    double sum = 0, product = 0, largest = 0;

    for (size_t i = 0; i < shapes.n; i++) {
        bool starts_number = is_digit(shapes.p[i]) && (!i || !is_digit(shapes.p[i - 1]));
        if (starts_number) {
            product = fmax(product, 1) * fmax((double)parse_leading(str_after(shapes, i)), 1);
            largest = fmax(largest, product);
        } else if (shapes.p[i] == ']' || shapes.p[i] == ';') {
            sum += product;
            product = 0;
        }
    }
    return (struct input_elements){sum + product, fmin(largest, LARGEST_VOLUME)};
}

static bool computes(const struct kernel_row *row)
{
    return row->kind == KIND_COMPUTE && row->role != ROLE_DATA;
}

static void describe_row(struct kernel_row *row, struct kernel_table *table, const struct job *job,
                         const struct span *work)
{
    /* The operators of a job with no device come with no class. */
    if (!row->work_class)
        row->work_class = (uint8_t)class_of(&table->rules, &job->names, work);

    struct call call = {.shapes = job_text(job, work->shapes), .operands = job_text(job, work->operands)};
    struct packed_batch batch = {0};
    if (row->work_class == CLASS_ATTENTION)
        batch = packed_batch_of(call);

    row->max_seqlen = batch.max_seqlen;

    struct input_elements elements = elements_of(call.shapes);
    row->largest_input = elements.largest;
    row->volume = fmin(elements.all + batch.scores, LARGEST_VOLUME);
}

struct row_key row_key_of(const struct span *work)
{
    uint32_t flags = (uint32_t)(work->phase << 28 | work->work_class << 24 | work->kind << 16 |
                                work->role << 8 | work->direction);
    return (struct row_key){lasting_name(work), flags, work->op, work->site, work->shapes, work->operands};
}

static struct str key_bytes(const struct row_key *key)
{
    return (struct str){(const char *)key, sizeof *key};
}

static bool has_key(const struct kernel_row *row, const struct row_key *key)
{
    return row->flags == key->flags && row->op == key->op && row->site == key->site &&
           row->shapes == key->shapes && row->operands == key->operands;
}

const struct kernel_row *find_row(const struct kernel_table *table, const struct row_key *key)
{
    uint32_t first = key->name < table->by_name.n ? table->by_name.v[key->name].first_row : 0;
    if (first && has_key(&table->rows.v[first - 1], key))
        return &table->rows.v[first - 1];

    const uint32_t *later = map_find(&table->later_rows, key_bytes(key));
    return later ? &table->rows.v[*later - 1] : NULL;
}

static uint32_t stat_of(struct kernel_table *table, const struct kernel_row *row)
{
    struct kernel_name *name = &table->by_name.v[row->name];
    uint32_t *stat = row->kind == KIND_COMM ? &name->comm_stat : &name->compute_stat;
    if (!*stat) {
        vec_push(&table->stats, (struct kernel_stat){row->name, row->kind});
        *stat = (uint32_t)table->stats.n;
    }
    return *stat - 1;
}

static struct kernel_row *row_of(struct kernel_table *table, const struct job *job, const struct span *work,
                                 bool with_stats)
{
    struct row_key key = row_key_of(work);
    while (table->by_name.n <= key.name)
        vec_push(&table->by_name, (struct kernel_name){0});

    uint32_t *ordinal = &table->by_name.v[key.name].first_row;
    if (*ordinal && !has_key(&table->rows.v[*ordinal - 1], &key))
        ordinal = map_at(&table->later_rows, key_bytes(&key));
    if (*ordinal)
        return &table->rows.v[*ordinal - 1];

    vec_push(&table->rows, (struct kernel_row){key.name, work->op, work->shapes, work->operands, work->site,
                                               work->kind, work->role, work->direction, work->work_class,
                                               work->phase, .stat = NO_ID, .flags = key.flags});
    *ordinal = (uint32_t)table->rows.n;

    struct kernel_row *row = vec_last(&table->rows);
    if (computes(row))
        describe_row(row, table, job, work);
    if (with_stats && is_busy(work))
        row->stat = stat_of(table, row);
    return row;
}

static void add_work(struct kernel_row *row, const struct rank *rank, const struct span *work)
{
    row->all.count++;
    row->all.total += work->dur;

    struct rank_step *step = rank->summary.from_marks ? NULL : step_holding(rank, work->ts);
    if (!step)
        return;

    row->in_steps.count++;
    row->in_steps.total += work->dur;
    if (rank->steps_given)
        return;

    bool involves_host = work->direction == DIRECTION_TO_DEVICE || work->direction == DIRECTION_TO_HOST;
    step->kernels += is_busy(work);
    step->blocking_calls += work->kind == KIND_COPY && involves_host;
    step->volume += row->volume;
}

int sum_kernels(struct kernel_table *table, struct job *job, struct rank *rank, bool with_stats)
{
    for (struct window_pass pass = {job, rank}; window_next(&pass);) {
        started_each (work, rank) {
            struct kernel_row *row = row_of(table, job, work, with_stats);
            add_work(row, rank, work);
            if (row->stat != NO_ID)
                quantiles_add(&table->durations, row->stat, work->dur);
        }
    }

    vec_each (row, &table->rows)
        if (row->stat != NO_ID)
            table->stats.v[row->stat].total += row->all.total;
    return quantiles_finish(&table->durations);
}

struct duration_stats durations_of_stat(const struct kernel_table *table, const struct kernel_stat *stat)
{
    const struct quantile_set *set = &table->durations.sets.v[stat - table->stats.v];
    const int64_t *at = set->at;
    return (struct duration_stats){set->count, stat->total, at[0], at[1], at[2], at[3], at[4], at[5]};
}

void kernel_table_free(struct kernel_table *table)
{
    vec_free(&table->rows);
    vec_free(&table->stats);
    vec_free(&table->durations.sets);
    vec_free(&table->by_name);
    map_free(&table->later_rows);
    span_rules_free(&table->rules);
}

struct name_sum {
    uint32_t name;
    double total;
};

SORT_DEFINE(sort_longest_names_first, struct name_sum, a->total > b->total)

static void choose_names(const struct kernel_table *table, struct job *job, struct rank *rank)
{
    if (table->rows.n <= MAX_KERNEL_NAMES)
        return;

    VEC(struct name_sum) names = {0};
    uint32_t *ordinals = xcalloc(table->by_name.n, sizeof *ordinals); /* among those, from 1 */
    vec_each (row, &table->rows) {
        if (row->kind == KIND_COMM || !row->name)
            continue;

        if (!ordinals[row->name]) {
            vec_push(&names, (struct name_sum){row->name});
            ordinals[row->name] = (uint32_t)names.n;
        }
        names.v[ordinals[row->name] - 1].total += (double)row->all.total;
    }

    if (names.n > MAX_KERNEL_NAMES) {
        rank->other_kernels = name_add(&job->names, STR("(other kernels)"));
        rank->is_minor_name = xcalloc(job->names.items.n, sizeof *rank->is_minor_name);
        sort_longest_names_first(names.v, names.n);
        for (size_t i = MAX_KERNEL_NAMES; i < names.n; i++)
            rank->is_minor_name[names.v[i].name] = true;
    }

    vec_free(&names);
    xfree(ordinals);
}

/* The first part gives a sum its class and its phase. */
static void add_to_sum(struct kernel_sum *sum, struct kernel_sum more)
{
    if (!sum->count) {
        *sum = more;
        return;
    }

    if (!sum->site)
        sum->site = more.site;
    sum->count += more.count;
    sum->total += more.total;
    sum->volume += more.volume;
}

static uint32_t add_name(struct job *job, char *text)
{
    uint32_t name = name_add(&job->names, str_of(text));
    xfree(text);
    return name;
}

/* A sum for each name, shapes, class and phase, the longest first. */
static sum_map sum_rows(const struct kernel_table *table, struct job *job, const struct rank *rank)
{
    sum_map parts = {0};
    vec_each (row, &table->rows) {
        struct call_sum calls = row->in_steps;
        if (!computes(row) || !calls.count)
            continue;

        struct kernel_sum part = {summary_name(rank, row->name),
                                  row->shapes,
                                  row->site,
                                  (uint32_t)calls.count,
                                  (double)calls.total,
                                  row->volume * (double)calls.count,
                                  row->work_class,
                                  row->phase};
        if (row->max_seqlen)
            part.shapes = add_name(job, xprintf("%.*s" PACKED_MARK "%" PRId64,
                                                STR_ARG(job_text(job, row->shapes)), row->max_seqlen));
        add_to_sum(map_at(&parts, KEY(part.name, part.shapes, part.work_class, part.phase)), part);
    }

    sort_longest_first(parts.v, parts.n);
    return parts;
}

/* One kernel on one set of shapes. */
struct shaped {
    uint32_t name, shapes;
    uint64_t hash; /* of both texts, so that it is the same on all ranks */
    double count, volume;
};

SORT_DEFINE(sort_largest_first, struct shaped,
            a->volume != b->volume ? a->volume > b->volume : a->hash > b->hash)

/* The folded shapes of one name. */
struct fold {
    uint64_t digest;
    double count, volume;
    size_t shapes;
    bool has_packed;
};

/* Two ranks get the same text only if they folded the same shapes, in a mix of the same mean volume. */
static uint32_t name_of_fold(struct job *job, const struct fold *fold)
{
    return add_name(job, xprintf("* %zu shapes, mean volume %.3g, digest %016" PRIx64 "%s", fold->shapes,
                                 fold->volume / fold->count, fold->digest,
                                 fold->has_packed ? PACKED_MARK "*" : ""));
}

/* The choice does not look at times, so that ranks which do the same work fold the same shapes. */
static void fold_minor_shapes(sum_map *parts, struct job *job)
{
    MAP(struct shaped) all = {0};
    vec_each (part, parts) {
        if (!part->shapes)
            continue;

        struct shaped *same = map_at(&all, KEY(part->name, part->shapes));
        uint64_t hash = hash_bytes(job_text(job, part->name)) ^ hash_bytes(job_text(job, part->shapes));
        *same = (struct shaped){part->name, part->shapes, hash, same->count + part->count,
                                same->volume + part->volume};
    }
    sort_largest_first(all.v, all.n);

    MAP(struct fold) folds = {0};
    MAP(bool) folded = {0};
    for (size_t i = MAX_KERNELS_WITH_SHAPES; i < all.n; i++) {
        const struct shaped *minor = &all.v[i];
        struct fold *fold = map_at(&folds, KEY(minor->name));
        fold->digest += minor->hash;
        fold->count += minor->count;
        fold->volume += minor->volume;
        fold->shapes++;
        fold->has_packed |= !shapes_tell_work(job_text(job, minor->shapes));
        *map_at(&folded, KEY(minor->name, minor->shapes)) = true;
    }

    vec_each (part, parts)
        if (map_find(&folded, KEY(part->name, part->shapes)))
            part->shapes = name_of_fold(job, map_find(&folds, KEY(part->name)));

    map_free(&all);
    map_free(&folds);
    map_free(&folded);
}

bool shapes_tell_work(struct str shapes)
{
    return !str_is(shapes, "*") && !str_find(shapes, PACKED_MARK);
}

void keep_main_kernels(const struct kernel_table *table, struct job *job, struct rank *rank)
{
    if (rank->steps_given)
        return;
    choose_names(table, job, rank);

    sum_map parts = sum_rows(table, job, rank), kept = {0};
    fold_minor_shapes(&parts, job);
    vec_each (part, &parts)
        add_to_sum(map_at(&kept, KEY(part->name, part->shapes)), *part);

    sort_longest_first(kept.v, kept.n);
    vec_each (sum, &kept)
        vec_push(&rank->summary.kernels, *sum);
    map_free(&parts);
    map_free(&kept);
}

void summarize_kernels(struct job *job, struct rank *rank)
{
    struct kernel_table table = {0};
    sum_kernels(&table, job, rank, false);
    keep_main_kernels(&table, job, rank);
    kernel_table_free(&table);
}
