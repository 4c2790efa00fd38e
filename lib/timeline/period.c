/* The work, in the order of its issue, is a text of symbols. A symbol that comes back at even distances can
 * be the anchor, which occurs once in each step. All ranks must cut at the same place in the iteration, so
 * the choice rests on the collectives where it can, and never on where the recording happens to begin, unless
 * it holds whole iterations. */
#include "timeline/period.h"

#include <math.h>

#include "base/sort.h"
#include "record/span.h"

enum {
    MIN_STEPS = 3,          /* two of a thing are no period */
    WITNESSES_OF_TWO = 16,  /* unless this many symbols come twice, half the recording apart */
    MIN_WITNESSES = 3,      /* symbols that show a longer period; fewer may be a rank's own logging */
    SHORTEST_STEP = 500000, /* ns; a shorter loop is one within a step */
};
#define EVEN_DISTANCE 0.1 /* how far a distance may stray from the usual one */
#define MOSTLY 0.75       /* of the distances must be even, and of the work be covered */

struct item {
    int64_t time;           /* of its issue, or its start */
    uint32_t event, symbol; /* their indexes */
};

struct symbol {
    id_vec indexes;
    uint32_t name;
    int64_t size;
    bool communicates, regular;
    size_t distance; /* the usual one, in items */
    int64_t first_time;
    uint32_t first_lane; /* of its first item, or of that one's launch */
};

struct finder {
    struct timeline *t;
    VEC(struct item) items;
    MAP(struct symbol) symbols;
    nest fetches;      /* the host's waits for data */
    int_vec wait_ends; /* where it stopped waiting for the device or for its peers */
    bool by_own_start;
    size_t min_steps;
    bool has_both_ends; /* the work begins and ends with something that does not repeat */
};

SORT_DEFINE(sort_items, struct item, a->time < b->time)

static uint32_t lane_of_launch(const struct timeline *t, const struct event *event)
{
    uint32_t call_lane = event->flags & EVENT_LINKED ? t->origins.v[event->link].call_lane : NO_ID;
    return call_lane == NO_ID ? event->lane : call_lane;
}

static void add_item(struct finder *f, const struct event *event, int64_t time)
{
    const struct timeline *t = f->t;
    uint32_t name = t->meanings.v[event->name].family ? t->meanings.v[event->name].family : event->name;
    struct symbol symbol = {.name = name, .communicates = event->kind == KIND_COMM};
    uint32_t group = 0;
    if (symbol.communicates) {
        symbol.size = detail_of(t, event)->size;
        group = detail_of(t, event)->group_id;
    }

    size_t count = f->symbols.n;
    struct symbol *known = map_at(&f->symbols, KEY(name, symbol.size, group));
    if (f->symbols.n > count || time < known->first_time) {
        *known = symbol;
        known->first_time = time;
        known->first_lane = lane_of_launch(t, event);
    }
    vec_push(&f->items, (struct item){time, event_index(t, event), (uint32_t)(known - f->symbols.v)});
}

static int64_t issue_of(const struct timeline *t, const struct event *event)
{
    return event->flags & EVENT_LINKED ? t->origins.v[event->link].issue : event->ts;
}

static bool is_work(const struct timeline *t, const struct event *event, uint32_t host)
{
    return event->form == FORM_SPAN && t->lanes.v[event->lane].host == host &&
           (event->kind == KIND_COMPUTE || event->kind == KIND_COMM ||
            (event->kind == KIND_OP && t->host_computes));
}

