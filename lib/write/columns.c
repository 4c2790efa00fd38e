#include "write/columns.h"

#include "record/put.h"

struct own_columns columns_of(const struct table *t, const int *used, const char *const *taken)
{
    struct own_columns columns = {.rank = table_column(t, "rank")};
    struct intern names = {0};
    intern_add(&names, STR("type"));
    intern_add(&names, STR("rank"));
    while (*taken)
        intern_add(&names, str_of(*taken++));
    for (int i = 0; i < (int)t->header.n; i++) {
        struct buf name = {0}, key = {0};
        const int *use = used;
        while (*use != -2 && *use != i)
            use++;
        buf_text(&name, t->header.v[i]);
        if (!name.n)
            buf_printf(&name, "column_%d", i + 1);
        while (intern_find(&names, buf_str(&name)) != NO_ID)
            buf_char(&name, '_');
        if (*use != i && i != columns.rank) {
            intern_add(&names, buf_str(&name));
            put_any_key(&key, buf_str(&name));
        }
        vec_push(&columns.keys, key.n ? (char *)buf_str(&key).p : NULL);
        buf_free(&name);
    }
    intern_free(&names);
    return columns;
}

int columns_begin(struct buf *out, const char *type, const struct profile *p, struct table *t,
                  const struct own_columns *columns)
{
    bool own = !p->rank_is_forced && table_cell(t, columns->rank).n;
    int64_t rank = own ? parse_scaled(table_number(t, columns->rank), 3) : p->rank * 1000;
    if (rank < 0 || rank % 1000)
        return table_refuse(t, columns->rank,
                            "a process's rank, a whole number; rename a column that means something else");
    put_begin(out, type, rank / 1000);
    return 0;
}

/* Writes a plain decimal as JSON, if it survives as a number: 007 and a long id are names. */
static bool put_number(struct buf *out, struct str number)
{
    bool negative = str_starts(number, "-");
    struct str digits = str_after(number, negative || str_starts(number, "+"));
    size_t whole = digits.n ? strspn(digits.p, "0123456789") : 0;
    int64_t integer = parse_int(digits);
    if (!digits.n || (whole > 1 && digits.p[0] == '0') ||
        (whole == digits.n && (integer == NONE || integer > EXACT_IN_DOUBLE)))
        return false;
    buf_text(out, negative ? "-" : "");
    buf_add(out, whole ? (struct str){digits.p, whole} : STR("0"));
    buf_add(out, str_after(digits, whole + (digits.p[whole] == '.' && !is_digit(digits.p[whole + 1]))));
    return true;
}

void columns_end(struct buf *out, struct table *t, const struct own_columns *columns)
{
    for (int i = 0; i < (int)columns->keys.n; i++) {
        if (!columns->keys.v[i] || !table_cell(t, i).n)
            continue;
        buf_text(out, columns->keys.v[i]);
        if (!put_number(out, table_number(t, i)))
            json_quote(out, table_cell(t, i));
    }
    put_end(out);
}

void columns_free(struct own_columns *columns)
{
    vec_each (key, &columns->keys)
        free(*key);
    vec_free(&columns->keys);
}
