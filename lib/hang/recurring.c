/* Reduces a rank's ring to its recurring calls, with the usual times before and in each. */
#include "hang/recurring.h"

#include <math.h>

#include "base/sort.h"

enum {
    MIN_REPEATS = 5, /* fewer calls show no pattern */
    MAX_KEPT = 24,   /* recurring calls of a rank: those around which it spends the most time */
};

#define STEP_CALL_SHARE 0.02 /* of the time; a call that is rarer and cheaper than this marks no step */

typedef VEC(double) time_list;

struct samples {
    struct recurring call;
    time_list before, after, on_device;
    const struct dump_call *oldest, *newest;
    time_list strides; /* from one's number in the group to the next one's */
};

typedef MAP(struct samples) sample_map;

/* How a rank's calls repeat. A dump marks no steps, so they are derived. */
struct rhythm {
    double steps, step;   /* how many the dump holds, and the length of one */
    MAP(int64_t) periods; /* by group: after this many of its calls, they repeat */
};

SORT_DEFINE(sort_by_weight, struct recurring, a->weight > b->weight)

struct lateness *lateness_new(void)
{
    return xcalloc(1, sizeof(struct lateness));
}

void lateness_free(struct lateness *l)
{
    intern_free(&l->contexts);
    intern_free(&l->collectives);
    intern_free(&l->ranks);
    vec_free(&l->calls);
    map_free(&l->group_sizes);
    xfree(l);
}

/* NAN where timing was off. The watchdog's own times are coarser, so they come second. */
static double time_on_device(const struct dump_call *call)
{
    if (call->duration != NONE)
        return (double)call->duration;
    if (call->started == NONE || call->completed == NONE)
        return NAN;
    return (double)call->completed - (double)call->started;
}

/* `call` has a call on either side. Returns its entry's index. */
static uint32_t add_sample(sample_map *all, const struct dump_call *call, int64_t position, uint32_t previous)
{
    const struct dump_call *before = call - 1, *after = call + 1;
    struct samples *s = map_at(all, KEY(call->group, position, call->operation, call->site, call->input_sizes,
                                        before->operation, before->site, before->input_sizes));
    if (s->newest)
        vec_push(&s->strides, (double)call->seq - (double)s->newest->seq);
    else
        s->oldest = call;
    s->newest = call;

    s->call.group = call->group;
    s->call.operation = call->operation;
    s->call.site = call->site;
    s->call.previous = previous;
    s->call.last[s->call.count++ % ARRIVALS] = (struct arrival){call->seq, call->created};

    vec_push(&s->before, (double)call->created - (double)before->created);
    vec_push(&s->after, (double)after->created - (double)call->created);
    if (!isnan(time_on_device(call)))
        vec_push(&s->on_device, time_on_device(call));
    return (uint32_t)(s - all->v);
}

/* In a run of equal calls, a late rank and its peers have the same times on the host, only one call apart.
 * So those are told apart by their position in the step. */
static sample_map collect_samples(const struct dump *dump, const struct rhythm *rhythm)
{
    sample_map all = {0};
    uint32_t previous = NO_ID;

    for (size_t i = 1; i + 1 < dump->calls.n; i++) {
        const struct dump_call *call = &dump->calls.v[i];
        bool has_times = call[-1].created != NONE && call->created != NONE && call[1].created != NONE;
        if (!has_times || call->is_p2p || !(call->retired || call->state == CALL_COMPLETED)) {
            previous = NO_ID;
            continue;
        }

        const int64_t *period =
            isnan(time_on_device(call)) ? map_find(&rhythm->periods, KEY(call->group)) : NULL;
        previous = add_sample(&all, call, period && *period ? call->seq % *period : 0, previous);
    }
    return all;
}

static void free_samples(sample_map *all)
{
    vec_each (s, all) {
        vec_free(&s->before);
        vec_free(&s->after);
        vec_free(&s->on_device);
        vec_free(&s->strides);
    }
    map_free(all);
}

static double sum_of(const double *times, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += times[i];
    return sum;
}

/* The rarest call that matters is taken to come once in each step. It needs three calls or more. */
static struct rhythm find_rhythm(const struct dump *dump)
{
    struct rhythm rhythm = {0};
    sample_map all = collect_samples(dump, &rhythm);
    double span = (double)vec_last(&dump->calls)->created - (double)dump->calls.v->created;

    vec_each (s, &all) {
        if (s->call.count < MIN_REPEATS)
            continue;

        int64_t *period = map_at(&rhythm.periods, KEY(s->call.group));
        int64_t stride = round_to_int(median(s->strides.v, s->strides.n));
        *period = MAX(*period, stride);

        double time = sum_of(s->before.v, s->before.n) + sum_of(s->after.v, s->after.n);
        double intervals = (double)s->call.count - 1;
        double steps = intervals * (double)dump->calls.n / (double)(s->newest - s->oldest);
        if (time >= STEP_CALL_SHARE * span && (rhythm.steps == 0 || steps < rhythm.steps)) {
            rhythm.steps = steps;
            rhythm.step = ((double)s->newest->created - (double)s->oldest->created) / intervals;
        }
    }

