/* driver.h - running programs on one of triga's designs, on either kind of board.
 *
 *     board = driver_open(&spec, &design, err);
 *     write the program and its inputs to board->memory
 *     driver_send(board, offset, size, err);
 *     driver_start(board, &program);
 *     driver_finish(board, expected_cycles, err);
 *     driver_receive(board, offset, size, err);
 *
 * Every wait is bounded. Every failure has the code ENODEV, after which the board is only fit to be
 * closed; the next driver_open() finds out whether it has recovered. */
#pragma once

#include "agents/devices/fpga/board_spec.h"
#include "agents/devices/fpga/registers.h"

struct design {
    const char *name; /* as in the names of its files */
    uint32_t id;
    uint16_t major_version;
    uint32_t config;
};

/* The design touches nothing outside the block, which starts at a multiple of 4 KiB. */
struct driver_program {
    size_t block; /* in the board's memory */
    size_t block_bytes;
    size_t offset; /* of the descriptors, in the block */
    size_t bytes;
};

/* What the kernel says of a real board. For a simulated one, or where unknown, each is zero. */
struct board_facts {
    const char *core; /* the one of board_designs that the fabric holds */
    double clock_hz;
    double watts;
};

struct board_facts driver_survey(const struct board_spec *spec);

/* Fails unless the fabric holds that design. Stops any run that an earlier user left behind. */
struct board *driver_open(const struct board_spec *spec, const struct design *design,
                          struct tg_error *err);
void driver_close(struct board *board); /* Accepts NULL. */

/* Make the CPU's writes visible to the fabric, and the fabric's to the CPU. */
int driver_send(struct board *board, size_t offset, size_t size, struct tg_error *err);
int driver_receive(struct board *board, size_t offset, size_t size, struct tg_error *err);

/* Returns at once, so that the CPU can do other work until driver_finish(). */
void driver_start(struct board *board, const struct driver_program *program);

/* Waits for the run to end. One that takes many times the expected cycles has hung, and is
 * stopped. */
int driver_finish(struct board *board, uint64_t expected_cycles, struct tg_error *err);

/* Any of registers.h, such as a counter of the latest run. */
uint32_t driver_read(struct board *board, uint32_t offset);
