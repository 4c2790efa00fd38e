#include "base/gunzip.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <tracepipe/points.h>

#include "base/message.h"
#include "base/thread.h"

enum {
    /* The ring is deep enough to ride out a reader's pauses, in blocks that fit a core's cache. */
    BLOCKS = 8,
    BLOCK_SIZE = GUNZIP_BLOCK - GUNZIP_HEADROOM,
    /* A file that is only looked at, or small, is not worth a thread. */
    THREAD_AFTER = 1 << 20,
    /* The libraries count bytes in 32 bits. */
    MAX_AT_ONCE = 1 << 30,
    /* A header's extra field has 64 KiB at most, and a name or a comment is far shorter. */
    MAX_HEADER = 1 << 20,
};

enum member { GOES_ON, ENDED, DAMAGED };

#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>

typedef struct inflate_state engine;

static void engine_restart(engine *e)
{
    isal_inflate_init(e);
    e->crc_flag = ISAL_GZIP;
}

static enum member engine_run(engine *e)
{
    if (isal_inflate(e) < 0)
        return DAMAGED;
    return e->block_state == ISAL_BLOCK_FINISH ? ENDED : GOES_ON;
}

static void engine_free(engine *e)
{
    (void)e;
}
#else
#include <zlib.h>

typedef z_stream engine;

static void engine_restart(engine *e)
{
    if (e->state)
        inflateReset(e);
    else
        inflateInit2(e, 16 + MAX_WBITS); /* 16 asks for the gzip wrapper */
}

static enum member engine_run(engine *e)
{
    int status = inflate(e, Z_NO_FLUSH);

    if (status == Z_STREAM_END)
        return ENDED;
    return status == Z_OK || status == Z_BUF_ERROR ? GOES_ON : DAMAGED;
}

static void engine_free(engine *e)
{
    inflateEnd(e);
}
#endif

struct gunzip {
    struct decoder decoder;
    engine engine;
    bool done;
    bool in_member; /* the engine has been given its header */
    size_t made;    /* bytes, so far */

    /* The ring between the two threads. */
    bool ahead; /* the thread runs */
    atomic_bool stop;
    pthread_t thread;
    sem_t filled, emptied;
    char *blocks[BLOCKS];
    ssize_t sizes[BLOCKS]; /* 0 at the end, and -1 at an error, */
    char *error;           /* whose text this is */
    size_t block, taken;   /* where the reader stands */
    bool holds_block;      /* it has waited for that one */
};

/* Another member may follow, as after `cat a.gz b.gz`; padding with zeros is ignored. */
static int next_member(struct gunzip *self)
{
    struct input *from = self->decoder.from;
    if (input_want(from, strlen(GZIP_MAGIC)))
        return -1;

    self->done = !str_starts(input_window(from), GZIP_MAGIC);
    self->decoder.cut = self->done && from->at < from->end && *from->at;
    self->in_member = false;
    engine_restart(&self->engine);
    return 0;
}

/* Whether the bytes hold all of a member's header, as RFC 1952 lays it out. */
static bool holds_header(struct str bytes)
{
    enum { FLAGS_AT = 3, FIXED_SIZE = 10 };
    enum { HAS_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };
    const unsigned char *p = (const unsigned char *)bytes.p;
    size_t size = FIXED_SIZE;

    if (bytes.n < FIXED_SIZE + 2)
        return false;
    if (p[FLAGS_AT] & HAS_EXTRA)
        size += 2 + (size_t)(p[size] | p[size + 1] << 8);

    for (int text = HAS_NAME; text <= HAS_COMMENT && size < bytes.n; text <<= 1)
        if (p[FLAGS_AT] & text)
            size += strnlen(bytes.p + size, bytes.n - size) + 1;

    if (p[FLAGS_AT] & HAS_CRC)
        size += 2;
    return size < bytes.n;
}

/* ISA-L 2.30 forgets a header's flags between calls, so it must get the whole header in one. */
static int want_header(struct input *from)
{
    while (!from->eof && input_window(from).n < MAX_HEADER && !holds_header(input_window(from)))
        if (input_want(from, input_window(from).n + 1))
            return -1;
    return 0;
}

