/* Reading a Chrome trace's events one after another, and finding the way on after a broken one. */
#ifndef READ_CHROME_EVENTS_H
#define READ_CHROME_EVENTS_H

#include "read/chrome/chrome.h"

/* Why a step of the reading stopped. */
enum outcome { FAILED = -1, GO_ON, ARRAY_END, FILE_END, CUT };

/* Reads events until one starts at `limit` or later, which gives GO_ON. */
enum outcome read_events(struct chrome_part *part, struct input *in, uint64_t limit);
/* Moves to the next whole event after the window's first byte, and counts the broken ones that it passes. At
 * FILE_END the window still starts where it did, unless that lies over 64 MiB back. */
enum outcome find_event(struct input *in, size_t *passed);
/* After a fault: 1 if more bytes came and the same place is worth another try, 0 if the fault stands, or -1.
 */
int extend_window(struct input *in, const struct json *j);

/* From stretches.c: reads the array at whose bracket the window starts. */
enum outcome read_array(struct chrome_part *part, struct input *in, size_t threads);

static inline struct json window_tokenizer(const struct input *in)
{
    return (struct json){.end = in->end, .lenient = true};
}

/* Moves to the next byte that is neither a space nor a comma. FILE_END when there is none. */
HOT_INLINE enum outcome skip_separators(struct input *in)
{
    for (;;) {
        const char *p = in->at;
        while (*p == ',' || *p == ' ' || *p == '\n' || *p == '\r' || *p == '\t')
            p++;
        in->at = p;
        if (p < in->end)
            return GO_ON;
        int more = input_more(in);
        if (more <= 0)
            return more ? FAILED : FILE_END;
    }
}

static inline void note_flaws(struct flaw_count *flaws, size_t more, uint64_t offset)
{
    if (!flaws->count)
        flaws->first = offset;
    flaws->count += more;
}

#endif
