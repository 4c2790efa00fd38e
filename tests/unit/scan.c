/* The vector scanners equal each other, and what a byte-by-byte reading gives. */
#include "base/number.h"
#include "json/text.h"

#include "check.h"

enum { ROUNDS = 30000, ROOM = 256, LONGEST = 200 };

static void check_strings(void)
{
    char text[ROOM] = {0};
    for (int i = 0; i < LONGEST; i++)
        text[i] = (char)(random_below(60) ? 'a' + random_below(26) : random_below(256));

    const char *start = text + random_below(100), *stop = start;
    while (*stop != '"' && *stop != '\\' && (unsigned char)*stop >= 0x20 && (unsigned char)*stop < 0x80)
        stop++;

    CHECK(scan_plain(start) == stop);
    CHECK(scan_first(scan_specials(start)) == scan_first_portable(scan_specials(start)));

    scan_bytes first = scan_specials(start), second = scan_specials(start + SCAN_WIDTH);
    CHECK(scan_bits(first, second) == scan_bits_portable(first, second));
}

/* Whether the text up to a bracket is whole numbers with commas between them. Adds them to `numbers`. */
static bool read_slowly(const char *p, int_vec *numbers)
{
    for (;; p++) {
        size_t length = strspn(p, "0123456789");
        if (!length || (length > 1 && *p == '0'))
            return false;

        vec_push(numbers, parse_int((struct str){p, length}));
        p += length;
        if (*p != ',')
            return *p == ']';
    }
}

/* Lists of numbers, of which some have a leading zero, or a comma too many. */
static void check_lists(void)
{
    char text[ROOM] = "[";
    char *end = text + 1;
    for (int64_t items = 1 + random_below(12); items; items--) {
        if (!random_below(20))
            *end++ = random_below(2) ? '0' : ',';
        end = format_int(end, random_below(INT64_C(1) << random_below(45)));
        *end++ = ',';
    }
    end[-1] = ']';
    *end = '\0';

    int_vec wanted = {0}, got = {0};
    struct json j = {.end = end};
    struct json_value list;
    bool valid = read_slowly(text + 1, &wanted);
    CHECK(json_value(&j, text, &list, 0) == (valid ? end : NULL));

    if (valid) {
        json_ints(&list, &got);
        CHECK(got.n == wanted.n && memcmp(got.v, wanted.v, got.n * sizeof *got.v) == 0);
    }
    vec_free(&wanted);
    vec_free(&got);
}

/* Texts of each length, half of them with one byte of any value. */
static void check_quoting(void)
{
    size_t length = (size_t)random_below(4 * SCAN_WIDTH);
    char *text = xcalloc(length, 1);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)('a' + random_below(26));
    if (length && random_below(2))
        text[random_below((int64_t)length)] = (char)random_bits();

    struct buf wanted = {0}, got = {0};
    buf_char(&wanted, '"');
    json_escape(&wanted, (struct str){text, length});
    buf_char(&wanted, '"');
    json_quote(&got, (struct str){text, length});
    CHECK(str_equal(buf_str(&got), buf_str(&wanted)));

    buf_free(&wanted);
    buf_free(&got);
    xfree(text);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        check_strings();
        check_lists();
        check_quoting();
    }
    return 0;
}
