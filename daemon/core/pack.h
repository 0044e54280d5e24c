/* pack.h - choosing the node and the device for a demand that lies on one node, so as to leave the
 * pool's free devices in pieces that other jobs can use. */
#pragma once

#include "daemon/core/place.h"

struct spot {
    const struct node *node;     /* NULL if there is none */
    const struct device *device; /* for a demand of one; otherwise NULL */
};

/* With `warm`, only nodes that hold that key are considered. */
struct spot pack_choose(const struct cluster *cluster, const struct search *search, uint64_t warm);
