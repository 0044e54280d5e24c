/* compare.h - rising order, for qsort() and bsearch(). */
#pragma once

#include <stdint.h>

static inline int tg_compare_u64(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static inline int tg_compare_doubles(const void *a, const void *b)
{
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}
