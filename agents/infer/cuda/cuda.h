/* cuda.h - the back end for NVIDIA's GPUs of compute capability 7.5 and later. */
#pragma once

#include "agents/infer/backend.h"

/* For benchmarks: does the GPU's part of the latest run() again, on the inputs that are still
 * there, and waits for it. Fails if that run had more frames than the GPU holds at once. */
int infer_cuda_replay(void *engine, struct tg_error *err);
