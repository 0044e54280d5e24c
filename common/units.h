/* units.h - numbers, sizes and durations as people type and read them.
 * A parser's error quotes the text and shows a form that would do. */
#pragma once

#include <stdint.h>

#include "common/error.h"

#define TG_KIB (UINT64_C(1) << 10)
#define TG_MIB (UINT64_C(1) << 20)
#define TG_GIB (UINT64_C(1) << 30)

int tg_parse_integer(const char *text, int64_t low, int64_t high, int64_t *value,
                     struct tg_error *err);
int tg_parse_real(const char *text, double low, double high, double *value, struct tg_error *err);

/* 2G, 2GB, 2GiB, 2g and 1.5 G; all are powers of 1024. The unit is required. */
int tg_parse_size(const char *text, uint64_t *bytes, struct tg_error *err);

/* 500ms, 90s, 10m, 1.5h, 14d, 1h30m, 10 min and 01:30:00. The unit is required, because a bare
 * number means minutes to Slurm and seconds to sleep(1). */
int tg_parse_duration(const char *text, double *seconds, struct tg_error *err);

/* The same, but more than zero. */
int tg_parse_period(const char *text, double *seconds, struct tg_error *err);

/* Returned by value, for use as printf("%s", tg_size_text(bytes).text). */
struct tg_short_text {
    char text[32];
};

struct tg_short_text tg_size_text(uint64_t bytes);     /* "1.5 GiB" */
struct tg_short_text tg_duration_text(double seconds); /* "12 ms", "1.50 s", "3m 20s"; NAN is "-" */
