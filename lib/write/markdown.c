#include "write/markdown.h"

#include <ctype.h>

#include "record/units.h"
#include "write/document.h"
#include "write/terminal.h"

static size_t longest_backtick_run(struct str text)
{
    size_t longest = 0, run = 0;
    for (size_t i = 0; i < text.n; i++) {
        run = text.p[i] == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest;
}

/* Code is the one form in which GitHub makes no mention of "@name" and no link of "#12". */
static void add_code(struct buf *out, struct str text, bool in_table)
{
    size_t backticks = longest_backtick_run(text);
    if (!text.n)
        return;

    buf_repeat(out, "`", backticks + 1);
    buf_text(out, backticks ? " " : "");
    for (size_t i = 0; i < text.n; i++) {
        if (in_table && text.p[i] == '|')
            buf_char(out, '\\');
        buf_char(out, text.p[i]);
    }
    buf_text(out, backticks ? " " : "");
    buf_repeat(out, "`", backticks + 1);
}

static bool is_inside_word(struct str word, size_t at)
{
    return at && at + 1 < word.n && isalnum((unsigned char)word.p[at - 1]) &&
           isalnum((unsigned char)word.p[at + 1]);
}

static bool has_markup(struct str word)
{
    for (size_t i = 0; i < word.n; i++)
        if (strchr("\\`*[]<|~&#@$:", word.p[i]) || (word.p[i] == '_' && !is_inside_word(word, i)))
            return true;
    return str_find(word, "www.");
}

/* At the start of a line, these begin a list, a quote or a rule. */
static bool begins_block(struct str word)
{
    size_t digits = 0;
    while (digits < word.n && is_digit(word.p[digits]))
        digits++;

    if (digits)
        return digits + 1 == word.n && strchr(".)", word.p[digits]);
    return word.n && strchr("-+=>", word.p[0]);
}

static void add_word(struct buf *out, struct str word, bool begins_line, bool in_table)
{
    struct str stem = word;
    while (stem.n && strchr(".,;:", stem.p[stem.n - 1]))
        stem.n--;

    if (has_markup(stem) || (begins_line && begins_block(word))) {
        add_code(out, stem, in_table);
        word = str_after(word, stem.n);
    }
    buf_add(out, word);
}

void markdown_add_text(struct buf *out, struct str text, bool in_table)
{
    struct buf plain = {0};
    text_add(&plain, text, SIZE_MAX);

    bool is_first = true;
    for (struct str rest = buf_str(&plain), word; str_split(&rest, " ", &word);) {
        if (!word.n)
            continue;

        buf_text(out, is_first ? "" : " ");
        add_word(out, word, is_first && !in_table, in_table);
        is_first = false;
    }
    buf_free(&plain);
}

static void add_block_text(struct buf *out, const struct block *block)
{
    /* A kernel's name can have thousands of characters. */
    enum { LONGEST_NAME = 100 };
    bool in_table = block->type == BLOCK_ROW;
    if (block->text_type == TEXT_SENTENCE) {
        markdown_add_text(out, str_of(block->text), in_table);
        return;
    }

    struct buf name = {0};
    text_add_name(&name, str_of(block->text), block->text_type == TEXT_NAME ? LONGEST_NAME : SIZE_MAX);
    add_code(out, buf_str(&name), in_table);
    buf_free(&name);
}

static void put_row(struct buf *out, const struct block *block, bool is_first)
{
    bool has_text = block->type == BLOCK_ROW;
    if (is_first)
        buf_text(out, has_text ? "| | Time | Share | |\n|---|--:|--:|---|\n"
                               : "| | Time | Share |\n|---|--:|--:|\n");

    buf_text(out, "| ");
    markdown_add_text(out, str_of(block->label), true);
    buf_printf(out, " | %s | %.0f%% |", human_time(block->time).text, block->share * 100);
    if (has_text) {
        buf_char(out, ' ');
        add_block_text(out, block);
        buf_text(out, " |");
    }
    buf_char(out, '\n');
}

static void put_cells(struct buf *out, const struct block *block, bool is_first)
{
    size_t cells = 0;
    for (struct str rest = str_of(block->text), cell; str_split(&rest, "\t", &cell); cells++) {
        buf_text(out, "| ");
        markdown_add_text(out, cell, true);
        buf_char(out, ' ');
    }
    buf_text(out, "|\n");

    if (is_first && cells) {
        buf_text(out, "|---|");
        buf_repeat(out, "--:|", cells - 1);
        buf_char(out, '\n');
    }
}

static void put_command(struct buf *out, struct str command)
{
    size_t fence = longest_backtick_run(command) + 3;
    buf_repeat(out, "`", fence);
    buf_text(out, "sh\n");
    text_add(out, command, SIZE_MAX);
    buf_char(out, '\n');
    buf_repeat(out, "`", fence);
    buf_char(out, '\n');
}

struct numbering {
    long last; /* or 0 outside a numbered list */
    char delimiter;
};

/* Markdown counts on from a list's first number, whatever the later ones are. Another delimiter begins a new
 * list, and so keeps a number that repeats or skips. */
static void put_number(struct buf *out, const char *label, struct numbering *list)
{
    long number = strtol(label, NULL, 10);
    if (!list->last)
        list->delimiter = '.';
    else if (number != list->last + 1)
        list->delimiter = list->delimiter == '.' ? ')' : '.';

    list->last = number;
    buf_printf(out, "%s%c ", label, list->delimiter);
}

/* `indent` is that of the details of the last item. */
static void put_line_of_text(struct buf *out, const struct block *block, size_t *indent,
                             struct numbering *list)
{
    if (block->type != BLOCK_STEP && block->type != BLOCK_DETAIL)
        list->last = 0;

    if (block->type == BLOCK_STEP) {
        put_number(out, block->label, list);
        *indent = strlen(block->label) + 2;
    } else if (block->type != BLOCK_TEXT) {
        if (block->type == BLOCK_DETAIL)
            buf_repeat(out, " ", *indent);
        else
            *indent = 2;

        buf_text(out, "- ");
        if (*block->label)
            buf_printf(out, "**%s%s** ", block->label, block->type == BLOCK_DETAIL ? ":" : "");
    }

    add_block_text(out, block);
    buf_char(out, '\n');
}

/* Whether the block goes on with the list or the table of the one before it. */
static bool continues(const struct block *before, const struct block *block)
{
    if (block->type == BLOCK_TEXT)
        return false;
    return block->type == before->type || block->type == BLOCK_DETAIL ||
           (before->type == BLOCK_DETAIL && (block->type == BLOCK_STEP || block->type == BLOCK_CHANGE));
}

void document_write_markdown(const document *d, struct buf *out)
{
    size_t indent = 0;
    struct numbering list = {0};

    vec_each (block, d) {
        if (block->type == BLOCK_BREAK)
            continue;

        bool is_first = block == d->v || !continues(&block[-1], block);
        if (is_first && block > d->v)
            buf_char(out, '\n');

        if (block->type == BLOCK_BAR || block->type == BLOCK_ROW)
            put_row(out, block, is_first);
        else if (block->type == BLOCK_CELLS)
            put_cells(out, block, is_first);
        else if (block->type == BLOCK_COMMAND)
            put_command(out, str_of(block->text));
        else
            put_line_of_text(out, block, &indent, &list);
    }
}
