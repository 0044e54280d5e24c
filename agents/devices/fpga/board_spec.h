/* board_spec.h - which board to use, as `triga-agent --fpga` and TRIGA_FPGA state it:
 *
 *     zynq
 *     sim:bus=slow,stalls=0.3,seed=7 */
#pragma once

#include "agents/devices/fpga/plugin.h"

#define BOARD_VARIABLE "TRIGA_FPGA"

/* A design's name is also that of its files, and the label of the nodes that can run it. */
#define DESIGN_PEAKSHIFT "peakshift"
#define DESIGN_HDQL "hdql"

enum {
    BOARD_DESIGNS = 2,
    BOARD_PATH_BYTES = 512,
};

/* An empty board is given the first that it has. */
extern const char *const board_designs[BOARD_DESIGNS];

struct board_spec {
    bool simulated;

    struct sim_settings sim;
    char fault_while[BOARD_PATH_BYTES]; /* If not "", the fault needs this file to exist. */

    char root[BOARD_PATH_BYTES]; /* what precedes /sys, /dev and /lib; "" but in tests */
};

/* Fails with EINVAL. */
int board_spec_parse(const char *text, struct board_spec *spec, struct tg_error *err);

/* From BOARD_VARIABLE; without it, this machine's own fabric. */
int board_spec_from_environment(struct board_spec *spec, struct tg_error *err);
