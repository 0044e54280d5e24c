/* timing.h - how many cycles one command takes, on the reference bus and with its ports to itself.
 *
 * The bus's limit on all ports together is left out. The compiler's choice of ports keeps most
 * layers below it. */
#pragma once

#include "agents/infer/peakshift/descriptor.h"

enum {
    TIMING_FIRST_DESCRIPTOR = 50, /* from the start until it is dispatched */
    TIMING_DESCRIPTOR = 7,        /* from one to the next, at best */
    TIMING_HANDOVER = 4,          /* from a command's end to the start of one that waits for it */
};

uint64_t timing_transfer(const struct core_transfer *transfer);
uint64_t timing_tile(const struct core_layer *layer, const struct core_tile *tile);
