#include "write/chrome_tracks.h"

#include <inttypes.h>

/* So many extra threads are tried for a slice before one more is made. It keeps the time linear where
 * thousands overlap. */
enum { MAX_TRIES = 16 };

/* A rank's processes, from top to bottom. */
enum band {
    BAND_PATH,
    BAND_PYTHON,
    BAND_HOST,
    BAND_RUNTIME,
    BAND_DEVICE,
    BAND_COUNTERS,
    BAND_COMMUNICATION,
    BAND_OVERLAP,
    BAND_COUNT
};

static const char *const band_names[BAND_COUNT] = {
    [BAND_PATH] = "Critical path",
    [BAND_PYTHON] = "Python",
    [BAND_HOST] = "Host",
    [BAND_RUNTIME] = "Runtime",
    [BAND_DEVICE] = "Device",
    [BAND_COUNTERS] = "Frequency and counters",
    [BAND_COMMUNICATION] = "Communication",
    [BAND_OVERLAP] = "Overlap",
};

static const enum band band_of_kind[KIND_COUNT] = {
    [KIND_COMPUTE] = BAND_DEVICE, [KIND_COMM] = BAND_COMMUNICATION,
    [KIND_COPY] = BAND_DEVICE,    [KIND_CONTROL] = BAND_DEVICE,
    [KIND_OP] = BAND_HOST,        [KIND_RUNTIME] = BAND_RUNTIME,
    [KIND_QUEUE] = BAND_RUNTIME,  [KIND_PYTHON] = BAND_PYTHON,
    [KIND_STEP] = BAND_PYTHON,    [KIND_ANNOTATION] = BAND_HOST,
    [KIND_OTHER] = BAND_HOST,
};

struct thread {
    int64_t tid;
    int_vec ends; /* of the slices that are open, the outermost first */
};

/* The lane's own thread is the first, and the extra ones follow. */
struct lane_threads {
    VEC(struct thread) threads;
    size_t last_extra; /* the index among the extra ones at which the next search starts */
};

void begin_metadata(struct buf *out, const char *name, struct track track)
{
    buf_printf(out,
               ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"args\":", name,
               track.pid, track.tid);
}

static void put_track_name(struct buf *out, const char *what, struct track track, struct str name)
{
    begin_metadata(out, what, track);
    buf_text(out, "{\"name\":");
    json_quote(out, name);
    buf_text(out, "}}");
}

bool is_overlap_lane(const struct record *r)
{
    return str_is(record_get(r, F_pid)->text, "Overlap");
}

static enum band band_of(const struct record *r)
{
    if (record_is(r, "span"))
        return is_overlap_lane(r) ? BAND_OVERLAP : band_of_kind[record_kind(r)];
    if (record_is(r, "counter"))
        return BAND_COUNTERS;
    if (record_is(r, "comm_task"))
        return BAND_COMMUNICATION;
    if (record_is(r, "path"))
        return BAND_PATH;
    return BAND_HOST;
}

/* Pids start past 0, which holds the sources. */
static int64_t first_pid(size_t rank_place)
{
    return (int64_t)(rank_place + 1) * BAND_COUNT;
}

static void name_process(struct tracks *tracks, int64_t pid, int64_t rank, enum band band)
{
    size_t known = tracks->processes.items.n;
    if (intern_add(&tracks->processes, KEY(pid)) < known)
        return;

    struct track track = {.pid = pid};
    char *name = xprintf("rank %" PRId64 ": %s", rank, band_names[band]);
    put_track_name(tracks->out, "process_name", track, str_of(name));
    xfree(name);

    begin_metadata(tracks->out, "process_sort_index", track);
    buf_printf(tracks->out, "{\"sort_index\":%" PRId64 "}}", pid);
}

static struct str thread_name(struct record *r, enum kind kind)
{
    static const enum field choices[] = {F_lane, F_case, F_tid};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (record_get(r, choices[i])->type != JSON_NULL)
            return record_text(r, record_get(r, choices[i]));
    return str_of(kind_names[kind]);
}