static void gather(struct finder *f, uint32_t host)
{
    struct timeline *t = f->t;
    size_t issued = 0, all = 0;
    each_event (event, t, READ_ONLY) {
        all += is_work(t, event, host);
        issued += is_work(t, event, host) && issue_of(t, event) != NONE;
    }
    f->by_own_start = !issued;

    each_event (event, t, READ_ONLY) {
        if (is_work(t, event, host)) {
            int64_t time = f->by_own_start ? event->ts : issue_of(t, event);
            if (time != NONE)
                add_item(f, event, time);
        }
        if (!all || event->form != FORM_SPAN || kind_on_device(event->kind) ||
            t->lanes.v[event->lane].host != host)
            continue;
        if (event->role == ROLE_DATA)
            nest_add(&f->fetches, event->ts, event->dur, 0);
        else if (event->role == ROLE_SYNC || event->role == ROLE_WAIT)
            vec_push(&f->wait_ends, event->ts + event->dur);
    }

    sort_items(f->items.v, f->items.n);
    nest_build(&f->fetches);
    sort_ints(f->wait_ends.v, f->wait_ends.n);
}

static bool holds_two_iterations(const struct finder *f)
{
    size_t witnesses = 0;
    double half = (double)f->items.n / 2;
    vec_each (symbol, &f->symbols)
        if (symbol->indexes.n == 2 &&
            fabs(symbol->indexes.v[1] - symbol->indexes.v[0] - half) <= EVEN_DISTANCE * half)
            witnesses++;
    return witnesses >= WITNESSES_OF_TWO;
}

static void index_symbols(struct finder *f)
{
    vec_each (symbol, &f->symbols)
        symbol->indexes.n = 0;
    for (uint32_t i = 0; i < f->items.n; i++)
        vec_push(&f->symbols.v[f->items.v[i].symbol].indexes, i);
}

static bool is_rare(const struct finder *f, const struct item *item)
{
    return f->symbols.v[item->symbol].indexes.n < f->min_steps;
}

/* What does not repeat, such as the work of starting up, would make the distances uneven. */
static void drop_rare_items(struct finder *f)
{
    f->has_both_ends = f->items.n && is_rare(f, f->items.v) && is_rare(f, vec_last(&f->items));

    size_t kept = 0;
    vec_each (item, &f->items)
        if (!is_rare(f, item))
            f->items.v[kept++] = *item;
    f->items.n = kept;
    index_symbols(f);
}

static void judge_symbol(const struct finder *f, struct symbol *symbol)
{
    const id_vec *indexes = &symbol->indexes;
    if (indexes->n < f->min_steps)
        return;

    int_vec distances = {0};
    for (size_t i = 1; i < indexes->n; i++)
        vec_push(&distances, indexes->v[i] - indexes->v[i - 1]);
    sort_ints(distances.v, distances.n);
    int64_t usual = distances.v[distances.n / 2];

    size_t even = 0;
    vec_each (distance, &distances)
        even += (double)llabs(*distance - usual) <= EVEN_DISTANCE * (double)usual;
    int64_t time = f->items.v[*vec_last(indexes)].time - f->items.v[indexes->v[0]].time;

    symbol->distance = (size_t)usual;
    symbol->regular = usual > 1 && (double)even >= MOSTLY * (double)distances.n &&
                      (double)(indexes->n * symbol->distance) >= MOSTLY * (double)f->items.n &&
                      time / (int64_t)distances.n >= SHORTEST_STEP;
    vec_free(&distances);
}

/* A recording that begins or ends within an iteration has one more of some symbols than of others. */
static bool as_often(size_t count, size_t other)
{
    return count <= other + 1 && other <= count + 1;
}

static size_t count_fetches(const struct finder *f)
{
    size_t count = 0;
    vec_each (fetch, &f->fetches)
        count += !fetch->outer;
    return count;
}

