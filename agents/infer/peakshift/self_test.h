/* self_test.h - finds out whether a board works, by running a small network through each of its
 * AXI ports in turn and comparing the results with the reference kernels'. */
#pragma once

#include "agents/devices/fpga/board_spec.h"

/* Adds the cycles of its runs. The error names the port. */
int peakshift_self_test(const struct board_spec *spec, uint64_t *cycles, struct tg_error *err);
