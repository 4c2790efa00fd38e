#include "record/packer.h"

/* A `packed` record ends once it has this many bytes. Each states its forms anew, and a model may have
 * thousands. */
enum { FULL_SIZE = 512 << 10 };

static void add_row(struct packer *p, uint32_t form, const int64_t *values, size_t count)
{
    char *to = buf_reserve(&p->rows, (count + 1) * (NUMBER_SIZE + 1));
    if (p->rows.n)
        *to++ = ',';

    to = format_unsigned(to, form);
    for (size_t i = 0; i < count; i++) {
        *to++ = ',';
        to = format_int(to, values[i]);
    }
    buf_commit(&p->rows, to);
}

struct buf *pack_begin(struct packer *p, struct str key, const int64_t *values, size_t count)
{
    if (!p->packs)
        return p->out;
    if (p->forms.n + p->rows.n >= FULL_SIZE)
        pack_flush(p);

    size_t known = p->keys.items.n;
    add_row(p, intern_add(&p->keys, key), values, count);
    if (p->keys.items.n == known)
        return NULL;

    if (known)
        buf_char(&p->forms, ',');
    p->holes = 0;
    return &p->forms;
}

void put_hole(struct packer *p, const char *key, int64_t value)
{
    if (!p->packs) {
        put_int(p->out, key, value);
        return;
    }

    put_key(&p->forms, key);
    buf_text(&p->forms, "{\"hole\":");
    buf_int(&p->forms, p->holes++);
    buf_char(&p->forms, '}');
}

void pack_end(struct packer *p)
{
    if (p->packs)
        buf_char(&p->forms, '}');
    else
        put_end(p->out);
}

static void put_list(struct buf *out, const char *key, struct buf *items)
{
    put_key(out, key);
    buf_char(out, '[');
    buf_add(out, buf_str(items));
    buf_char(out, ']');
}

void pack_flush(struct packer *p)
{
    if (!p->rows.n)
        return;

    put_type(p->out, "packed");
    put_text(p->out, "of", p->type);
    put_int(p->out, "rank", p->rank);
    put_list(p->out, "forms", &p->forms);
    put_list(p->out, "rows", &p->rows);
    put_end(p->out);

    intern_free(&p->keys);
    buf_free(&p->forms);
    buf_free(&p->rows);
}