/* How many steps there are, give or take one; 0 when nothing repeats evenly. */
static size_t count_steps(const struct finder *f)
{
    MAP(size_t) witnesses = {0}; /* by how often they occur */
    size_t rarest_collective = SIZE_MAX, rarest_witnessed = SIZE_MAX, commonest = 0, max_witnesses = 0;
    size_t fetches = count_fetches(f);
    bool follows_fetches = false;

    vec_each (symbol, &f->symbols) {
        size_t count = symbol->indexes.n;
        if (!symbol->regular)
            continue;

        size_t seen = ++*map_at(&witnesses, KEY((int64_t)count));
        if (seen > max_witnesses || (seen == max_witnesses && count < commonest)) {
            max_witnesses = seen;
            commonest = count;
        }
        if (seen >= MIN_WITNESSES)
            rarest_witnessed = MIN(rarest_witnessed, count);
        if (symbol->communicates)
            rarest_collective = MIN(rarest_collective, count);
        follows_fetches |= as_often(count, fetches);
    }
    map_free(&witnesses);

    /* Gradients may be summed over several batches, so a rarer collective outranks the data loader. */
    if (follows_fetches && fetches >= MIN_STEPS)
        return MIN(fetches, rarest_collective);
    if (rarest_collective == SIZE_MAX && rarest_witnessed == SIZE_MAX)
        return commonest;
    return MIN(rarest_collective, rarest_witnessed);
}

/* An order that is the same on every rank. */
static bool is_better_anchor(const struct finder *f, const struct symbol *a, const struct symbol *b)
{
    if (a->communicates != b->communicates)
        return a->communicates;
    if (a->size != b->size)
        return a->size > b->size;
    return str_compare(timeline_text(f->t, a->name), timeline_text(f->t, b->name)) < 0;
}

static const struct symbol *choose_anchor(const struct finder *f)
{
    size_t steps = count_steps(f);

    /* What repeats between a beginning and an end, while the host never pauses, is the layers of one pass. */
    if (f->has_both_ends && f->fetches.n + f->wait_ends.n + 1 < steps)
        return NULL;

    const struct symbol *anchor = NULL;
    vec_each (symbol, &f->symbols)
        if (symbol->regular && as_often(symbol->indexes.n, steps) &&
            (!anchor || is_better_anchor(f, symbol, anchor)))
            anchor = symbol;
    return anchor;
}

/* The index nearest to `guess`, between `low` and `high`, with the symbol that the recording starts with. */
static size_t nearest_opening(const struct finder *f, size_t guess, size_t low, size_t high)
{
    uint32_t opening = f->items.v[0].symbol;
    guess = MIN(MAX(guess, low), high);

    for (size_t away = 0; guess + away <= high || guess >= low + away; away++) {
        if (guess + away <= high && f->items.v[guess + away].symbol == opening)
            return guess + away;
        if (guess >= low + away && f->items.v[guess - away].symbol == opening)
            return guess - away;
    }
    return guess;
}

/* What stands before the first anchor and after the last makes up one iteration. */
static bool holds_whole_iterations(const struct finder *f, const struct symbol *anchor)
{
    size_t outside = anchor->indexes.v[0] + (f->items.n - *vec_last(&anchor->indexes));
    if (outside == anchor->distance)
        return true;

    /* Where iterations differ in length, it need only be as long as some of them. */
    size_t shortest = SIZE_MAX, longest = 0;
    for (size_t i = 1; i < anchor->indexes.n; i++) {
        size_t distance = anchor->indexes.v[i] - anchor->indexes.v[i - 1];
        shortest = MIN(shortest, distance);
        longest = MAX(longest, distance);
    }
    double stray = fabs((double)outside - (double)anchor->distance);
    return outside >= shortest && outside <= longest && stray <= EVEN_DISTANCE * (double)anchor->distance;
}

/* The index after the last collective up to `index`, which the ranks share; else `index` itself. */
static size_t after_collective(const struct finder *f, size_t index, size_t reach)
{
    for (size_t back = 0; back < reach && back <= index; back++)
        if (f->symbols.v[f->items.v[index - back].symbol].communicates)
            return index - back + 1;
    return index;
}

/* The anchor may also occur in what comes before and after the loop. A part with under half of a period's
 * work is no step. */
static void drop_short_ends(id_vec *cuts, size_t distance)
{
    while (cuts->n > 1 && cuts->v[cuts->n - 1] - cuts->v[cuts->n - 2] < distance / 2)
        cuts->n--;

    size_t first = 0;
    while (first + 1 < cuts->n && cuts->v[first + 1] - cuts->v[first] < distance / 2)
        first++;
    cuts->n -= first;
    if (first)
        memmove(cuts->v, cuts->v + first, cuts->n * sizeof *cuts->v);
}

