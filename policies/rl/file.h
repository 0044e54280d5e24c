/* file.h - a dispatch network's weights as a text file.
 *
 *     triga-dispatch-policy 1
 *     constant 16 weights          a row for each input, under its name
 *     ...
 *     rank 14 weights              the hidden units' part in each score
 *     gate 14 weights
 *     sha256 of the lines above
 *
 * The checksum is of the rows as they would be written again, so line ends and spacing are free.
 * Anything else that differs is refused with EINVAL and the cause. */
#pragma once

#include "common/error.h"
#include "policies/rl/network.h"

int rl_file_parse(const char *text, union rl_weights *weights, struct tg_error *err);
int rl_file_read(const char *path, union rl_weights *weights, struct tg_error *err);

/* Readers see the old file or the new one, never a part. */
int rl_file_write(const char *path, const union rl_weights *weights, struct tg_error *err);

/* The weights that were built into this program. */
union rl_weights rl_weights_shipped(void);
