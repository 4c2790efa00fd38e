/* The vector scanners equal each other, and a byte-by-byte search. */
#include "json/scan.h"

#include "check.h"

int main(void)
{
    for (int round = 0; round < 50000; round++) {
        char text[256] = {0};
        for (int i = 0; i < 200; i++)
            text[i] = (char)(random_below(60) ? 'a' + random_below(26) : random_below(256));

        const char *start = text + random_below(100), *stop = start;
        while (*stop != '"' && *stop != '\\' && (unsigned char)*stop >= 0x20 && (unsigned char)*stop < 0x80)
            stop++;

        CHECK(scan_portable(start) == stop && scan_plain(start) == stop);
        CHECK(!scan_has_avx2() || scan_avx2(start) == stop);
    }
    return 0;
}
