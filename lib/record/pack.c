#include "record/pack.h"

#include "base/input.h"
#include "base/message.h"

/* In bytes. Each pack has its own forms, so a much smaller one would repeat them too often. */
enum { USUAL_PACK = 256 << 10 };

static void pad(struct buf *line)
{
    memset(buf_reserve(line, INPUT_PADDING), 0, INPUT_PADDING);
}

static void put_unpacked(struct buf *out, struct buf *line)
{
    struct record pack = {0};
    struct unpacker u = {0};

    pad(line);
    if (record_parse(&pack, buf_str(line)) == 0)
        unpack_begin(&u, &pack);
    while (unpack_row(&u) > 0)
        put_line(out, unpack_line(&u));

    unpacker_free(&u);
    record_free(&pack);
}

static void write_pack(struct packer *p)
{
    struct buf line = {0};
    struct buf *to = p->keeps_packs ? p->out : &line;

    put_begin(to, "packed", p->rank);
    put_text(to, "of", p->type);
    buf_text(to, ",\"forms\":[");
    buf_add(to, buf_str(&p->forms));
    buf_text(to, "}],\"rows\":[");
    buf_add(to, buf_str(&p->rows));
    buf_text(to, "]}");

    if (p->keeps_packs)
        buf_char(p->out, '\n');
    else
        put_unpacked(p->out, &line);

    buf_free(&line);
    intern_free(&p->keys);
    p->forms.n = p->rows.n = 0;
}

struct buf *pack_row(struct packer *p, struct str key)
{
    if (p->forms.n + p->rows.n > USUAL_PACK)
        write_pack(p);

    size_t known = p->keys.items.n;
    uint32_t place = intern_add(&p->keys, key);
    if (p->rows.n)
        buf_char(&p->rows, ',');
    buf_int(&p->rows, place);
    if (place < known)
        return NULL;

    if (known)
        buf_text(&p->forms, "},");
    put_begin(&p->forms, p->type, p->rank);
    p->holes = 0;
    return &p->forms;
}

void pack_hole(struct packer *p, const char *key)
{
    put_key(&p->forms, key);
    buf_text(&p->forms, "{\"hole\":");
    buf_int(&p->forms, p->holes++);
    buf_char(&p->forms, '}');
}

void pack_ratio(struct packer *p, double part, double whole)
{
    buf_char(&p->rows, ',');
    buf_double(&p->rows, ratio_in_records(part, whole));
}

void pack_finish(struct packer *p)
{
    if (p->rows.n)
        write_pack(p);
    buf_free(&p->forms);
    buf_free(&p->rows);
}

static void add_form(struct unpacker *u, const struct json_value *object)
{
    struct pack_form form = {.text = object->text, .first_hole = u->holes.n};
    struct json_value key, value;

    for (struct json_walk walk = json_walk(object); walk.object && json_step(&walk, &key, &value);) {
        struct json_value number = json_member(&value, "hole");
        if (number.type != JSON_NULL)
            vec_push(&u->holes,
                     (struct hole){value.text, (size_t)parse_int(number.text), field_named(key.text).field});
    }

    form.hole_count = u->holes.n - form.first_hole;
    form.is_sound = true;
    for (size_t i = form.first_hole; i < u->holes.n; i++)
        form.is_sound &= u->holes.v[i].number < form.hole_count;
    vec_push(&u->forms, form);
}

void unpack_begin(struct unpacker *u, const struct record *pack)
{
    struct json_value form;
    u->forms.n = u->holes.n = 0;
    for (struct json_walk walk = json_walk(record_field(pack, "forms")); json_step(&walk, NULL, &form);)
        add_form(u, &form);

    const struct json_value *rows = record_field(pack, "rows");
    u->rows = STR("");
    if (rows->type == JSON_ARRAY)
        u->rows = str_trim((struct str){rows->text.p + 1, rows->text.n - 2});
}

/* The text up to the next comma. It is empty when none is left. */
HOT_INLINE struct str take_number(struct str *rows)
{
    size_t length = 0;
    while (length < rows->n && rows->p[length] != ',')
        length++;

    struct str number = {rows->p, length};
    *rows = str_after(*rows, LEAST(length + 1, rows->n));
    return number;
}

int unpack_row(struct unpacker *u)
{
    if (!u->rows.n)
        return 0;

    int64_t place = parse_int(str_trim(take_number(&u->rows)));
    bool fits = place >= 0 && (uint64_t)place < u->forms.n;
    if (fits) {
        u->form = &u->forms.v[place];
        u->numbers.n = 0;
        while (u->rows.n && u->numbers.n < u->form->hole_count)
            vec_push(&u->numbers, take_number(&u->rows));
        fits = u->form->is_sound && u->numbers.n == u->form->hole_count;
    }
    if (fits)
        return 1;

    u->rows.n = 0;
    return fail("the rows of a packed record do not fit its forms");
}

struct str unpack_line(struct unpacker *u)
{
    const char *from = u->form->text.p, *end = from + u->form->text.n;
    u->line.n = 0;

    for (size_t i = 0; i < u->numbers.n; i++) {
        const struct hole *hole = &u->holes.v[u->form->first_hole + i];
        buf_add(&u->line, str_between(from, hole->text.p));
        buf_add(&u->line, u->numbers.v[hole->number]);
        from = hole->text.p + hole->text.n;
    }
    buf_add(&u->line, str_between(from, end));

    pad(&u->line);
    return (struct str){u->line.p, u->line.n};
}

void unpacker_free(struct unpacker *u)
{
    vec_free(&u->forms);
    vec_free(&u->holes);
    vec_free(&u->numbers);
    buf_free(&u->line);
    *u = (struct unpacker){0};
}
