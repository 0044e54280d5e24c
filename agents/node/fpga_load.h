/* fpga_load.h - the last step of staging: putting the design that a job needs into the board. */
#pragma once

#include "agents/node/fpga_settings.h"

/* The one of triga's designs that such a job needs if it is granted a board; NULL for a command. */
const char *fpga_design_for(const Triga__JobSpec *spec);

/* `board` is NULL if the attempt was not granted it. `files` is the job's own design, which has
 * been brought to `folder`, or NULL. Blocks. The code is EINVAL if the job is to blame. */
int fpga_load(const struct fpga_settings *board, const Triga__JobSpec *spec,
              const Triga__Manifest *files, const char *folder, struct tg_error *err);
