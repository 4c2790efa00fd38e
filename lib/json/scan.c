#include "json/scan.h"

const char *scan_portable(const char *p)
{
    size_t n;
    while ((n = scan_block(p)) == 16)
        p += 16;
    return p + n;
}

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) const char *scan_avx2(const char *p)
{
    for (;; p += 32) {
        __m256i v = _mm256_loadu_si256((const void *)p);

        __m256i marks = _mm256_or_si256(_mm256_cmpeq_epi8(v, _mm256_set1_epi8('"')),
                                        _mm256_cmpeq_epi8(v, _mm256_set1_epi8('\\')));
        unsigned hits = (unsigned)_mm256_movemask_epi8(
            _mm256_or_si256(marks, _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), v)));

        if (hits)
            return p + __builtin_ctz(hits);
    }
}

bool scan_has_avx2(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2");
}
#else
const char *scan_avx2(const char *p)
{
    return scan_portable(p);
}

bool scan_has_avx2(void)
{
    return false;
}
#endif

const char *(*scan_long)(const char *p) = scan_portable;

__attribute__((constructor)) static void choose_scan(void)
{
    if (scan_has_avx2() && !getenv("TRACEPIPE_PORTABLE"))
        scan_long = scan_avx2;
}
