/* The work, in the order of its issue, is a text of symbols. A symbol that comes back at even distances can
 * be the anchor, which occurs once in each step. All ranks must cut at the same place in the iteration, so
 * the choice rests on the collectives where it can, and never on where the recording happens to begin, unless
 * it holds whole iterations. */
#include "timeline/period.h"

#include <math.h>

#include "base/sort.h"
#include "record/span.h"

enum {
    FEWEST_STEPS = 3,       /* two of a thing are no period */
    WITNESSES_OF_TWO = 16,  /* unless this many symbols come twice, half the recording apart */
    FEWEST_WITNESSES = 3,   /* symbols that show a longer period; fewer may be a rank's own logging */
    SHORTEST_STEP = 500000, /* ns; a shorter loop is one within a step */
};
#define EVEN_DISTANCE 0.1 /* how far a distance may stray from the usual one */
#define MOSTLY 0.75       /* of the distances must be even, and of the work be covered */

struct item {
    int64_t time; /* of its issue, or its start */
    uint32_t event, symbol;
};

struct symbol {
    id_vec places;
    uint32_t name;
    int64_t size;
    bool communicates, regular;
    size_t distance; /* the usual one, in items */
};

struct finder {
    const struct timeline *t;
    VEC(struct item) items;
    MAP(struct symbol) symbols;
    nest fetches;      /* the host's waits for data */
    int_vec wait_ends; /* where it stopped waiting for the device or for its peers */
    bool by_own_start;
    size_t fewest_steps;
    bool has_both_ends; /* the work begins and ends with something that does not repeat */
};

SORT_DEFINE(sort_items, struct item, a->time < b->time)

