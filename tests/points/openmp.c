/* A program with no marks of its own. LLVM's OpenMP runtime has ITT marks. */
#include <stdio.h>

int main(void)
{
    long sum = 0;
    for (int round = 0; round < 5; round++) {
#pragma omp parallel for reduction(+ : sum) num_threads(2)
        for (long i = 0; i < 100000; i++)
            sum += i;
    }
    printf("%ld\n", sum);
    return 0;
}
