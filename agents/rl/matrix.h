/* matrix.h - the two products that a dense layer needs, and where training spends its time.
 *
 * A panel holds one row for each feature and one column for each sample, so that the inner loops
 * run along the batch however narrow a layer is. */
#pragma once

#include <stddef.h>

enum {
    PANEL_BLOCK = 16
};

struct panel {
    float *data;
    size_t rows;
    size_t columns; /* a multiple of PANEL_BLOCK */
    size_t stride;  /* floats from one row to the next */
};

/* Zeroed data for a panel, with every block on its own cache line. Release it with free(). */
float *panel_allocate(size_t rows, size_t stride);

/* A matrix or its transpose: element (i, j) is data[i * row_step + j * column_step]. */
struct matrix_view {
    const float *data;
    size_t row_step;
    size_t column_step;
};

/* out = left * right, where `left` has out.rows rows and right.rows columns. */
void matrix_multiply(struct matrix_view left, struct panel right, struct panel out);

/* out = left * transpose(right), stored by rows without gaps. */
void matrix_multiply_transposed(struct panel left, struct panel right, float *out);
