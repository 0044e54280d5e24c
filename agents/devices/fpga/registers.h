/* registers.h - the registers that every one of triga's designs has; docs/fpga.md explains them. */
#pragma once

enum {
    REG_MAGIC = 0x00,
    REG_DESIGN = 0x04,
    REG_VERSION = 0x08, /* The upper half changes when old programs would no longer run. */
    REG_CONFIG = 0x0c,  /* the design's parameters */
    REG_CONTROL = 0x10,
    REG_STATUS = 0x14,
    REG_SCRATCH = 0x18,
    REG_BASE_LOW = 0x20, /* the block of memory that a run may touch */
    REG_BASE_HIGH = 0x24,
    REG_SIZE = 0x28,
    REG_PROGRAM = 0x2c, /* the descriptors, within that block */
    REG_LENGTH = 0x30,

    REG_CYCLES = 0x100, /* The design's own counters follow. */

    /* Port 0's counters; each further port's come REG_PORT_STRIDE later. */
    REG_READ_BYTES = 0x140,
    REG_WRITE_BYTES = 0x144,
    REG_READ_STALLS = 0x148,
    REG_WRITE_STALLS = 0x14c,
    REG_PORT_STRIDE = 0x10,
};

enum {
    MAGIC_OF_TRIGA = 0x41475254, /* "TRGA" */
};

enum {
    CONTROL_START = 1 << 0,
    CONTROL_RESET = 1 << 1, /* Finish the bursts that are open, then be idle. */
    CONTROL_IRQ_ENABLE = 1 << 2,
};

enum {
    STATUS_BUSY = 1 << 0,
    STATUS_DONE = 1 << 1, /* These two raise the interrupt, until a 1 clears them. */
    STATUS_ERROR = 1 << 2,

    STATUS_READ_ERROR = 1 << 8,
    STATUS_WRITE_ERROR = 1 << 9,
    STATUS_BAD_DESCRIPTOR = 1 << 10,
    STATUS_OUTSIDE_BLOCK = 1 << 11,
    STATUS_RAM_OVERRUN = 1 << 12,
    STATUS_RAM_CONFLICT = 1 << 13,
};