static ssize_t inflate_some(struct gunzip *self, char *to, size_t size)
{
    TP_TASK_SCOPE(Inflate);
    struct input *from = self->decoder.from;
    engine *e = &self->engine;
    size_t made = 0;

    while (!made && !self->done) {
        if (self->in_member ? input_want(from, 1) : want_header(from))
            return -1;
        self->in_member = true;
        bool starved = from->at == from->end;

        e->next_in = (uint8_t *)from->at;
        e->avail_in = (uint32_t)input_window(from).n;
        e->next_out = (uint8_t *)to;
        e->avail_out = (uint32_t)MIN(size, (size_t)MAX_AT_ONCE);
        enum member member = engine_run(e);
        from->at = (const char *)e->next_in;
        made = (size_t)((char *)e->next_out - to);

        if (member == ENDED && next_member(self))
            return -1;
        if (member == DAMAGED || (member == GOES_ON && starved && !made))
            self->done = self->decoder.cut = true;
    }
    return (ssize_t)made;
}

static void acquire(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue;
}

static void *inflate_ahead(void *argument)
{
    struct gunzip *self = argument;

    for (size_t block = 0;; block = (block + 1) % BLOCKS) {
        acquire(&self->emptied);
        if (self->stop)
            return NULL;

        ssize_t made = inflate_some(self, self->blocks[block] + GUNZIP_HEADROOM, BLOCK_SIZE);
        self->sizes[block] = made;
        if (made < 0)
            self->error = xstrdup(failure());

        sem_post(&self->filled);
        if (made <= 0)
            return NULL;
    }
}

/* Returns the block's entry of `sizes`. */
static ssize_t hold_block(struct gunzip *self)
{
    if (!self->holds_block)
        acquire(&self->filled);
    self->holds_block = true;
    return self->sizes[self->block];
}

static void release_block(struct gunzip *self)
{
    self->holds_block = false;
    self->taken = 0;
    self->block = (self->block + 1) % BLOCKS;
    sem_post(&self->emptied);
}

static ssize_t take_from_ring(struct gunzip *self, char *to, size_t size)
{
    ssize_t held = hold_block(self);
    if (held <= 0)
        return held ? fail("%s", self->error) : 0;

    size = MIN(size, (size_t)held - self->taken);
    memcpy(to, self->blocks[self->block] + GUNZIP_HEADROOM + self->taken, size);
    self->taken += size;

    if (self->taken == (size_t)held)
        release_block(self);
    return (ssize_t)size;
}

static void start_ring(struct gunzip *self)
{
    for (size_t i = 0; i < BLOCKS; i++)
        self->blocks[i] = xrealloc(NULL, GUNZIP_BLOCK + INPUT_PADDING, 1);
    sem_init(&self->filled, 0, 0);
    sem_init(&self->emptied, 0, BLOCKS);
    self->ahead = thread_start(&self->thread, inflate_ahead, self);
}

static ssize_t gunzip_read(struct decoder *decoder, char *to, size_t size)
{
    struct gunzip *self = (struct gunzip *)decoder;

    /* Only for files: a thread that waits on a pipe could not be stopped. */
    if (!self->blocks[0] && self->made > THREAD_AFTER && input_can_seek(decoder->from) && thread_count() > 1)
        start_ring(self);
    if (self->ahead)
        return take_from_ring(self, to, size);

    ssize_t made = inflate_some(self, to, size);
    if (made > 0)
        self->made += (size_t)made;
    return made;
}

size_t gunzip_trade(struct decoder *decoder, char **window, struct str kept)
{
    struct gunzip *self = (struct gunzip *)decoder;
    if (decoder->read != gunzip_read || !self->ahead || self->taken || kept.n > GUNZIP_HEADROOM)
        return 0;

    ssize_t held = hold_block(self);
    if (held <= 0)
        return 0;

    char *block = self->blocks[self->block];
    memcpy(block + GUNZIP_HEADROOM - kept.n, kept.p, kept.n);
    self->blocks[self->block] = *window;
    *window = block;

    release_block(self);
    return (size_t)held;
}

static void gunzip_close(struct decoder *decoder)
{
    struct gunzip *self = (struct gunzip *)decoder;

    if (self->ahead) {
        self->stop = true;
        sem_post(&self->emptied);
        pthread_join(self->thread, NULL);
    }

    engine_free(&self->engine);
    for (size_t i = 0; i < BLOCKS; i++)
        xfree(self->blocks[i]);
    xfree(self->error);
    xfree(self);
}

struct decoder *gunzip_new(void)
{
    struct gunzip *self = xcalloc(1, sizeof *self);

    self->decoder = (struct decoder){.read = gunzip_read, .close = gunzip_close};
    engine_restart(&self->engine);
    return &self->decoder;
}
