/* matrix_wide.h - the part of matrix_multiply_transposed() that AVX-512 does, with the same bits.
 */
#pragma once

#include "agents/rl/matrix.h"

/* Returns how many of the first rows of `out` it has filled: none on other processors. */
size_t matrix_wide_transposed(struct panel left, struct panel right, float *out);
