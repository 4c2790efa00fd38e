#include "synth/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "base/file.h"
#include "base/map.h"

static void add_gzip(struct buf *out, const struct buf *text)
{
    enum { PIECE = 1 << 16 };
    z_stream z = {.next_in = (Bytef *)text->p};
    size_t left = text->n;
    int status = deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        if (!z.avail_in)
            left -= z.avail_in = (uInt)LEAST(left, (size_t)PIECE);
        z.next_out = (Bytef *)buf_reserve(out, PIECE);
        z.avail_out = PIECE;
        status = deflate(&z, left ? Z_NO_FLUSH : Z_FINISH);
        buf_commit(out, (char *)z.next_out);
    }
    deflateEnd(&z);
}

int synth_save(const struct synth_rank *r, char *name, struct buf *text, bool gzip)
{
    struct outfile file;
    char *path = xprintf("%s/%s%s", r->folder, name, gzip ? ".gz" : ""), *folder = path_folder(path);
    int status = make_folder(folder) || outfile_open(&file, path) ? -1 : 0;
    if (!status && gzip)
        add_gzip(&file.buf, text);
    else if (!status)
        buf_add(&file.buf, buf_str(text));
    free(name);
    free(path);
    free(folder);
    buf_free(text);
    return status ? -1 : outfile_close(&file);
}

void synth_time(struct buf *out, const char *key, int64_t nanoseconds)
{
    buf_printf(out, ", \"%s\": ", key);
    buf_scaled(out, nanoseconds, 3);
}

void synth_event(struct buf *out, const char *cat, const char *name, int64_t pid, int64_t tid, int64_t ts,
                 int64_t dur)
{
    buf_printf(out, ",\n{\"ph\": \"X\", \"name\": \"%s\", \"pid\": %" PRId64 ", \"tid\": %" PRId64, name, pid,
               tid);
    if (cat)
        buf_printf(out, ", \"cat\": \"%s\"", cat);
    synth_time(out, "ts", ts);
    synth_time(out, "dur", dur);
    buf_text(out, ", \"args\": {");
}

int64_t synth_frame_length(const act_list *acts, const struct act *act)
{
    const struct act *last = act;
    if (!act->frame || (act > acts->v && act[-1].frame == act->frame))
        return 0;
    while (last + 1 < acts->v + acts->n && last[1].frame == act->frame)
        last++;
    return last->host_ts + last->host_dur - act->host_ts;
}

/* A plane a peer: it waits for that peer, and then reads from it. In a large group the last to come is among
 * them. */
size_t synth_subtasks(const struct synth_rank *r, const struct act *act, struct subtask *tasks)
{
    int64_t size = act->group.size, self = (r->rank - act->group.first) / act->group.stride;
    int64_t planes = LEAST(size - 1, (int64_t)MOST_PLANES);
    const int64_t *arrivals = r->run->arrivals.v + act->arrivals;
    bool collective = act->type == ACT_COLLECTIVE;
    size_t n = 0;
    for (int64_t plane = 0; plane < planes; plane++) {
        int64_t peer = plane == planes - 1 && (act->last - self + size) % size > planes
                           ? act->last
                           : (self + 1 + plane) % size;
        int64_t wait = collective ? MOST(arrivals[peer] - arrivals[self], 0) + 20 : act->dur - act->transfer;
        int64_t dur =
            collective && !plane ? (int64_t)((double)act->transfer * act->link_factor) : act->transfer;
        int64_t start = collective ? arrivals[act->last] - arrivals[self] + 20 : wait;
        tasks[n++] =
            (struct subtask){"Notify_Wait", "LOCAL", "INVALID_TYPE", plane, act->ts, wait, self, peer, 0};
        tasks[n++] = (struct subtask){
            "Memcpy", "SDMA", "HCCS", plane, act->ts + start, dur, self, peer, act->size / planes};
    }
    return n;
}

struct synth_name synth_operator_name(const struct act *act)
{
    struct synth_name name;
    snprintf(name.text, sizeof name.text, "hcom_%s__%03d_%d_1",
             act->type == ACT_COLLECTIVE ? "allReduce"
             : act->type == ACT_SEND     ? "send"
                                         : "receive",
             act->group.id % 1000, act->sequence);
    return name;
}

struct synth_name synth_group_name(struct group group)
{
    struct synth_name name;
    snprintf(name.text, sizeof name.text, "group_name_%d", group.id);
    return name;
}

void synth_groups(const struct synth_rank *r, struct buf *out)
{
    MAP(bool) seen = {0};
    buf_char(out, '{');
    vec_each (act, r->acts) {
        if (act->type < ACT_COLLECTIVE || map_find(&seen, KEY(act->group.id)))
            continue;
        buf_printf(out, "%s\"%s\": {\"global_ranks\": [", seen.n ? ", " : "",
                   synth_group_name(act->group).text);
        for (int32_t i = 0; i < act->group.size; i++)
            buf_printf(out, "%s%d", i ? ", " : "", act->group.first + i * act->group.stride);
        buf_text(out, "]}");
        *map_at(&seen, KEY(act->group.id)) = true;
    }
    buf_char(out, '}');
    map_free(&seen);
}

int synth_ascend_metadata(const struct synth_rank *r)
{
    struct buf text = {0};
    buf_printf(&text, "{\"rank_id\": %" PRId64 "}\n", r->rank);
    if (synth_save(r, xprintf("rank%" PRId64 "_ascend_pt/profiler_info_%" PRId64 ".json", r->rank, r->rank),
                   &text, false))
        return -1;
    buf_printf(&text, "{\"distributed_args\": {\"world_size\": %" PRId64 "}, \"parallel_group_info\": ",
               r->model->ranks);
    synth_groups(r, &text);
    buf_text(&text, "}\n");
    return synth_save(r, xprintf("rank%" PRId64 "_ascend_pt/profiler_metadata.json", r->rank), &text, false);
}
