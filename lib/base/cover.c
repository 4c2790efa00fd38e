#include "base/cover.h"

#include "base/sort.h"

void cover_add(cover *c, int64_t start, int64_t end)
{
    if (c->n && start <= vec_last(c)->end)
        vec_last(c)->end = MAX(vec_last(c)->end, end);
    else if (end > start)
        vec_push(c, (struct interval){start, end});
}

int64_t cover_length(const cover *c)
{
    int64_t length = 0;
    vec_each (part, c)
        length += part->end - part->start;
    return length;
}

size_t cover_search(const cover *c, int64_t time)
{
    size_t index;
    FIRST_WHERE_NEAR(index, c, c->v[index].end > time);
    return index;
}

int64_t cover_within(const cover *c, struct interval window)
{
    int64_t length = 0;
    for (size_t i = cover_search(c, window.start); i < c->n && c->v[i].start < window.end; i++)
        length += interval_overlap(c->v[i], window);
    return length;
}

cover cover_minus(const cover *a, const cover *b)
{
    cover rest = {0};

    vec_each (part, a) {
        int64_t from = part->start;
        for (size_t i = cover_search(b, from); i < b->n && b->v[i].start < part->end; i++) {
            if (b->v[i].start > from)
                cover_add(&rest, from, b->v[i].start);
            from = b->v[i].end;
        }

        if (from < part->end)
            cover_add(&rest, from, part->end);
    }
    return rest;
}
