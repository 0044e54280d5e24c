/* mix.h - the shapes that have lately been placed on a pool of devices, and how much of a node's
 * free devices they could not use. The idea is that of fragmentation gradient descent (Weng et al.,
 * USENIX ATC 2023). A zeroed mix is empty. */
#pragma once

#include "daemon/core/room.h"

enum {
    MIX_KINDS = 24
};

struct mix_kind {
    struct room need;
    double weight;
};

struct mix {
    struct mix_kind kinds[MIX_KINDS];
    size_t count;
};

/* What is free on a node. */
struct vacancy {
    uint64_t memory_bytes;
    uint32_t cpu_milli;
    uint32_t *device_milli; /* of each of the pool's devices */
    size_t device_count;
};

void mix_add(struct mix *mix, const struct room *need);

/* The free capacity of the devices that would be left if the node were filled with one kind, summed
 * over the kinds by their weights. */
double mix_stranded(const struct mix *mix, const struct vacancy *vacancy);