    free_samples(&all);
    return rhythm;
}

/* Replaces each step's times by their mean, so that one long wait among many equal calls counts. */
static void average_by_step(time_list *times, size_t per_step)
{
    if (per_step < 2 || times->n < per_step)
        return;

    times->n /= per_step;
    for (size_t step = 0; step < times->n; step++)
        times->v[step] = sum_of(times->v + step * per_step, per_step) / (double)per_step;
}

/* `key` is that of add_sample, whose first number is the group. */
static void summarize(struct lateness *l, struct samples *s, struct str key, const struct rhythm *rhythm)
{
    struct recurring *call = &s->call;
    call->context = intern_add(&l->contexts, str_after(key, sizeof(int64_t)));
    call->by_device = 2 * s->on_device.n > s->after.n;
    call->step = rhythm->step;
    call->per_step = (double)call->count / rhythm->steps;
    if (call->per_step > 0.5)
        call->per_step = round(call->per_step);

    time_list *inside = call->by_device ? &s->on_device : &s->after;
    if (call->by_device)
        average_by_step(inside, (size_t)call->per_step);
    call->before = median(s->before.v, s->before.n);
    call->inside = median(inside->v, inside->n);
    call->low = quantile(inside->v, inside->n, 0.25);
    call->high = quantile(inside->v, inside->n, 0.75);
    call->weight = call->per_step * (call->before + call->inside);
}

/* A call is judged by the two before it too, so they weigh as much as it does. */
static void spread_weights(sample_map *all)
{
    double *own = xcalloc(all->n, sizeof *own);
    vec_each (s, all)
        own[s - all->v] = s->call.weight;

    vec_each (s, all) {
        uint32_t earlier = s->call.previous;
        for (int back = 0; back < 2 && earlier != NO_ID; back++, earlier = all->v[earlier].call.previous)
            all->v[earlier].call.weight = fmax(all->v[earlier].call.weight, own[s - all->v]);
    }
    xfree(own);
}

static uint32_t collective_of(struct lateness *l, const struct recurring *call)
{
    return call->count < MIN_REPEATS ? NO_ID : intern_add(&l->collectives, KEY(call->group, call->context));
}

/* Sends and receives count too: a rank that waits in those is no straggler. */
static double time_in_all_calls(const struct dump *dump)
{
    double total = 0;
    vec_each (call, &dump->calls)
        if (!isnan(time_on_device(call)))
            total += time_on_device(call);
    return total;
}

static void keep_heaviest(struct lateness *l, const sample_map *all, int64_t rank, double on_device)
{
    size_t first = l->calls.n;
    vec_each (s, all)
        if (s->call.count >= MIN_REPEATS)
            vec_push(&l->calls, s->call);
    if (l->calls.n == first)
        return;

    sort_by_weight(l->calls.v + first, l->calls.n - first);
    l->calls.n = MIN(l->calls.n, first + MAX_KEPT);
    for (struct recurring *call = l->calls.v + first; call < l->calls.v + l->calls.n; call++) {
        call->rank = rank;
        call->in_all_calls = on_device;
        call->collective = collective_of(l, call);
        if (call->previous != NO_ID)
            call->previous = collective_of(l, &all->v[call->previous].call);
    }
}

static void note_group_sizes(struct lateness *l, const struct dump *dump, const struct intern *names)
{
    vec_each (group, &dump->groups) {
        size_t *size = map_at(&l->group_sizes, KEY(group->name));
        if (*size)
            continue;
        for (struct str rest = name_text(names, group->ranks), rank; str_split(&rest, ",", &rank);)
            ++*size;
    }
}

void lateness_add(struct lateness *l, const struct dump *dump, const struct intern *names)
{
    if (dump->calls.n < MIN_REPEATS || intern_find(&l->ranks, KEY(dump->rank)) != NO_ID)
        return;
    intern_add(&l->ranks, KEY(dump->rank));
    note_group_sizes(l, dump, names);

    struct rhythm rhythm = find_rhythm(dump);
    if (rhythm.step > 0) {
        sample_map all = collect_samples(dump, &rhythm);
        vec_each (s, &all)
            if (s->call.count >= MIN_REPEATS)
                summarize(l, s, map_key(&all, s), &rhythm);

        spread_weights(&all);
        keep_heaviest(l, &all, dump->rank, time_in_all_calls(dump) / rhythm.steps);
        free_samples(&all);
    }
    map_free(&rhythm.periods);
}
