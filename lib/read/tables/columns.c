#include "read/tables/columns.h"

#include "record/put.h"

/* The column's key, under a name that is not yet among `names`. The caller frees it. */
static char *new_key(const struct table *t, size_t column, struct intern *names)
{
    struct buf name = {0}, key = {0};

    buf_text(&name, t->columns.v[column].name);
    if (!name.n)
        buf_printf(&name, "column_%zu", column + 1);
    while (intern_find(names, buf_str(&name)) != NO_ID)
        buf_char(&name, '_');
    intern_add(names, buf_str(&name));

    put_any_key(&key, buf_str(&name));
    buf_char(&key, 0);
    buf_free(&name);
    return key.p;
}

struct own_columns columns_of(const struct table *t, const char *const *taken)
{
    struct intern names = {0};
    intern_add(&names, STR("type"));
    intern_add(&names, STR("rank"));
    for (; *taken; taken++)
        intern_add(&names, str_of(*taken));

    struct own_columns columns = {.rank = table_column(t, "rank")};
    for (size_t i = 0; i < t->columns.n; i++) {
        char *key = (int)i == columns.rank ? NULL : new_key(t, i, &names);
        vec_push(&columns.keys, key);
    }

    intern_free(&names);
    return columns;
}

void columns_leave_out(struct own_columns *columns, int column)
{
    if (column == NO_COLUMN)
        return;

    xfree(columns->keys.v[column]);
    columns->keys.v[column] = NULL;
}

int columns_begin(struct buf *out, const char *type, const struct profile *p, struct table *t,
                  const struct own_columns *columns)
{
    int64_t rank = p->rank;

    if (!p->rank_is_forced && table_cell(t, columns->rank).n) {
        int64_t thousandths = parse_scaled(table_number(t, columns->rank), 3);
        if (thousandths < 0 || thousandths % 1000)
            return table_refuse(
                t, columns->rank,
                "a process's rank, a whole number; rename a column that means something else");
        rank = thousandths / 1000;
    }

    put_begin(out, type, rank);
    return 0;
}

/* Writes a plain decimal as JSON, if it survives as a number: 007 and a long id are names. */
static bool put_number(struct buf *out, struct str number)
{
    if (!number.n)
        return false;

    bool negative = number.p[0] == '-';
    if (negative || number.p[0] == '+')
        number = str_after(number, 1);
    struct str whole = {number.p, strspn(number.p, "0123456789")};
    struct str rest = str_after(number, whole.n);

    if (whole.n > 1 && whole.p[0] == '0')
        return false;
    if (!rest.n && (parse_int(whole) == NONE || parse_int(whole) > EXACT_IN_DOUBLE))
        return false;

    /* JSON wants a digit on both sides of a point. */
    if (!whole.n)
        whole = STR("0");
    if (rest.p[0] == '.' && !is_digit(rest.p[1]))
        rest = str_after(rest, 1);

    if (negative)
        buf_char(out, '-');
    buf_add(out, whole);
    buf_add(out, rest);
    return true;
}

void columns_end(struct buf *out, struct table *t, const struct own_columns *columns)
{
    for (int i = 0; i < (int)columns->keys.n; i++) {
        struct str cell = table_cell(t, i);
        if (!columns->keys.v[i] || !cell.n)
            continue;

        buf_text(out, columns->keys.v[i]);
        if (!put_number(out, table_number(t, i)))
            json_quote(out, cell);
    }
    put_end(out);
}

void columns_free(struct own_columns *columns)
{
    vec_each (key, &columns->keys)
        xfree(*key);
    vec_free(&columns->keys);
}
