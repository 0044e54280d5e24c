/* policies.h - the dispatch policies that were chosen on a running daemon. The latest serves. */
#pragma once

#include "db/sql.h"

struct store_policy {
    uint32_t depth; /* only for finding: 0 is the latest, 1 the one before */
    const char *name;
    const char *origin;
    const char *file; /* NULL for a built-in policy */
    double since;
};

void store_push_policy(struct sql *db, const struct store_policy *policy);
void store_pop_policy(struct sql *db);
bool store_find_policy(struct sql *db, uint32_t depth, struct store_policy *policy,
                       struct tg_arena *arena);
