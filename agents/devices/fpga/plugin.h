/* plugin.h - the interface of a simulated board, which is a shared library that holds one design:
 * lib/triga/board-DESIGN.so, beside the folder of the programs.
 *
 * A change that moves a member, here or in board.h or error.h, needs a new BOARD_PLUGIN_SYMBOL. */
#pragma once

#include "agents/devices/fpga/board.h"

#define BOARD_PLUGIN_SYMBOL "triga_board_open_v1"

enum sim_bus {
    SIM_BUS_REFERENCE, /* 8 bytes a cycle for each port and direction, and 32 in all */
    SIM_BUS_SLOW,      /* the same, but 13 in all */
    SIM_BUS_IDEAL,     /* a beat on every channel in every cycle */
};

enum sim_fault {
    SIM_FAULT_NONE,
    SIM_FAULT_HANG,        /* The memory stops answering. */
    SIM_FAULT_READ_ERROR,  /* One burst is answered with SLVERR. */
    SIM_FAULT_WRITE_ERROR, /* Likewise. */
};

/* Zeroed, it is the reference bus with nothing wrong. */
struct sim_settings {
    enum sim_bus bus;
    double stalls; /* the chance that a channel stalls in a cycle, on top of the bus's own pace */
    uint64_t seed; /* of the stalls, and of what registers and RAMs hold at power-up */
    enum sim_fault fault;
    uint64_t fault_after_cycles; /* since the board was opened */
};

typedef struct board *board_plugin_open(const struct sim_settings *settings, struct tg_error *err);
