#include "agents/infer/peakshift/timing.h"

#include <stdbool.h>

#include "common/macros.h"

enum {
    BURST_GAP = 30,
    CYCLES_PER_256_BEATS = 482,
    PAGE_BEATS = 4096 / CORE_BEAT_BYTES,
    GAP_BEATS = 16, /* what cnn_load.sv reckons a burst's gap to be worth */

    /* Through the pipelines of the RTL. */
    LOAD_LATENCY = 13,
    STORE_LATENCY = 10,
    TILE_LATENCY = 37,
    ADD_LATENCY = 42,

    /* The fewest from one result to the next. */
    REQUANTIZE_CYCLES = 2,
    ADD_CYCLES = 16,
};

/* A store gives each burst to the port that is free first, and a load to the one that it has asked
 * for less. Both come to the port with the least work, counted in beats. */
struct ports {
    int count;
    uint64_t work[CORE_PORTS];
    uint64_t cycles[CORE_PORTS];
};

static void add_burst(struct ports *ports, uint32_t beats)
{
    int least = 0;
    for (int port = 1; port < ports->count; port++)
        if (ports->work[port] < ports->work[least])
            least = port;
    ports->work[least] += GAP_BEATS + beats;
    ports->cycles[least] += BURST_GAP + (beats * CYCLES_PER_256_BEATS + 255) / 256;
}

uint64_t timing_transfer(const struct core_transfer *transfer)
{
    struct ports ports = {.count = __builtin_popcount(transfer->ports)};
    for (uint32_t run = 0; run <= transfer->last_run; run++) {
        uint32_t offset = transfer->offset + run * transfer->stride;
        uint32_t end = offset + transfer->last_beat + 1;
        while (offset < end) {
            uint32_t beats = TG_MIN(end - offset, PAGE_BEATS - offset % PAGE_BEATS);
            beats = TG_MIN(beats, transfer->last_burst_beat + 1U);
            add_burst(&ports, beats);
            offset += beats;
        }
    }

    uint64_t longest = 0;
    for (int port = 0; port < ports.count; port++)
        longest = TG_MAX(longest, ports.cycles[port]);
    return longest + (transfer->header.op == CORE_OP_STORE ? STORE_LATENCY : LOAD_LATENCY);
}

uint64_t timing_tile(const struct core_layer *layer, const struct core_tile *tile)
{
    bool adds = layer->flags & CORE_LAYER_ADDS;
    uint64_t groups = tile->last_column / (layer->flags & CORE_LAYER_SINGLE ? 1 : CORE_PIXELS) + 1;
    uint64_t results = groups * (tile->last_row + 1U) * (tile->last_block + 1U);
    uint64_t steps = (uint64_t)(layer->last_plane + 1U) * (layer->last_tap_row + 1U) *
                     (layer->last_tap_column + 1U);
    uint64_t pace = adds ? ADD_CYCLES : REQUANTIZE_CYCLES;
    return steps + (results - 1) * TG_MAX(steps, pace) + TILE_LATENCY + (adds ? ADD_LATENCY : 0);
}
