/* str_find and str_find_nocase give what the C library's searches give. */
#include "check.h"

/* Few letters, so that parts are often found; `@` and the backquote differ only in the bit of the case. */
static char *random_text(int64_t min_size, int64_t max_size, const char *letters)
{
    size_t size = (size_t)(min_size + random_below(max_size - min_size + 1));
    char *text = xcalloc(size + 1, 1);
    for (size_t i = 0; i < size; i++)
        text[i] = letters[random_below((int64_t)strlen(letters))];
    return text;
}

int main(void)
{
    for (int i = 0; i < 200000; i++) {
        char *text = random_text(0, 80, "abAB@`\xe1"), *part = random_text(1, 4, "ab@`\xe1");
        CHECK(str_find(str_of(text), part) == strstr(text, part));
        CHECK(str_find_nocase(str_of(text), part) == strcasestr(text, part));

        xfree(text);
        xfree(part);
    }
    return 0;
}
