/* What goes through gzip_begin comes back the same, whatever its size and however it is cut into writes. */
#include "base/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/manifest.h"
#include "check.h"

static size_t size_below(size_t limit)
{
    return (size_t)random_below((int64_t)limit);
}

/* One symbol compresses to almost nothing, and 256 do not compress at all. */
static struct buf random_text(size_t size, size_t symbols)
{
    struct buf text = {0};
    for (size_t i = 0; i < size; i++)
        buf_char(&text, (char)size_below(symbols));
    return text;
}

static void write_in_pieces(int fd, struct str text)
{
    struct buf out = buf_on_file(fd, "gzip", 1 + size_below(300000));
    gzip_begin(&out);

    while (text.n) {
        size_t size = 1 + size_below(text.n);
        buf_add(&out, (struct str){text.p, size});
        text = str_after(text, size);
    }

    CHECK(gzip_end(&out) == 0);
    buf_free(&out);
}

static void check_round_trip(size_t size, size_t symbols)
{
    struct buf text = random_text(size, symbols);
    int fd = file_scratch(NULL);
    CHECK(fd >= 0);
    write_in_pieces(fd, buf_str(&text));

    lseek(fd, 0, SEEK_SET);
    gzFile file = gzdopen(fd, "r");
    char *back = xcalloc(size + 1, 1);
    CHECK(gzread(file, back, (unsigned)size + 1) == (int)size && !gzdirect(file));
    CHECK(str_equal((struct str){back, size}, buf_str(&text)));
    CHECK(gzclose(file) == Z_OK);

    xfree(back);
    buf_free(&text);
}

static void check_full_disk(size_t size)
{
    struct buf text = random_text(size, 256);
    struct buf out = buf_on_file(open("/dev/full", O_WRONLY | O_CLOEXEC), "/dev/full", 1000);
    gzip_begin(&out);
    buf_add(&out, buf_str(&text));
    CHECK(gzip_end(&out) < 0 && out.error == ENOSPC);

    close(out.fd);
    buf_free(&out);
    buf_free(&text);
}

#ifdef HAVE_ISAL
static struct fingerprint compressed(int fd, struct str text)
{
    CHECK(lseek(fd, 0, SEEK_SET) == 0 && ftruncate(fd, 0) == 0);
    struct buf out = buf_on_file(fd, "gzip", 2 * text.n);
    gzip_begin(&out);
    buf_add(&out, text);
    CHECK(gzip_end(&out) == 0);
    buf_free(&out);

    struct fingerprint print;
    CHECK(fingerprint_open_file(fd, "gzip", &print) == 0);
    return print;
}

/* Each round takes up more addresses, so the engine lies elsewhere. The text's start comes again later. */
static void check_any_address(void)
{
    enum { ROUNDS = 16384, STRIDE = 64 << 10 };
    mallopt(M_MMAP_THRESHOLD, STRIDE);
    mallopt(M_TRIM_THRESHOLD, 0);
    mallopt(M_TOP_PAD, 0);

    struct buf text = {0};
    for (int i = 0; i < 20; i++)
        buf_printf(&text, "{\"type\":\"span\",\"ts\":%d}\n", i * 7919);

    int fd = file_scratch(NULL);
    struct fingerprint first = compressed(fd, buf_str(&text));
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(mmap(NULL, STRIDE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
        CHECK(fingerprint_equal(compressed(fd, buf_str(&text)), first));
    }

    close(fd);
    buf_free(&text);
}
#endif

int main(void)
{
#ifdef HAVE_ISAL
    check_any_address();
#endif
    check_round_trip(0, 1);
    for (int i = 0; i < 40; i++)
        check_round_trip(size_below((size_t)2 << size_below(21)), (size_t)1 << size_below(9));

    check_full_disk(10);
    check_full_disk(1000000);
    return 0;
}
