/* self_test.h - finds out whether a board works, by running a small network through each of its
 * AXI ports in turn and comparing the results with the reference kernels'. */
#pragma once

#include "agents/devices/fpga/board_spec.h"

struct self_test {
    uint64_t cycles; /* of all the runs */
    double clock_hz; /* These two are 0 if unknown. */
    double watts;
};

/* The error names the port. */
int peakshift_self_test(const struct board_spec *spec, struct self_test *found,
                        struct tg_error *err);
