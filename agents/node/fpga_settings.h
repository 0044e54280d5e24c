/* fpga_settings.h - whether the node offers an FPGA board, and what may be loaded into it. */
#pragma once

#include "agents/devices/device.h"
#include "agents/devices/fpga/board_spec.h"
#include "common/options.h"
#include "proto/node.pb-c.h"

/* Zeroed, it offers this machine's fabric if it has one. */
struct fpga_settings {
    const char *board; /* as --fpga gives it, borrowed; after fpga_offer(), NULL for none */
    bool bitstreams;
    bool overwrite;

    /* Set by fpga_offer() */
    struct board_spec spec;
    char device[DEVICE_TYPE_BYTES + 16]; /* its name */
};

enum {
    FPGA_FIRST_OPTION = 720,
    FPGA_LAST_OPTION = 729,
};

extern const struct tg_option fpga_options[];
tg_option_handler fpga_take_option; /* The context is the settings. */

/* Looks for the board, and adds it to the declared devices. Fails with EINVAL. */
int fpga_offer(struct fpga_settings *settings, device_list *devices, struct tg_error *err);

bool fpga_is_granted(const struct fpga_settings *settings, const Triga__Start *start);
