/* rng.h - seeded pseudo-random numbers (SplitMix64): the same sequence on every machine.
 * Not for secrets; those come from getrandom(). */
#pragma once

#include <math.h>
#include <stdint.h>

struct tg_rng {
    uint64_t state;
};

/* Scrambles 64 bits, one to one. Also a good hash of an integer. */
static inline uint64_t tg_mix64(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline struct tg_rng tg_rng_seeded(uint64_t seed)
{
    return (struct tg_rng){tg_mix64(seed)};
}

/* As if that many numbers had been drawn. */
static inline void tg_rng_skip(struct tg_rng *rng, uint64_t count)
{
    rng->state += count * 0x9e3779b97f4a7c15U;
}

static inline uint64_t tg_rng_next(struct tg_rng *rng)
{
    tg_rng_skip(rng, 1);
    return tg_mix64(rng->state);
}

/* In [0, bound). */
static inline uint32_t tg_rng_below(struct tg_rng *rng, uint32_t bound)
{
    return (uint32_t)(((tg_rng_next(rng) >> 32) * bound) >> 32);
}

/* In [low, high). */
static inline double tg_rng_uniform(struct tg_rng *rng, double low, double high)
{
    return low + (high - low) * ((double)(tg_rng_next(rng) >> 11) * 0x1p-53);
}

/* Mean 0, deviation 1, by the Box-Muller transform. */
static inline double tg_rng_normal(struct tg_rng *rng)
{
    double radius = sqrt(-2 * log(1 - tg_rng_uniform(rng, 0, 1)));
    return radius * cos(tg_rng_uniform(rng, 0, 2 * M_PI));
}
