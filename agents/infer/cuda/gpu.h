/* gpu.h - the process's GPU, with the kernels of inference loaded.
 *
 * Making a context and compiling the kernels take seconds, so all who hold it share one. Only one
 * thread at a time may take or drop it. */
#pragma once

#include "agents/devices/cuda.h"
#include "agents/infer/cuda/kernels.h"

struct cuda_gpu {
    struct cuda cuda;
    cuda_module module;
    cuda_function functions[CUDA_KERNEL_COUNT];
};

/* Also makes its context current on this thread. Fails with ENODEV. */
const struct cuda_gpu *cuda_gpu_take(struct tg_error *err);
void cuda_gpu_drop(const struct cuda_gpu *gpu); /* Accepts NULL. */