static const struct event *event_of(const struct finder *f, size_t place)
{
    return &f->t->events.v[f->items.v[place].event];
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

    struct symbol *known = map_at(&f->symbols, KEY(name, symbol.size, group));
    *known = symbol;
    vec_push(&f->items,
             (struct item){time, (uint32_t)(event - t->events.v), (uint32_t)(known - f->symbols.v)});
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
    const struct timeline *t = f->t;
    size_t issued = 0, all = 0;
    vec_each (event, &t->events) {
        all += is_work(t, event, host);
        issued += is_work(t, event, host) && issue_of(t, event) != NONE;
    }
    f->by_own_start = !issued;

    vec_each (event, &t->events) {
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
        if (symbol->places.n == 2 &&
            fabs(symbol->places.v[1] - symbol->places.v[0] - half) <= EVEN_DISTANCE * half)
            witnesses++;
    return witnesses >= WITNESSES_OF_TWO;
}

static void place_symbols(struct finder *f)
{
    vec_each (symbol, &f->symbols)
        symbol->places.n = 0;
    for (uint32_t i = 0; i < f->items.n; i++)
        vec_push(&f->symbols.v[f->items.v[i].symbol].places, i);
}

static bool is_rare(const struct finder *f, const struct item *item)
{
    return f->symbols.v[item->symbol].places.n < f->fewest_steps;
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
    place_symbols(f);
}

static void judge_symbol(const struct finder *f, struct symbol *symbol)
{
    const id_vec *places = &symbol->places;
    if (places->n < f->fewest_steps)
        return;

    int_vec distances = {0};
    for (size_t i = 1; i < places->n; i++)
        vec_push(&distances, places->v[i] - places->v[i - 1]);
    sort_ints(distances.v, distances.n);
    int64_t usual = distances.v[distances.n / 2];

    size_t even = 0;
    vec_each (distance, &distances)
        even += (double)llabs(*distance - usual) <= EVEN_DISTANCE * (double)usual;
    int64_t time = f->items.v[*vec_last(places)].time - f->items.v[places->v[0]].time;

    symbol->distance = (size_t)usual;
    symbol->regular = usual > 1 && (double)even >= MOSTLY * (double)distances.n &&
                      (double)(places->n * symbol->distance) >= MOSTLY * (double)f->items.n &&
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
    size_t rarest_collective = SIZE_MAX, rarest_witnessed = SIZE_MAX, commonest = 0, most_witnesses = 0;
    size_t fetches = count_fetches(f);
    bool follows_fetches = false;

    vec_each (symbol, &f->symbols) {
        size_t count = symbol->places.n;
        if (!symbol->regular)
            continue;

        size_t seen = ++*map_at(&witnesses, KEY((int64_t)count));
        if (seen > most_witnesses || (seen == most_witnesses && count < commonest)) {
            most_witnesses = seen;
            commonest = count;
        }
        if (seen >= FEWEST_WITNESSES)
            rarest_witnessed = LEAST(rarest_witnessed, count);
        if (symbol->communicates)
            rarest_collective = LEAST(rarest_collective, count);
        follows_fetches |= as_often(count, fetches);
    }
    map_free(&witnesses);

    /* Gradients may be summed over several batches, so a rarer collective outranks the data loader. */
    if (follows_fetches && fetches >= FEWEST_STEPS)
        return LEAST(fetches, rarest_collective);
    if (rarest_collective == SIZE_MAX && rarest_witnessed == SIZE_MAX)
        return commonest;
    return LEAST(rarest_collective, rarest_witnessed);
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
        if (symbol->regular && as_often(symbol->places.n, steps) &&
            (!anchor || is_better_anchor(f, symbol, anchor)))
            anchor = symbol;
    return anchor;
}

/* The place nearest to `guess`, between `low` and `high`, with the symbol that the recording starts with. */
static size_t nearest_opening(const struct finder *f, size_t guess, size_t low, size_t high)
{
    uint32_t opening = f->items.v[0].symbol;
    guess = LEAST(MOST(guess, low), high);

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
    size_t outside = anchor->places.v[0] + (f->items.n - *vec_last(&anchor->places));
    if (outside == anchor->distance)
        return true;

    /* Where iterations differ in length, it need only be as long as some of them. */
    size_t shortest = SIZE_MAX, longest = 0;
    for (size_t i = 1; i < anchor->places.n; i++) {
        size_t distance = anchor->places.v[i] - anchor->places.v[i - 1];
        shortest = LEAST(shortest, distance);
        longest = MOST(longest, distance);
    }
    double stray = fabs((double)outside - (double)anchor->distance);
    return outside >= shortest && outside <= longest && stray <= EVEN_DISTANCE * (double)anchor->distance;
}

/* The place after the last collective up to `place`, which the ranks share; else `place` itself. */
static size_t after_collective(const struct finder *f, size_t place, size_t reach)
{
    for (size_t back = 0; back < reach && back <= place; back++)
        if (event_of(f, place - back)->kind == KIND_COMM)
            return place - back + 1;
    return place;
}

/* The place of each step's first item, and then the place after the last step. */
static id_vec cut_places(const struct finder *f, const struct symbol *anchor)
{
    const id_vec *places = &anchor->places;
    id_vec cuts = {0};

    if (!holds_whole_iterations(f, anchor)) {
        vec_each (place, places)
            vec_push(&cuts, (uint32_t)after_collective(f, *place, anchor->distance));
        return cuts;
    }

    size_t tail = f->items.n - *vec_last(places);
    vec_push(&cuts, 0);
    for (size_t i = 0; i + 1 < places->n; i++)
        vec_push(&cuts,
                 (uint32_t)nearest_opening(f, places->v[i] + tail, places->v[i] + 1, places->v[i + 1]));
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
    const struct event *last = event_of(f, f->items.n - 1);
    int64_t end = last->ts + last->dur;
    if (!f->by_own_start && cuts->n > 1)
        end = LEAST(end, *vec_last(cuts) + (*vec_last(cuts) - cuts->v[cuts->n - 2]));
    return MOST(end, vec_last(&f->items)->time + 1);
}

static int64_t cut_time(const struct finder *f, size_t place, int64_t usual_length)
{
    const struct item *items = f->items.v;
    if (f->by_own_start)
        return items[place].time;
    return cut_between(f, place ? items[place - 1].time : items[0].time - usual_length, items[place].time);
}

static void cut(const struct finder *f, const struct symbol *anchor, struct period *period)
{
    id_vec places = cut_places(f, anchor);
    int64_t usual_length = (vec_last(&f->items)->time - f->items.v[0].time) / (int64_t)anchor->places.n;
    vec_each (place, &places) {
        int64_t time = *place == f->items.n ? end_time(f, &period->cuts) : cut_time(f, *place, usual_length);
        if (!period->cuts.n || time > *vec_last(&period->cuts))
            vec_push(&period->cuts, time);
    }
    vec_free(&places);

    const struct event *work = event_of(f, anchor->places.v[0]);
    uint32_t call = work->flags & EVENT_LINKED ? f->t->origins.v[work->link].call : NO_ID;
    period->lane = call == NO_ID ? work->lane : f->t->events.v[call].lane;
}

struct period timeline_find_period(const struct timeline *t, uint32_t host)
{
    struct finder f = {.t = t};
    gather(&f, host);
    place_symbols(&f);
    f.fewest_steps = holds_two_iterations(&f) ? 2 : FEWEST_STEPS;
    drop_rare_items(&f);
    vec_each (symbol, &f.symbols)
        judge_symbol(&f, symbol);

    struct period period = {.by_own_start = f.by_own_start};
    const struct symbol *anchor = choose_anchor(&f);
    if (anchor)
        cut(&f, anchor, &period);

    vec_each (symbol, &f.symbols)
        vec_free(&symbol->places);
    map_free(&f.symbols);
    vec_free(&f.items);
    vec_free(&f.fetches);
    vec_free(&f.wait_ends);
    return period;
}
