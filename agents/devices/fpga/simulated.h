/* simulated.h - finding and loading the simulated board that holds a design. */
#pragma once

#include "agents/devices/fpga/board_spec.h"

/* Fails if this installation has no such board. */
int simulated_check(const char *design, struct tg_error *err);

/* Each call powers up a new board. */
struct board *simulated_open(const struct board_spec *spec, const char *design,
                             struct tg_error *err);
