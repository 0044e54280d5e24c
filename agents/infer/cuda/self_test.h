/* self_test.h - finds out whether a GPU gives the reference's bytes, with every kernel. */
#pragma once

#include <stdbool.h>

#include "agents/infer/cuda/kernels.h"
#include "common/error.h"

/* What was compared. A kernel that is no filter counts as rounding stepwise. */
struct cuda_coverage {
    bool kernels[CUDA_KERNEL_COUNT][CUDA_STEPWISE + 1];
    bool residual; /* an ADD within a convolution */
};

/* Gives the GPU's model, for the caller to free, or NULL if it failed. */
char *cuda_self_test(struct cuda_coverage *coverage, struct tg_error *err);
