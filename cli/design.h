/* design.h - a command's own FPGA design: --bitstream and --overlay. */
#pragma once

#include "cli/submission.h"

/* Judges the files, and confines the job to boards that take such designs. */
int design_check(struct submission *submission, struct tg_error *err);

int design_stage(struct submission *submission, struct tg_error *err);
