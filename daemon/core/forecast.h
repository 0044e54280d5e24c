/* forecast.h - when a demand is expected to find room, going by what is running now. */
#pragma once

#include "daemon/core/place.h"

struct forecast {
    double at;            /* INFINITY if no room is in sight */
    struct node *node;    /* NULL for a demand that spans nodes, or if no node would do */
    uint64_t spare_milli; /* for one that spans nodes: what the pool will have left over */
};

/* Looks at a bounded number of the nodes that the search would accept if they were empty. */
struct forecast forecast_room(const struct cluster *cluster, const struct search *search,
                              double now);
