#include "write/document.h"

#include <math.h>
#include <stdarg.h>

#include "record/units.h"
#include "write/terminal.h"

/* In columns of the terminal. */
enum {
    WIDTH = 100,
    STEP_INDENT = 3,
    CHANGE_WIDTH = 11,
    DETAIL_LABEL_WIDTH = 7,
    BAR_LABEL_WIDTH = 32,
    ROW_LABEL_WIDTH = 11,
    TIME_WIDTH = 9,
    LONGEST_BAR = 40,
};

struct block *document_add(document *d, enum block_type type, const char *label, struct str text)
{
    vec_push(d, (struct block){.type = type, .label = xstrdup(label), .text = str_copy(text)});
    return vec_last(d);
}

struct block *document_printf(document *d, enum block_type type, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvprintf(format, arguments);
    va_end(arguments);

    vec_push(d, (struct block){.type = type, .label = xstrdup(label), .text = text});
    return vec_last(d);
}

void document_break(document *d)
{
    if (d->n && vec_last(d)->type != BLOCK_BREAK)
        document_add(d, BLOCK_BREAK, "", STR(""));
}

void document_append(document *d, const document *more)
{
    vec_each (block, more) {
        struct block copy = *block;
        copy.label = xstrdup(block->label);
        copy.text = xstrdup(block->text);
        vec_push(d, copy);
    }
}

void document_free(document *d)
{
    vec_each (block, d) {
        xfree(block->label);
        xfree(block->text);
    }
    vec_free(d);
}

static void pad(struct buf *line, size_t column)
{
    size_t width = text_width(buf_str(line));
    buf_repeat(line, " ", column - MIN(width, column));
}

static void add_right(struct buf *line, const char *text, size_t width)
{
    size_t own = text_width(str_of(text));
    buf_repeat(line, " ", width - MIN(own, width));
    text_add(line, str_of(text), SIZE_MAX);
}

static void add_figures(struct buf *line, const struct block *block, size_t label_width)
{
    buf_text(line, "  ");
    text_add(line, str_of(block->label), label_width);
    pad(line, 2 + label_width);
    add_right(line, human_time(block->time).text, TIME_WIDTH);
    buf_printf(line, " %3.0f%%", block->share * 100);
}

static void add_bar(struct buf *line, double share)
{
    size_t length = (size_t)lround(fmin(fmax(share, 0), 1) * LONGEST_BAR);
    buf_text(line, length ? "  " : "");
    buf_repeat(line, "#", length);
}

/* What stands before the block's text. `indent` is that of the details of the last item. */
static void add_lead(struct buf *line, const struct block *block, size_t *indent)
{
    switch (block->type) {
    case BLOCK_STEP:
        buf_printf(line, "%s. ", block->label);
        *indent = STEP_INDENT;
        break;
    case BLOCK_CHANGE:
        add_right(line, block->label, CHANGE_WIDTH);
        buf_text(line, "  ");
        *indent = CHANGE_WIDTH + 2;
        break;
    case BLOCK_DETAIL:
        pad(line, *indent);
        if (*block->label) {
            buf_printf(line, "%s: ", block->label);
            pad(line, *indent + DETAIL_LABEL_WIDTH);
        }
        break;
    case BLOCK_NOTE:
        buf_text(line, "  - ");
        *indent = line->n;
        break;
    case BLOCK_BAR:
        add_figures(line, block, BAR_LABEL_WIDTH);
        add_bar(line, block->share);
        break;
    case BLOCK_ROW:
        add_figures(line, block, ROW_LABEL_WIDTH);
        buf_text(line, "  ");
        break;
    case BLOCK_COMMAND:
        buf_text(line, "  ");
        break;
    case BLOCK_BREAK:
    case BLOCK_CELLS:
    case BLOCK_TEXT:
        break;
    }
}

static void put_block(struct buf *out, const struct block *block, struct str lead)
{
    struct str text = str_of(block->text);
    if (block->text_type == TEXT_SENTENCE && block->type != BLOCK_COMMAND && block->type != BLOCK_CHANGE) {
        text_wrap(out, lead.p, text, WIDTH);
        return;
    }

    size_t used = text_width(lead), room = WIDTH - MIN(used, (size_t)WIDTH / 2);
    buf_add(out, lead);
    if (block->type == BLOCK_COMMAND)
        text_add(out, text, SIZE_MAX);
    else if (block->text_type == TEXT_PATH)
        text_add_path(out, text, room);
    else
        text_add_name(out, text, room);
    buf_char(out, '\n');
}

/* The widest cell of a column, in the table that begins at `first`. */
static size_t column_width(const document *d, const struct block *first, size_t column)
{
    size_t width = 0;
    for (const struct block *row = first; row < d->v + d->n && row->type == BLOCK_CELLS; row++) {
        struct str rest = str_of(row->text), cell;
        for (size_t i = 0; str_split(&rest, "\t", &cell); i++)
            if (i == column)
                width = MAX(width, text_width(cell));
    }
    return width;
}

/* The first column stands to the left, and the others to the right. */
static void put_cells(struct buf *out, const document *d, const struct block *row)
{
    const struct block *first = row;
    while (first > d->v && first[-1].type == BLOCK_CELLS)
        first--;

    struct str rest = str_of(row->text), cell;
    for (size_t i = 0; str_split(&rest, "\t", &cell); i++) {
        size_t blanks = column_width(d, first, i) - text_width(cell);
        buf_repeat(out, " ", 2 + (i ? blanks : 0));
        text_add(out, cell, SIZE_MAX);
        buf_repeat(out, " ", i ? 0 : blanks);
    }
    buf_char(out, '\n');
}

void document_write_terminal(const document *d, struct buf *out)
{
    struct buf lead = {0};
    size_t indent = 0;

    vec_each (block, d) {
        if (block->type == BLOCK_CELLS) {
            put_cells(out, d, block);
            continue;
        }

        lead.n = 0;
        add_lead(&lead, block, &indent);
        put_block(out, block, buf_str(&lead));
    }
    buf_free(&lead);
}