/* The index of each step's first item, and then the index after the last step. */
static id_vec cut_indexes(const struct finder *f, const struct symbol *anchor)
{
    const id_vec *indexes = &anchor->indexes;
    id_vec cuts = {0};

    if (!holds_whole_iterations(f, anchor)) {
        vec_each (index, indexes)
            vec_push(&cuts, (uint32_t)after_collective(f, *index, anchor->distance));
        return cuts;
    }

    size_t tail = f->items.n - *vec_last(indexes);
    vec_push(&cuts, 0);
    for (size_t i = 0; i + 1 < indexes->n; i++)
        vec_push(&cuts,
                 (uint32_t)nearest_opening(f, indexes->v[i] + tail, indexes->v[i] + 1, indexes->v[i + 1]));
    vec_push(&cuts, (uint32_t)f->items.n);
    return cuts;
}

/* Between two steps the host first waits for the old one, and then fetches data for the new one. */
static int64_t cut_between(const struct finder *f, int64_t after, int64_t until)
{
    size_t fetch = nest_count_until(&f->fetches, after);
    if (fetch < f->fetches.n && f->fetches.v[fetch].start <= until)
        return f->fetches.v[fetch].start;

    size_t later;
    FIRST_WHERE(later, f->wait_ends.n, f->wait_ends.v[later] > until);
    if (later && f->wait_ends.v[later - 1] > after)
        return f->wait_ends.v[later - 1];
    return until;
}

/* The device may run far behind, so the last step lasts no longer than the one before it unless its issues
 * do. */
static int64_t end_time(const struct finder *f, const int_vec *cuts)
{
    struct event last = timeline_get(f->t, vec_last(&f->items)->event);
    int64_t end = last.ts + last.dur;
    if (!f->by_own_start && cuts->n > 1)
        end = MIN(end, *vec_last(cuts) + (*vec_last(cuts) - cuts->v[cuts->n - 2]));
    return MAX(end, vec_last(&f->items)->time + 1);
}

static int64_t cut_time(const struct finder *f, size_t index, int64_t usual_length)
{
    const struct item *items = f->items.v;
    if (f->by_own_start)
        return items[index].time;
    return cut_between(f, index ? items[index - 1].time : items[0].time - usual_length, items[index].time);
}

static void cut(const struct finder *f, const struct symbol *anchor, struct period *period)
{
    id_vec indexes = cut_indexes(f, anchor);
    drop_short_ends(&indexes, anchor->distance);

    int64_t usual_length = (vec_last(&f->items)->time - f->items.v[0].time) / (int64_t)anchor->indexes.n;
    vec_each (index, &indexes) {
        int64_t time = *index == f->items.n ? end_time(f, &period->cuts) : cut_time(f, *index, usual_length);
        if (!period->cuts.n || time > *vec_last(&period->cuts))
            vec_push(&period->cuts, time);
    }
    vec_free(&indexes);
    period->lane = anchor->first_lane;
}

struct period timeline_find_period(struct timeline *t, uint32_t host)
{
    struct finder f = {.t = t};
    gather(&f, host);
    index_symbols(&f);
    f.min_steps = holds_two_iterations(&f) ? 2 : MIN_STEPS;
    drop_rare_items(&f);
    vec_each (symbol, &f.symbols)
        judge_symbol(&f, symbol);

    struct period period = {.by_own_start = f.by_own_start};
    const struct symbol *anchor = choose_anchor(&f);
    if (anchor)
        cut(&f, anchor, &period);

    vec_each (symbol, &f.symbols)
        vec_free(&symbol->indexes);
    map_free(&f.symbols);
    vec_free(&f.items);
    vec_free(&f.fetches);
    vec_free(&f.wait_ends);
    return period;
}
