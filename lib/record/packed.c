#include "record/packed.h"

#include "base/input.h"
#include "base/message.h"

void unpack_begin(struct unpacker *u, const struct record *packed)
{
    struct json_value form;
    u->forms.n = 0;
    for (struct json_walk walk = json_walk(record_field(packed, "forms")); json_step(&walk, NULL, &form);)
        vec_push(&u->forms, form);

    const struct json_value *rows = record_field(packed, "rows");
    u->rows = STR("");
    if (rows->type == JSON_ARRAY)
        u->rows = str_trim((struct str){rows->text.p + 1, rows->text.n - 2});
}

/* The text up to the next comma. */
static struct str take_value(struct str *rows)
{
    const char *comma = memchr(rows->p, ',', rows->n);
    struct str value = comma ? str_between(rows->p, comma) : *rows;
    *rows = str_after(*rows, MIN(value.n + 1, rows->n));
    return value;
}

/* Returns false if the rows end too soon. */
static bool fill_hole(struct unpacker *u, int64_t hole)
{
    while (u->rows.n && (int64_t)u->values.n <= hole)
        vec_push(&u->values, take_value(&u->rows));
    if (hole < 0 || hole >= (int64_t)u->values.n)
        return false;

    buf_add(&u->line, u->values.v[hole]);
    return true;
}

/* Writes the form into `line`, with the row's values in its holes. Returns whether the two fit. */
static bool fill_form(struct unpacker *u, const struct json_value *form)
{
    const char *copied = form->text.p;
    size_t holes = 0;
    struct json_value key, value;

    for (struct json_walk walk = json_walk(form); walk.object && json_step(&walk, &key, &value);) {
        struct json_value hole = json_member(&value, "hole");
        if (hole.type == JSON_NULL)
            continue;

        buf_add(&u->line, str_between(copied, value.text.p));
        if (!fill_hole(u, parse_int(hole.text)))
            return false;
        copied = value.text.p + value.text.n;
        holes++;
    }

    buf_add(&u->line, str_between(copied, form->text.p + form->text.n));
    return holes == u->values.n;
}

int unpack_next(struct unpacker *u, struct record *r)
{
    int64_t index = parse_int(str_trim(take_value(&u->rows)));
    u->line.n = u->values.n = 0;
    if (index < 0 || index >= (int64_t)u->forms.n || !fill_form(u, &u->forms.v[index])) {
        u->rows.n = 0;
        return fail("the rows of a packed record do not fit its forms");
    }

    pad_for_parsing(&u->line);
    return record_parse(r, (struct str){u->line.p, u->line.n});
}

void unpacker_free(struct unpacker *u)
{
    vec_free(&u->forms);
    vec_free(&u->values);
    buf_free(&u->line);
    *u = (struct unpacker){0};
}
