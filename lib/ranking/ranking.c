#include "ranking/ranking.h"

#include <math.h>
#include <tracepipe/points.h>

#include "base/sort.h"
#include "base/thread.h"

static void take_interval(struct variant *v, const struct ranking *how)
{
    v->low = quantile(v->values, v->n, how->low);
    v->median = quantile(v->values, v->n, 0.5);
    v->high = quantile(v->values, v->n, how->high);
}

struct variant variant_of(struct str name, double *values, size_t count, const struct ranking *how)
{
    struct variant v = {name, values, count, .mean_tier = NAN};
    sort_doubles(values, count);
    take_interval(&v, how);
    return v;
}

/* The values inside the fences are first to last. */
static void find_fences(const struct variant *v, size_t *first, size_t *last)
{
    double q1 = quantile(v->values, v->n, 0.25), q3 = quantile(v->values, v->n, 0.75),
           reach = 1.5 * (q3 - q1);
    for (*first = 0; *first + 1 < v->n && v->values[*first] < q1 - reach;)
        ++*first;
    for (*last = v->n - 1; *last > *first && v->values[*last] > q3 + reach;)
        --*last;
}

void variant_drop_outliers(struct variant *v, const struct ranking *how)
{
    size_t first, last;
    find_fences(v, &first, &last);
    v->values += first;
    v->n = last - first + 1;
    take_interval(v, how);
}

double variant_mean(const struct variant *v)
{
    double sum = 0;
    for (size_t i = 0; i < v->n; i++)
        sum += v->values[i];
    return sum / (double)v->n;
}

/* An interval turned so that lower is better. */
struct reach {
    double best, worst;
    uint32_t place, depth;
    uint32_t beats, beaten; /* how many of the next depth, and by how many of the one before */
};

static struct reach reach_of(const struct variant *v, const struct ranking *how)
{
    return how->higher_is_better ? (struct reach){-v->high, -v->low} : (struct reach){v->low, v->high};
}

bool variant_better(const struct variant *a, const struct variant *b, const struct ranking *how)
{
    return reach_of(a, how).worst < reach_of(b, how).best;
}

struct ending {
    double worst;
    uint32_t reach;
};

SORT_DEFINE(sort_by_best, struct reach, a->best < b->best)
SORT_DEFINE(sort_endings, struct ending, a->worst < b->worst)
SORT_DEFINE(sort_lineup, struct reach,
            a->depth != b->depth   ? a->depth < b->depth
            : a->beats != b->beats ? a->beats > b->beats
                                   : a->beaten < b->beaten)

/* In order of their best ends, the ones that are better than each are a growing set. So depths never fall. */
static void find_depths(struct reach *r, const struct ending *endings, size_t count)
{
    uint32_t depth = 0;
    for (size_t i = 0, passed = 0; i < count; i++) {
        for (; passed < count && endings[passed].worst < r[i].best; passed++)
            depth = MOST(depth, r[endings[passed].reach].depth + 1);
        r[i].depth = depth;
    }
}

/* One sweep over both ends: at each end, the counts of the ends passed so far, depth by depth, give the
 * answer. */
static void count_neighbours(struct reach *r, const struct ending *endings, size_t count)
{
    size_t depths = r[count - 1].depth + 2;
    uint32_t *unbegun = xcalloc(depths, sizeof *unbegun), *ended = xcalloc(depths, sizeof *ended);
    for (size_t i = 0; i < count; i++)
        unbegun[r[i].depth]++;
    for (size_t i = 0, passed = 0; passed < count;) {
        if (i < count && r[i].best <= endings[passed].worst) {
            r[i].beaten = r[i].depth ? ended[r[i].depth - 1] : 0;
            unbegun[r[i++].depth]--;
        } else {
            struct reach *over = &r[endings[passed++].reach];
            over->beats = unbegun[over->depth + 1];
            ended[over->depth]++;
        }
    }
    free(unbegun);
    free(ended);
}

static void order_by_depth(struct reach *r, size_t count, bool reduced)
{
    struct ending *endings = xcalloc(count, sizeof *endings);
    for (uint32_t i = 0; i < count; i++)
        endings[i] = (struct ending){r[i].worst, i};
    sort_endings(endings, count);
    find_depths(r, endings, count);
    if (reduced) {
        count_neighbours(r, endings, count);
        sort_lineup(r, count);
    }
    free(endings);
}

void assign_tiers(struct variant *variants, size_t count, const struct ranking *how)
{
    TP_TASK_SCOPE(AssignTiers);
    struct reach *r = xcalloc(count, sizeof *r);
    for (uint32_t i = 0; i < count; i++) {
        r[i] = reach_of(&variants[i], how);
        r[i].place = i;
    }
    sort_by_best(r, count);
    if (count && how->method != METHOD_MIN)
        order_by_depth(r, count, how->method == METHOD_REDUCED);
    double behind = INFINITY; /* the end that the next must lie beyond, to begin a tier */
    for (uint32_t i = 0, tier = 0; i < count; i++) {
        tier = how->method == METHOD_DEPTH ? r[i].depth : tier + (behind < r[i].best);
        behind = i && how->method == METHOD_MIN ? fmax(behind, r[i].worst) : r[i].worst;
        variants[r[i].place].tier = tier;
    }
    free(r);
}

