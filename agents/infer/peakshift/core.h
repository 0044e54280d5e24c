/* core.h - running a compiled program on the peak-shift core of a board; see driver.h.
 *
 * `block` is where the program lies in the board's memory, and is a multiple of
 * PEAKSHIFT_ALIGNMENT. The calls do every cache sync: pack the inputs before peakshift_start(), and
 * unpack the outputs after peakshift_finish(). */
#pragma once

#include "agents/devices/fpga/driver.h"
#include "agents/infer/peakshift/compiler.h"

extern const struct design peakshift_design; /* for driver_open() */

int peakshift_load(struct board *board, size_t block, const struct peakshift_program *program,
                   struct tg_error *err);
int peakshift_start(struct board *board, size_t block, const struct peakshift_program *program,
                    struct tg_error *err);
int peakshift_finish(struct board *board, size_t block, const struct peakshift_program *program,
                     struct tg_error *err);
