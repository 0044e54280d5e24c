/* overview.h - one look at the whole cluster: its nodes, and the first of its jobs. */
#pragma once

#include "cli/cli.h"

struct overview {
    const Triga__NodeList *nodes;
    const Triga__Overview *jobs;
    double taken_s; /* on the monotonic clock */
    struct tg_arena arena;
};

/* The caller owns the result. Nothing stays in the cli's arena. */
struct overview *overview_take(const struct cli *cli, struct tg_error *err);
void overview_destroy(struct overview *overview); /* Accepts NULL. */

/* From now, for the queued job at this index; NAN if unknown. */
double overview_start_s(const struct overview *overview, size_t index);

json_t *overview_json(const struct overview *overview, const char *server);
