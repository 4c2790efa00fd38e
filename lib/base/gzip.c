#include "base/gzip.h"

#include <errno.h>

enum {
    /* Records repeat so much that the fastest level already leaves a tenth of them. */
    LEVEL = 1,
    OUTPUT_SIZE = 64 << 10,
    /* The libraries count bytes in 32 bits. */
    MAX_AT_ONCE = 1 << 30,
};

enum progress { GOES_ON, ENDED, FAILED };

#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>

typedef struct isal_zstream engine;

static bool engine_start(engine *e)
{
    isal_deflate_init(e);
    e->gzip_flag = IGZIP_GZIP;
    e->level = LEVEL;
    e->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    e->level_buf = xrealloc(NULL, e->level_buf_size, 1);
    return true;
}

/* Where ISA-L's fast loop takes the first byte of a stream, it hashes the engine's address in place of the
 * text, so that about one file in 8,000 comes out differently from run to run. A first block this short
 * never reaches that loop. */
enum { FIRST_BLOCK = 16 };

static enum progress engine_run(engine *e, bool is_last)
{
    uint32_t held_back = !e->total_in && e->avail_in > FIRST_BLOCK ? e->avail_in - FIRST_BLOCK : 0;
    e->avail_in -= held_back;
    e->flush = held_back ? SYNC_FLUSH : NO_FLUSH;
    e->end_of_stream = is_last;

    int result = isal_deflate(e);
    e->avail_in += held_back;
    if (result != COMP_OK)
        return FAILED;
    return e->internal_state.state == ZSTATE_END ? ENDED : GOES_ON;
}

static void engine_end(engine *e)
{
    xfree(e->level_buf);
}
#else
#include <zlib.h>

typedef z_stream engine;

static bool engine_start(engine *e)
{
    enum { GZIP_HEADER = 16, DEFAULT_MEMORY_LEVEL = 8 };
    return deflateInit2(e, LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_HEADER, DEFAULT_MEMORY_LEVEL,
                        Z_DEFAULT_STRATEGY) == Z_OK;
}

static enum progress engine_run(engine *e, bool is_last)
{
    int result = deflate(e, is_last ? Z_FINISH : Z_NO_FLUSH);
    if (result == Z_STREAM_END)
        return ENDED;
    return result == Z_OK ? GOES_ON : FAILED;
}

static void engine_end(engine *e)
{
    deflateEnd(e);
}
#endif

struct gzip {
    struct buf_sink sink; /* first, so that the two share an address */
    engine engine;
    struct buf file; /* the compressed bytes */
    bool is_used;
};

/* Takes some of the engine's input. A failure shows in `file.error`. */
static enum progress compress_some(struct gzip *z, bool is_last)
{
    z->engine.next_out = (uint8_t *)buf_reserve(&z->file, OUTPUT_SIZE);
    z->engine.avail_out = OUTPUT_SIZE;

    enum progress progress = engine_run(&z->engine, is_last);
    buf_commit(&z->file, (char *)z->engine.next_out);
    if (progress == FAILED)
        z->file.error = EIO;
    return progress;
}

static int compress_text(struct buf_sink *sink, struct str text)
{
    struct gzip *z = (struct gzip *)sink;
    z->is_used = true;

    while (text.n && !z->file.error) {
        uint32_t size = (uint32_t)MIN(text.n, (size_t)MAX_AT_ONCE);
        z->engine.next_in = (uint8_t *)text.p;
        z->engine.avail_in = size;
        compress_some(z, false);
        text = str_after(text, size - z->engine.avail_in);
    }
    return z->file.error;
}

void gzip_begin(struct buf *b)
{
    struct gzip *z = xcalloc(1, sizeof *z);
    z->sink.write = compress_text;
    z->file = buf_on_file(b->fd, b->name, 2 * (size_t)OUTPUT_SIZE);
    if (!engine_start(&z->engine))
        z->file.error = ENOMEM;
    b->sink = &z->sink;
}

bool gzip_is_unused(const struct buf *b)
{
    const struct gzip *z = (const struct gzip *)b->sink;
    return !z->is_used;
}

int gzip_end(struct buf *b)
{
    struct gzip *z = (struct gzip *)b->sink;
    int status = buf_flush(b);

    enum progress progress = GOES_ON;
    while (!status && !z->file.error && progress == GOES_ON)
        progress = compress_some(z, true);
    if (!status) {
        status = buf_flush(&z->file);
        b->error = z->file.error;
    }

    engine_end(&z->engine);
    buf_free(&z->file);
    xfree(z);
    b->sink = NULL;
    return status;
}
