/* self_test.h - whether a board's HDQL core computes what the integer model does. */
#pragma once

#include "agents/rl/hd/core.h"

/* Makes a model of that size with random weights and readouts. Then `calls` times it chooses,
 * learns or refreshes at random, on the core and in C alike. Numbers are of every magnitude, so
 * that each rounding and saturation comes into play. Any difference fails with ENODEV. */
int hdql_compare(const struct board_spec *spec, const struct integer_settings *settings,
                 size_t calls, uint64_t seed, struct hdql_counts *counts, struct tg_error *err);

/* The same on a small model. Adds the cycles of its runs. */
int hdql_self_test(const struct board_spec *spec, uint64_t *cycles, struct tg_error *err);
