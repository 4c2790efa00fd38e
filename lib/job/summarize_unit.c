#include "job/summarize_unit.h"

#include <errno.h>
#include <unistd.h>

#include "base/message.h"
#include "job/summarize.h"
#include "record/put.h"

struct summarizing {
    const struct unit *unit;
    struct summary_run *run;
    struct buf *text; /* what the readers write: `source` records, marks and the like */
    struct buf *summary;
    struct record record;
    bool refused; /* a record was faulty, and the text after it is passed over */
};

static void complain(void)
{
    warnings_show();
    say("%s", failure());
}

static void refuse(struct summarizing *s)
{
    const struct profile *first = s->unit->files.v;
    char *problem = xprintf("%s: %s", first->path, failure());

    say("%s", problem);
    put_left_out(s->summary, &(struct left_out){.path = first->path,
                                                .format = first->format->name,
                                                .rank = s->unit->rank,
                                                .cause = LEFT_UNREADABLE,
                                                .problem = problem});
    xfree(problem);
    s->refused = true;
}

static void take_lines(struct summarizing *s, struct input *in)
{
    struct str line;

    for (int got; !s->refused && (got = input_line(in, &line));) {
        if (got < 0 || record_parse(&s->record, line) || summary_run_take_record(s->run, &s->record))
            refuse(s);
        else if (record_is(&s->record, "source"))
            put_line(s->summary, line);
    }
    input_close(in);
}

/* Mostly the text is a line or two, and has never left the buffer. */
static void take_text(struct summarizing *s)
{
    struct buf *text = s->text;
    struct input in;

    if (lseek(text->fd, 0, SEEK_CUR) == 0) {
        input_from_bytes(&in, (struct str){text->p, text->n}, text->name);
        text->n = 0;
        take_lines(s, &in);
    } else if (buf_flush(text) == 0) {
        lseek(text->fd, 0, SEEK_SET);
        input_adopt(&in, dup(text->fd), text->name);
        take_lines(s, &in);

        lseek(text->fd, 0, SEEK_SET);
        if (ftruncate(text->fd, 0))
            text->error = errno;
    }
}

/* The text comes first, so that the run sees everything in the order of the pipe. */
static void take_timeline(void *context, const struct timeline *t, const struct emitting *how)
{
    struct summarizing *s = context;
    take_text(s);
    summary_run_take_timeline(s->run, t, how);
}

int unit_summarize(struct unit *unit, const struct reading *options, struct buf *scratch, struct buf *summary,
                   struct buf *bulk, struct buf *timeline, struct unit_outcome *outcome)
{
    struct summarizing s = {.unit = unit, .run = summary_run_new(), .text = scratch, .summary = summary};
    struct reading reading = *options;
    reading.out = scratch;
    reading.epoch = NONE;
    reading.keep = KEEP_ALL;
    reading.only_clock = true;
    reading.notes_left_out = true;
    reading.take_timeline = take_timeline;
    reading.context = &s;

    size_t failed = unit_read(&reading, unit, complain);

    message_file = unit->files.v->path;
    take_text(&s);
    outcome->whole = !failed && !s.refused;
    int found = summary_run_finish(
        s.run, (struct summary_form){.tables = true, .bulk = bulk, .timeline = timeline}, summary);
    outcome->has_work = found > 0;
    message_file = NULL;

    record_free(&s.record);
    return found < 0 ? -1 : buf_flush(scratch);
}
