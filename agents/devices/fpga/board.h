/* board.h - an FPGA board with a design loaded, as its driver sees it: registers, an interrupt, a
 * DMA buffer and cache sync. A real Zynq and the simulated board both offer exactly this.
 *
 * The fabric does not see the CPU's caches. What the CPU writes to the buffer reaches the fabric,
 * and the reverse, only through a sync. A sync moves whole cache lines, so bytes that the CPU
 * writes must not share a line with bytes that the fabric writes.
 *
 * Whoever has a board open is its only user. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum {
    BOARD_CACHE_LINE_BYTES = 64,
    BOARD_REGISTER_BYTES = 4096,
};

/* Numbered as u-dma-buf numbers them. */
enum board_direction {
    BOARD_TO_FABRIC = 1,
    BOARD_FROM_FABRIC = 2,
};

struct board;

struct board_ops {
    uint32_t (*read)(struct board *board, uint32_t offset);
    void (*write)(struct board *board, uint32_t offset, uint32_t value);

    /* Returns 1 as soon as the interrupt line is high, or 0 once that many cycles of the fabric's
     * clock have passed. */
    int (*wait)(struct board *board, uint64_t cycles, struct tg_error *err);

    int (*sync)(struct board *board, enum board_direction direction, size_t offset, size_t size,
                struct tg_error *err);

    void (*close)(struct board *board);
};

struct board {
    const struct board_ops *ops;

    uint8_t *memory; /* the DMA buffer */
    size_t memory_bytes;
    uint64_t memory_address; /* where the fabric finds it; a multiple of 4 KiB */

    /* A run that takes this many times its cycles on the reference bus has hung. */
    uint32_t patience;
    bool simulated;
};
