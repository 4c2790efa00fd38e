#include "synth/profile.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/file.h"

static void add_gzip(struct buf *out, const struct buf *text)
{
    enum { PIECE = 1 << 16, GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 };
    z_stream z = {.next_in = (Bytef *)text->p};
    size_t left = text->n;

    int status = deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, GZIP_WRAPPER + MAX_WBITS, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        if (!z.avail_in) {
            z.avail_in = (uInt)MIN(left, (size_t)PIECE);
            left -= z.avail_in;
        }

        z.next_out = (Bytef *)buf_reserve(out, PIECE);
        z.avail_out = PIECE;
        status = deflate(&z, left ? Z_NO_FLUSH : Z_FINISH);
        buf_commit(out, (char *)z.next_out);
    }
    deflateEnd(&z);
}

static int write_file(const char *path, struct buf *text, bool gzip)
{
    struct outfile file;
    if (outfile_open(&file, path))
        return -1;

    if (gzip)
        add_gzip(&file.buf, text);
    else
        buf_add(&file.buf, buf_str(text));
    return outfile_close(&file);
}

int synth_save(const struct synth_rank *r, char *name, struct buf *text, bool gzip)
{
    char *path = xprintf("%s/%s%s", r->output->folder, name, gzip ? ".gz" : "");
    char *folder = path_folder(path);

    int status = make_folder(folder);
    if (!status)
        status = write_file(path, text, gzip);

    xfree(folder);
    xfree(path);
    xfree(name);
    buf_free(text);
    return status;
}

void synth_time(struct buf *out, const char *key, int64_t nanoseconds)
{
    buf_printf(out, ", \"%s\": ", key);
    buf_scaled(out, nanoseconds, 3);
}

void synth_open_event(struct buf *out, const char *cat, const char *name, struct synth_lane lane, int64_t ts,
                      int64_t dur)
{
    buf_printf(out, ",\n{\"ph\": \"X\", \"name\": \"%s\", \"pid\": %" PRId64 ", \"tid\": %" PRId64, name,
               lane.pid, lane.tid);
    if (cat)
        buf_printf(out, ", \"cat\": \"%s\"", cat);
    synth_time(out, "ts", ts);
    synth_time(out, "dur", dur);
    buf_text(out, ", \"args\": {");
}

void synth_close_event(struct buf *out)
{
    buf_text(out, "}}");
}

int64_t synth_frame_length(const act_list *acts, const struct act *act)
{
    if (!act->frame || (act > acts->v && act[-1].frame == act->frame))
        return 0;

    const struct act *last = act;
    while (last < vec_last(acts) && last[1].frame == act->frame)
        last++;
    return last->host_ts + last->host_dur - act->host_ts;
}
