/* loader.h - which design a Zynq holds, and loading another through the FPGA Manager.
 *
 * The record of what triga loaded is the name of a folder among the kernel's device-tree overlays,
 * triga-KEY. So it outlives the agent, and goes at a reboot, exactly as the design does. Two more
 * names say that the key is not to be trusted:
 *
 *     triga-loading     A load began and did not finish.
 *     triga-displaced   Somebody has since loaded something else, without an overlay.
 *
 * Invariant: from the first step of the first load on, at least one such folder exists. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

struct loaded {
    char key[72];      /* of the design that triga loaded, or "" */
    char foreign[160]; /* what shows that somebody else's design is there, or "" */
    bool is_empty;
    const char *core; /* the one of board_designs that is there, whoever loaded it; or NULL */
};

struct loaded loader_survey(const char *root);

/* Whether the board's owner has installed one of triga's designs. */
bool loader_has_design(const char *root, const char *name);

struct load {
    const char *key;       /* without a bitstream, the name of an installed design */
    const char *bitstream; /* full paths of a user's files, or NULL */
    const char *overlay;
    bool overwrite; /* even a foreign design */
    bool again;     /* even if it is there already */
};

/* Returns 1 if it loaded the design, 0 if there was no need, or -1. The code is EINVAL if the
 * user's files are to blame. Any thread may call it. */
int loader_load(const char *root, const struct load *load, struct tg_error *err);
