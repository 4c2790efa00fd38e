#include "read/tables/notation.h"

#define TYPOGRAPHIC_MINUS "\xe2\x88\x92"

enum { GROUP_DIGITS = 3 };

static size_t sign_length(struct str cell)
{
    if (str_starts(cell, TYPOGRAPHIC_MINUS))
        return strlen(TYPOGRAPHIC_MINUS);
    return str_starts(cell, "-") || str_starts(cell, "+");
}

static size_t leading_digits(struct str text)
{
    size_t count = 0;
    while (count < text.n && is_digit(text.p[count]))
        count++;
    return count;
}

/* Whether the only mark in `digits` could part thousands. */
static bool could_group(struct str digits)
{
    size_t before = leading_digits(digits);
    if (!before || before > GROUP_DIGITS || digits.p[0] == '0')
        return false;

    struct str after = str_after(digits, before + 1);
    return after.n == GROUP_DIGITS && leading_digits(after) == GROUP_DIGITS;
}

enum notation notation_of(struct str cell)
{
    size_t points = 0, commas = 0;
    enum notation last = NOTATION_PLAIN;

    for (size_t i = 0; i < cell.n; i++) {
        if (cell.p[i] == '.') {
            points++;
            last = NOTATION_POINT;
        } else if (cell.p[i] == ',') {
            commas++;
            last = NOTATION_COMMA;
        }
    }

    if (points > 1 && !commas)
        return NOTATION_COMMA;
    if (commas > 1 && !points)
        return NOTATION_POINT;
    if (points + commas == 1 && could_group(str_after(cell, sign_length(cell))))
        return NOTATION_AMBIGUOUS;
    return last;
}

/* The length of the mark that groups digits at the start of `text`, or 0. */
static size_t grouping_length(struct str text)
{
    /* The last four are the no-break, narrow and thin spaces, and the typographic apostrophe. */
    static const char *const marks[] = {
        ".", ",", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"};

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_starts(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

/* Copies the digits before the decimal mark, without what groups them, and returns the rest. */
static struct str copy_whole_part(struct str text, char decimal_mark, struct buf *out)
{
    for (size_t digits = leading_digits(text); digits; digits = GROUP_DIGITS) {
        buf_add(out, (struct str){text.p, digits});
        text = str_after(text, digits);
        if (!text.n || text.p[0] == decimal_mark)
            break;

        size_t mark = grouping_length(text);
        if (!mark || leading_digits(str_after(text, mark)) != GROUP_DIGITS)
            break;
        text = str_after(text, mark);
    }
    return text;
}

struct str plain_decimal(struct str cell, char decimal_mark, struct buf *scratch)
{
    size_t sign = sign_length(cell);
    scratch->n = 0;
    if (sign)
        buf_char(scratch, cell.p[0] == '+' ? '+' : '-');

    struct str rest = copy_whole_part(str_after(cell, sign), decimal_mark, scratch);
    if (rest.n && rest.p[0] == decimal_mark) {
        buf_char(scratch, '.');
        rest = str_after(rest, 1);
    } else if (str_starts(rest, ".")) {
        return STR("");
    }
    buf_add(scratch, rest);

    double value;
    if (!parse_double(buf_str(scratch), &value))
        return STR("");
    return buf_str(scratch);
}
