/* sharing.h - the usage and the reserved nodes of triga.db. */
#pragma once

#include "db/sql.h"

struct store_reading {
    uint32_t uid;
    const char *resource;
    uint32_t day;
    double total;
    double recent;
    double at;
};

void store_put_reading(struct sql *db, const struct store_reading *reading);

/* The last of each user and resource. */
struct sql_rows *store_latest_readings(struct sql *db);

/* The total when the day began. */
double store_total_before(struct sql *db, uint32_t uid, const char *resource, uint32_t day);

struct store_reservation {
    uint32_t node;
    const char *owner;
    bool is_group;
    double until;
};

void store_put_reservation(struct sql *db, const struct store_reservation *reservation);
void store_end_reservation(struct sql *db, uint32_t node);

/* Only one that lasts beyond `now`. */
bool store_find_reservation(struct sql *db, uint32_t node, double now,
                            struct store_reservation *reservation, struct tg_arena *arena);
