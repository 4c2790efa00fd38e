/* A row that does not follow the last one in its file comes after a line "@LINE PATH", with the path escaped
 * as in JSON. */
#include "job/rows.h"

#include <inttypes.h>

#include "base/message.h"
#include "record/put.h"

static void put_location(struct buf *out, uint64_t line, struct str path)
{
    buf_char(out, '@');
    buf_int(out, (int64_t)line);
    buf_char(out, ' ');
    json_escape(out, path);
    buf_char(out, '\n');
}

static void take_location(struct row_taker *t, struct str location)
{
    struct str number;
    str_split(&location, " ", &number);

    t->line = parse_int(str_after(number, 1));
    t->path.n = 0;
    if (location.n)
        json_unescape(&t->path, location);
}

static int take_row(struct row_taker *t, struct str line)
{
    if (record_parse(&t->record, line))
        return -1;

    if (line.p[line.n - 1] == '\r')
        t->record.line.n--;
    return t->take(t->context, &t->record);
}

static int take_lines(struct row_taker *t, struct buf *text)
{
    pad_for_parsing(text);

    for (const char *p = text->p, *feed; (feed = memchr(p, '\n', (size_t)(text->p + text->n - p)));
         p = feed + 1) {
        if (*p == '@') {
            take_location(t, str_between(p, feed));
            continue;
        }

        if (take_row(t, str_between(p, feed)))
            return t->path.n ? fail("%s:%" PRId64 ": %s", buf_str(&t->path).p, t->line, failure()) : -1;
        t->line++;
    }
    return 0;
}

/* Works on a copy, since the sender writes to the same cache lines at each row. */
static int take_text(void *context, struct buf *text)
{
    struct rows *rows = context;
    struct row_taker taker = rows->taker;
    int status = take_lines(&taker, text);

    rows->taker = taker;
    return status;
}

void rows_start(struct rows *rows, int (*take)(void *context, struct record *r), void *context)
{
    *rows = (struct rows){.taker = {take, context}};
    rows->relay = relay_start(take_text, rows);
}

void rows_send(struct rows *rows, const struct stream *from, struct str line)
{
    struct buf *out = relay_text(rows->relay);
    bool in_bulk = from->bulk.path != NULL;
    if (from->opened != rows->sent_file || in_bulk != rows->sent_from_bulk ||
        from->line != rows->sent_line + 1)
        put_location(out, from->line, str_of(from->in.name));

    rows->sent_file = from->opened;
    rows->sent_from_bulk = in_bulk;
    rows->sent_line = from->line;
    put_line(out, line);
}

void rows_end_files(struct rows *rows, struct str more)
{
    put_location(relay_text(rows->relay), 0, STR(""));
    buf_add(relay_text(rows->relay), more);
    relay_flush(rows->relay);
}

int rows_finish(struct rows *rows, int status)
{
    if (relay_finish(rows->relay))
        status = -1;

    record_free(&rows->taker.record);
    buf_free(&rows->taker.path);
    return status;
}
