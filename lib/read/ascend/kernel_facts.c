#include "read/ascend/kernel_facts.h"

const char *const operand_part_names[PART_COUNT] = {"op_type",    "shapes",     "dtypes",     "formats",
                                                    "out_shapes", "out_dtypes", "out_formats"};

/* A list stands in quotes of its own, and ends in a semicolon for each operand that was not given. */
static struct str bare_list(struct str list)
{
    while (str_starts(list, "\""))
        list = str_after(list, 1);
    while (list.n && (list.p[list.n - 1] == '"' || list.p[list.n - 1] == ';'))
        list.n--;
    return list;
}

static void put_member_key(struct buf *object, struct str key)
{
    buf_char(object, object->n ? ',' : '{');
    json_quote(object, key);
    buf_char(object, ':');
}

static uint32_t end_object(struct timeline *t, struct buf *object)
{
    if (!object->n)
        return 0;

    buf_char(object, '}');
    uint32_t name = name_add(&t->names, buf_str(object));
    object->n = 0;
    return name;
}

uint32_t ascend_operands(struct timeline *t, const struct str parts[PART_COUNT])
{
    if (!parts[PART_TYPE].n)
        return 0;

    t->scratch.n = 0;
    for (size_t i = 0; i < PART_COUNT; i++) {
        struct str list = bare_list(parts[i]);
        /* Shapes that are given stand in for the span's, also when they are those of a single number. */
        if (list.n || (i == PART_SHAPES && parts[i].n)) {
            put_member_key(&t->scratch, str_of(operand_part_names[i]));
            json_quote(&t->scratch, list);
        }
    }
    return end_object(t, &t->scratch);
}

struct str ascend_pipe_name(struct str heading)
{
    if (str_starts(heading, "cube_utilization"))
        return STR("cube_utilization");
    return str_ends(heading, "_ratio") ? heading : STR("");
}

void ascend_add_pipe(struct buf *pipes, struct str name, int64_t scaled)
{
    if (scaled <= 0)
        return;

    put_member_key(pipes, name);
    buf_scaled(pipes, scaled, PIPE_DECIMALS);
}

uint32_t ascend_end_pipes(struct timeline *t, struct buf *pipes)
{
    return end_object(t, pipes);
}

struct fact_columns fact_columns_find(const struct table *table, bool keep_args)
{
    static const char *const headings[PART_COUNT] = {"type|optype",  "inputshapes",  "inputdatatypes",
                                                     "inputformats", "outputshapes", "outputdatatypes",
                                                     "outputformats"};
    struct fact_columns columns = {.keep_args = keep_args};

    for (size_t i = 0; i < PART_COUNT; i++)
        columns.parts[i] = table_column(table, headings[i]);
    vec_each (column, &table->columns)
        if (ascend_pipe_name(str_of(column->name)).n)
            vec_push(&columns.pipes, column - table->columns.v);
    return columns;
}

void fact_columns_free(struct fact_columns *columns)
{
    vec_free(&columns->pipes);
    buf_free(&columns->text);
}

/* The row's cells by their headings. A number is one where a double holds it. */
static uint32_t row_as_args(struct timeline *t, const struct table *table, struct buf *args)
{
    enum { DIGITS_IN_DOUBLE = 15 };

    vec_each (column, &table->columns) {
        struct str cell = table_cell(table, (int)(column - table->columns.v));
        double number;
        if (!cell.n)
            continue;

        put_member_key(args, str_of(column->name));
        if (cell.n <= DIGITS_IN_DOUBLE && parse_double(cell, &number))
            buf_double(args, number);
        else
            json_quote(args, cell);
    }
    return end_object(t, args);
}

void fact_columns_read(struct fact_columns *columns, struct table *table, struct timeline *t,
                       struct detail *detail)
{
    struct str parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        parts[i] = table_cell(table, columns->parts[i]);
    detail->operands = ascend_operands(t, parts);

    vec_each (column, &columns->pipes) {
        /* No measure reaches a thousand, so that a point in one is never that of a grouping. */
        int64_t scaled = parse_scaled(table_cell(table, (int)*column), PIPE_DECIMALS);
        if (scaled == NONE)
            scaled = parse_scaled(table_optional_number(table, (int)*column), PIPE_DECIMALS);
        if (scaled > 0)
            ascend_add_pipe(&columns->text, ascend_pipe_name(str_of(table->columns.v[*column].name)), scaled);
    }
    detail->pipes = ascend_end_pipes(t, &columns->text);

    if (columns->keep_args && !detail->args)
        detail->args = row_as_args(t, table, &columns->text);
}