/* Small, so that sorting moves little. */
struct standing {
    double median;
    uint32_t tier, place;
};

SORT_DEFINE_WITH(sort_standings, struct standing, struct variant,
                 a->tier != b->tier       ? a->tier < b->tier
                 : a->median != b->median ? a->median < b->median
                                          : str_compare(context[a->place].name, context[b->place].name) < 0)

void sort_variants(struct variant *variants, size_t count, const struct ranking *how, bool by_tier)
{
    struct standing *order = xcalloc(count, sizeof *order);
    struct variant *sorted = xrealloc(NULL, count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct standing){how->higher_is_better ? -variants[i].median : variants[i].median,
                                     by_tier ? variants[i].tier : 0, i};
    sort_standings(order, count, variants);
    for (size_t i = 0; i < count; i++)
        sorted[i] = variants[order[i].place];
    if (count)
        memcpy(variants, sorted, count * sizeof *sorted);
    free(order);
    free(sorted);
}

void stability_write(struct variant *variants, size_t count, const struct ranking *how, struct buf *out)
{
    enum { WIDTHS = 4 };
    static const int64_t lows[WIDTHS] = {25, 30, 35, 40};
    struct variant *trial = memcpy(xcalloc(count, sizeof *trial), variants, count * sizeof *trial);
    uint32_t(*tiers)[WIDTHS] = xcalloc(count, sizeof *tiers), most[WIDTHS] = {0};
    double distances[WIDTHS] = {0};
    for (size_t w = 0; w < WIDTHS; w++) {
        struct ranking narrower = {how->method, (double)lows[w] / 100, (double)(100 - lows[w]) / 100,
                                   how->higher_is_better};
        for (size_t i = 0; i < count; i++)
            take_interval(&trial[i], &narrower);
        assign_tiers(trial, count, &narrower);
        for (size_t i = 0; i < count; i++) {
            tiers[i][w] = trial[i].tier;
            most[w] = MOST(most[w], trial[i].tier);
            variants[i].mean_tier = (w ? variants[i].mean_tier : 0) + (double)trial[i].tier / WIDTHS;
        }
    }
    size_t closest = 0;
    for (size_t w = 0; w < WIDTHS; w++) {
        for (size_t i = 0; i < count; i++)
            distances[w] += fabs(tiers[i][w] - variants[i].mean_tier);
        closest = distances[w] < distances[closest] ? w : closest;
    }
    for (size_t w = 0; w < WIDTHS; w++) {
        put_type(out, "stability");
        buf_printf(out, ",\"quantiles\":\"%d,%d\"", (int)lows[w], (int)(100 - lows[w]));
        put_int(out, "tiers", most[w] + 1);
        put_real(out, "distance", distances[w] / (double)count);
        put_bool(out, "closest", w == closest);
        put_end(out);
    }
    free(trial);
    free(tiers);
}

static void put_tier(struct buf *out, const struct variant *v, struct str unit)
{
    size_t first, last;
    find_fences(v, &first, &last);
    put_type(out, "tier");
    put_str(out, "variant", v->name);
    put_int(out, "tier", v->tier);
    put_int(out, "n", (int64_t)v->n);
    put_real(out, "q_low", v->low);
    put_real(out, "median", v->median);
    put_real(out, "q_high", v->high);
    put_real(out, "min", v->values[0]);
    put_real(out, "max", v->values[v->n - 1]);
    put_real(out, "whisker_low", v->values[first]);
    put_real(out, "whisker_high", v->values[last]);
    put_real(out, "mean", variant_mean(v));
    if (!isnan(v->mean_tier))
        put_real(out, "mean_tier", v->mean_tier);
    if (unit.n)
        put_str(out, "unit", unit);
    put_end(out);
}

struct batch {
    const struct variant *variants;
    struct str unit;
    struct buf parts[MOST_PARTS];
};

/* In order of tier, the names and values lie all over memory. */
static void put_part(void *context, size_t from, size_t to, size_t part)
{
    struct batch *batch = context;
    struct buf out = batch->parts[part];
    for (size_t i = from; i < to; i++) {
        const struct variant *ahead = &batch->variants[LEAST(i + 4, to - 1)];
        __builtin_prefetch(ahead->name.p);
        __builtin_prefetch(ahead->values);
        __builtin_prefetch(ahead->values + ahead->n - 1);
        put_tier(&out, &batch->variants[i], batch->unit);
    }
    batch->parts[part] = out;
}

void tiers_write(const struct variant *variants, size_t count, struct str unit, struct buf *out)
{
    enum { AT_ONCE = 8192 };
    struct batch batch = {.unit = unit, .parts = {*out}};
    for (size_t done = 0; done < count; done += AT_ONCE) {
        batch.variants = variants + done;
        in_parallel(LEAST(count - done, (size_t)AT_ONCE), put_part, &batch);
        for (struct buf *part = batch.parts + 1; part < batch.parts + MOST_PARTS; part++->n = 0)
            buf_add(batch.parts, (struct str){part->p, part->n});
    }
    *out = batch.parts[0];
    for (size_t part = 1; part < MOST_PARTS; part++)
        buf_free(&batch.parts[part]);
}
