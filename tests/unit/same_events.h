/* Reads an array of Chrome events with and without the cache of repeats, and checks that nothing differs. */
#ifndef TESTS_SAME_EVENTS_H
#define TESTS_SAME_EVENTS_H

#include "read/chrome/events.h"
#include "read/chrome/repeats.h"

#include "check.h"

struct events_read {
    struct chrome_part part;
    enum outcome outcome;
    uint64_t end;
};

static struct events_read read_all_events(struct str text, struct repeats *repeats)
{
    struct events_read read = {.part = {.repeats = repeats, .only_clock = text.n % 2}};
    struct input in;
    timeline_init(&read.part.timeline);
    input_from_bytes(&in, text, "events");

    read.outcome = read_events(&read.part, &in, UINT64_MAX);
    read.end = input_offset(&in, in.at);
    input_close(&in);
    return read;
}

static void check_same_texts(const struct intern *a, const struct intern *b)
{
    CHECK(a->items.n == b->items.n);
    for (uint32_t i = 0; i < a->items.n; i++)
        CHECK(str_equal(intern_text(a, i), intern_text(b, i)));
}

static void check_same_timelines(const struct timeline *a, const struct timeline *b)
{
    check_same_texts(&a->names, &b->names);
    check_same_texts(&a->details, &b->details);
    check_same_texts(&a->lanes.keys, &b->lanes.keys);
    CHECK(a->events.n == b->events.n && a->flows.n == b->flows.n && a->memory.n == b->memory.n);

    for (size_t i = 0; i < a->events.n; i++) {
        const struct event *x = &a->events.v[i], *y = &b->events.v[i];
        CHECK(x->ts == y->ts && x->dur == y->dur && x->link == y->link && same_series(x, y));
        CHECK(x->form == y->form && x->kind == y->kind && x->flags == y->flags);
    }
    for (size_t i = 0; i < a->flows.n; i++) {
        const struct flow *x = &a->flows.v[i], *y = &b->flows.v[i];
        CHECK(x->ts == y->ts && x->id == y->id && x->lane == y->lane && x->kind == y->kind &&
              x->finish == y->finish);
    }
    for (size_t i = 0; i < a->memory.n; i++) {
        const struct allocation *x = &a->memory.v[i].allocation, *y = &b->memory.v[i].allocation;
        CHECK(x->ts == y->ts && x->size == y->size && x->address == y->address && x->device == y->device);
        CHECK(x->allocated == y->allocated && x->reserved == y->reserved);
    }
    for (size_t i = 0; i < a->lanes.n; i++)
        CHECK(a->lanes.v[i].rank == b->lanes.v[i].rank && a->lanes.v[i].name == b->lanes.v[i].name);
}

/* `text` starts after the array's opening bracket. */
static void check_same_events(struct str text)
{
    struct events_read plain = read_all_events(text, NULL), cached = read_all_events(text, repeats_new());
    const struct flaws *a = &plain.part.flaws, *b = &cached.part.flaws;

    CHECK(plain.outcome == cached.outcome && plain.end == cached.end);
    CHECK(plain.part.forms == cached.part.forms && plain.part.categories == cached.part.categories);
    CHECK(a->broken.count == b->broken.count && a->broken.first == b->broken.first);
    CHECK(a->repaired.count == b->repaired.count && a->repaired.first == b->repaired.first);
    check_same_timelines(&plain.part.timeline, &cached.part.timeline);

    chrome_part_free(&plain.part);
    chrome_part_free(&cached.part);
}

#endif
