#include "record/packed.h"

#include "base/input.h"
#include "base/message.h"

static void add_form(struct unpacker *u, const struct json_value *form)
{
    size_t first = u->holes.n;
    struct json_value key, value;

    for (struct json_walk walk = json_walk(form); walk.object && json_step(&walk, &key, &value);) {
        struct json_value hole = json_member(&value, "hole");
        if (hole.type != JSON_NULL)
            vec_push(&u->holes, (struct hole){value.text, parse_int(hole.text)});
    }
    vec_push(&u->forms, (struct packed_form){form->text, first, u->holes.n - first});
}

void unpack_begin(struct unpacker *u, const struct record *packed)
{
    struct json_value form;
    u->forms.n = u->holes.n = 0;
    for (struct json_walk walk = json_walk(record_field(packed, "forms")); json_step(&walk, NULL, &form);)
        add_form(u, &form);

    const struct json_value *rows = record_field(packed, "rows");
    u->rows = STR("");
    if (rows->type == JSON_ARRAY)
        u->rows = str_trim((struct str){rows->text.p + 1, rows->text.n - 2});
}

/* The text up to the next comma. */
HOT_INLINE struct str take_value(struct str *rows)
{
    const char *comma = memchr(rows->p, ',', rows->n);
    struct str value = comma ? str_between(rows->p, comma) : *rows;
    *rows = str_after(*rows, MIN(value.n + 1, rows->n));
    return value;
}

/* Writes the form into `line`, with the row's values in its holes. Returns whether the two fit. */
static bool fill_form(struct unpacker *u, const struct packed_form *form)
{
    for (u->values.n = 0; u->rows.n && u->values.n < form->holes;)
        vec_push(&u->values, take_value(&u->rows));
    if (u->values.n < form->holes)
        return false;

    const char *copied = form->text.p;
    for (size_t i = 0; i < form->holes; i++) {
        const struct hole *hole = &u->holes.v[form->first_hole + i];
        if (hole->number < 0 || hole->number >= (int64_t)form->holes)
            return false;

        buf_add(&u->line, str_between(copied, hole->text.p));
        buf_add(&u->line, u->values.v[hole->number]);
        copied = hole->text.p + hole->text.n;
    }

    buf_add(&u->line, str_between(copied, form->text.p + form->text.n));
    return true;
}

int unpack_line(struct unpacker *u, struct str *line)
{
    int64_t index = parse_int(str_trim(take_value(&u->rows)));
    u->line.n = 0;
    if (index < 0 || index >= (int64_t)u->forms.n || !fill_form(u, &u->forms.v[index])) {
        u->rows.n = 0;
        return fail("the rows of a packed record do not fit its forms");
    }

    pad_for_parsing(&u->line);
    *line = (struct str){u->line.p, u->line.n};
    return 0;
}

void unpacker_free(struct unpacker *u)
{
    vec_free(&u->forms);
    vec_free(&u->holes);
    vec_free(&u->values);
    buf_free(&u->line);
    *u = (struct unpacker){0};
}
