/* comparison.h - one trace replayed under several policies, and the ways to show that. */
#pragma once

#include "sim/metrics.h"

struct contestant {
    const char *name; /* as the user gave it */
    struct policy *policy;
    struct replay_log log;
    struct replay_metrics metrics;
};

struct comparison {
    const struct trace *trace;
    struct replay replay;
    const char *estimates_name;
    TG_ARRAY(struct contestant) contestants; /* at least one */
};

void comparison_print(const struct comparison *comparison);
void comparison_print_json(const struct comparison *comparison);

/* Says on standard error which rows and jobs were left out, and why. */
void comparison_print_dropped(const struct comparison *comparison);

/* Draws completion times and utilisation, as SVG. */
int comparison_plot(const struct comparison *comparison, const char *path, struct tg_error *err);