/* Steps, queues and the waits of a device seldom nest with the rest of their thread, and get a lane each. */
static void put_label(struct buf *label, struct record *r)
{
    enum kind kind = record_is(r, "span") ? record_kind(r) : KIND_OTHER;

    if (record_is(r, "path")) {
        buf_text(label, band_names[BAND_PATH]);
    } else if (record_is(r, "comm_task")) {
        buf_printf(label, "plane %.*s of group ", STR_ARG(record_get(r, F_plane)->text));
        buf_add(label, record_text(r, record_get(r, F_group_name)));
    } else if (kind == KIND_STEP) {
        buf_text(label, "steps");
    } else {
        buf_add(label, thread_name(r, kind));
        if (kind == KIND_QUEUE || kind == KIND_CONTROL)
            buf_printf(label, " (%s)", kind_names[kind]);
    }
}

static int64_t hash_of(const struct record *r, enum field field)
{
    return (int64_t)hash_bytes(record_get(r, field)->text);
}

/* Leaves the lane's name in `label`. */
static struct lane_threads *lane_of(struct tracks *tracks, struct record *r, int64_t pid)
{
    tracks->label.n = 0;
    put_label(&tracks->label, r);

    tracks->key.n = 0;
    buf_add(&tracks->key, KEY(pid, hash_of(r, F_pid), hash_of(r, F_tid), hash_of(r, F_device)));
    buf_add(&tracks->key, buf_str(&tracks->label));
    return map_at(&tracks->lanes, buf_str(&tracks->key));
}

/* Whether the slice lies inside all those that are still open at its start. */
static bool nests_in(struct thread *thread, int64_t start, int64_t end)
{
    while (thread->ends.n && *vec_last(&thread->ends) <= start)
        thread->ends.n--;
    return !thread->ends.n || end <= *vec_last(&thread->ends);
}

/* NULL when it needs a new thread. */
static struct thread *thread_with_room(struct lane_threads *lane, int64_t start, int64_t end)
{
    if (!lane->threads.n)
        return NULL;
    if (nests_in(lane->threads.v, start, end))
        return lane->threads.v;

    struct thread *extras = lane->threads.v + 1;
    size_t count = lane->threads.n - 1;
    for (size_t tries = 0; tries < MIN(count, (size_t)MAX_TRIES); tries++) {
        if (nests_in(&extras[lane->last_extra], start, end))
            return &extras[lane->last_extra];
        lane->last_extra = (lane->last_extra + 1) % count;
    }
    return NULL;
}

static struct thread *add_thread(struct tracks *tracks, struct lane_threads *lane, int64_t pid)
{
    /* A viewer takes a tid that equals a pid for that process's main thread. */
    int64_t tid = first_pid(tracks->rank_count) + tracks->thread_count++;

    if (lane->threads.n)
        buf_printf(&tracks->label, " (overlapping %zu)", lane->threads.n);
    put_track_name(tracks->out, "thread_name", (struct track){pid, tid}, buf_str(&tracks->label));

    vec_push(&lane->threads, (struct thread){.tid = tid});
    return vec_last(&lane->threads);
}

struct track track_for(struct tracks *tracks, struct record *r, size_t rank_place)
{
    enum band band = band_of(r);
    int64_t pid = first_pid(rank_place) + band;
    name_process(tracks, pid, record_rank(r), band);
    if (band == BAND_COUNTERS)
        return (struct track){.pid = pid};

    int64_t ts, dur;
    record_times(r, &ts, &dur);
    struct lane_threads *lane = lane_of(tracks, r, pid);
    struct thread *thread = thread_with_room(lane, ts, ts + dur);
    if (!thread)
        thread = add_thread(tracks, lane, pid);

    vec_push(&thread->ends, ts + dur);
    return (struct track){.pid = pid, .tid = thread->tid};
}
