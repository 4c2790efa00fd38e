/* Reading the array of events with threads. A large file is cut into stretches, which they read ahead. A
 * thread guesses where the first event of its stretch begins. Its work counts only if the stretch before
 * ended exactly there, so the result never depends on the guess. */
#include <stdatomic.h>

#include "base/in_order.h"
#include "base/message.h"
#include "read/chrome/events.h"
#include "read/chrome/repeats.h"
#include "timeline/batch.h"

enum {
    STRETCH_SIZE = 4 << 20,
    MAX_THREADS = 64,
    /* In fewer bytes, learning the events costs as much as it saves. */
    MIN_FOR_REPEATS = 3 << 20,
    /* A reader's names, details and lanes are copies of the file's. With more than these, it starts anew. */
    MAX_READER_ITEMS = 50000,
};

/* What a thread keeps from one stretch to the next. */
struct reader {
    struct chrome_part part;
    struct handover handover;
    atomic_bool spoiled; /* a stretch did not count, so its later ones lack the names of that one */
};

/* What a thread has read ahead. */
struct stretch {
    struct reader *reader;
    struct reader *retired; /* the thread's reader before this one, to be freed; or NULL */

    struct batch batch;
    struct flaws flaws;
    unsigned forms, categories; /* as in its reader, whose earlier stretches have counted if this one does */
    uint64_t begin, end;        /* offsets; 0 if it found no event */
};

struct array_reading {
    struct chrome_part *part;
    struct input *in;
    enum outcome outcome;

    struct input file; /* a copy of `in` as it was at first, for the other threads */
    uint64_t start;
    size_t count;
    struct stretch **stretches; /* NULL for one that was not read ahead */
    struct reader *readers[MAX_THREADS];
};

/* The events of a stretch begin before this offset. */
static uint64_t limit_of(const struct array_reading *a, size_t index)
{
    return index + 1 < a->count ? a->start + STRETCH_SIZE * (index + 1) : UINT64_MAX;
}

/* A template would hold one event's arguments for all. */
static void expect_repeats(struct chrome_part *part)
{
    if (!part->repeats && !part->keep_args)
        part->repeats = repeats_new();
}

static struct reader *reader_new(const struct chrome_part *like)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    reader->part.keep_args = like->keep_args;
    reader->part.keep_call_args = like->keep_call_args;
    reader->part.only_clock = like->only_clock;
    reader->part.in_object = like->in_object;
    timeline_init(&reader->part.timeline);
    expect_repeats(&reader->part);
    return reader;
}

static void reader_free(struct reader *reader)
{
    if (!reader)
        return;

    chrome_part_free(&reader->part);
    handover_free(&reader->handover);
    xfree(reader);
}

static bool can_go_on(const struct reader *reader)
{
    const struct timeline *t = &reader->part.timeline;
    return !reader->spoiled && t->names.items.n + t->details.items.n + t->lanes.n <= MAX_READER_ITEMS;
}

/* Stops at whatever is unusual. The main thread goes on from there, and meets it again. */
static void read_ahead(void *reading, size_t index, size_t thread)
{
    struct array_reading *a = reading;
    struct stretch *s = a->stretches[index] = xcalloc(1, sizeof *s);
    if (!a->readers[thread] || !can_go_on(a->readers[thread])) {
        s->retired = a->readers[thread];
        a->readers[thread] = reader_new(a->part);
    }
    s->reader = a->readers[thread];
    struct chrome_part *part = &s->reader->part;

    struct input in;
    size_t passed = 0;
    input_fork(&in, &a->file, limit_of(a, index - 1));
    if (find_event(&in, &passed) == GO_ON) {
        s->begin = input_offset(&in, in.at);
        read_events(part, &in, limit_of(a, index));
        s->end = input_offset(&in, in.at);
    }
    input_close(&in);

    s->batch = batch_take(&part->timeline, &s->reader->handover);
    s->forms = part->forms;
    s->categories = part->categories;
    s->flaws = part->flaws;
    part->flaws = (struct flaws){0};
}

static void accept_stretch(struct array_reading *a, const struct stretch *s)
{
    struct flaws *flaws = &a->part->flaws;
    note_flaws(&flaws->repaired, s->flaws.repaired.count, s->flaws.repaired.first);
    note_flaws(&flaws->broken, s->flaws.broken.count, s->flaws.broken.first);
    flaws->misfit_bytes |= s->flaws.misfit_bytes;

    a->part->forms |= s->forms;
    a->part->categories |= s->categories;
    batch_add(&a->part->timeline, &s->batch, &s->reader->handover);
    input_seek(a->in, s->end);
    progress(a->in->name, s->end, a->in->size);
}

static void drop_stretch(struct array_reading *a, size_t index)
{
    struct stretch *s = a->stretches[index];
    if (!s)
        return;

    batch_free(&s->batch);
    reader_free(s->retired);
    xfree(s);
    a->stretches[index] = NULL;
}

/* Room for all the events that may stay in memory spares copying them as they grow. What is never used takes
 * no memory. */
static void make_room(struct timeline *t, const struct input *in)
{
    enum { SHORT_EVENT = 128, MAX_RESERVED = 1 << 20 };
    size_t expected = input_can_seek(in) ? MIN(in->size / SHORT_EVENT, (size_t)MAX_RESERVED) : MAX_RESERVED;

    vec_reserve(&t->events, MIN(expected, timeline_max_held() + STRETCH_SIZE / SHORT_EVENT));
}

/* Once the file is known to be large. */
static void expect_many(struct chrome_part *part, const struct input *in)
{
    expect_repeats(part);
    if (!part->timeline.stored)
        make_room(&part->timeline, in);
}

static bool finish_stretch(void *reading, size_t index)
{
    struct array_reading *a = reading;
    struct chrome_part *part = a->part;
    struct stretch *s = a->stretches[index];

    if (s && s->begin == input_offset(a->in, a->in->at) && !s->reader->spoiled)
        accept_stretch(a, s);
    else if (s)
        s->reader->spoiled = true;
    drop_stretch(a, index);

    /* A pipe or a gzip file is all one stretch. */
    do {
        uint64_t offset = input_offset(a->in, a->in->at);
        if (MAX(offset, a->in->size) >= MIN_FOR_REPEATS)
            expect_many(part, a->in);
        if (offset < limit_of(a, index))
            a->outcome = read_events(part, a->in, MIN(limit_of(a, index), offset + STRETCH_SIZE));
        timeline_store(&part->timeline);
    } while (a->outcome == GO_ON && input_offset(a->in, a->in->at) < limit_of(a, index));

    return a->outcome == GO_ON;
}

enum outcome read_array(struct chrome_part *part, struct input *in, size_t threads)
{
    uint64_t start = input_offset(in, ++in->at), length = in->size > start ? in->size - start : 0;
    struct array_reading a = {part, in, GO_ON, .file = *in, .start = start, .count = 1};
    if (input_can_seek(in))
        a.count = MAX(length / STRETCH_SIZE, 1);
    a.stretches = xcalloc(a.count, sizeof(struct stretch *));

    work_in_order(
        &(struct ordered_work){a.count, MIN(threads, (size_t)MAX_THREADS), &a, read_ahead, finish_stretch});

    for (size_t i = 0; i < a.count; i++)
        drop_stretch(&a, i);
    for (size_t i = 0; i < MAX_THREADS; i++)
        reader_free(a.readers[i]);
    xfree(a.stretches);
    return a.outcome;
}
