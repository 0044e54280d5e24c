/* advantage.h - the mean and deviation by which advantages are normalised. */
#pragma once

#include <math.h>

/* Those of several learners can be added up. */
struct advantage_sums {
    double count;
    double total;
    double squares;
};

struct spread {
    float mean;
    float deviation; /* never zero */
};

static inline void advantage_add(struct advantage_sums *sums, double advantage)
{
    sums->count++;
    sums->total += advantage;
    sums->squares += advantage * advantage;
}

static inline struct spread advantage_spread(struct advantage_sums sums)
{
    double mean = sums.total / sums.count;
    double variance = fmax(sums.squares / sums.count - mean * mean, 0);
    return (struct spread){(float)mean, (float)(sqrt(variance) + 1e-8)};
}
