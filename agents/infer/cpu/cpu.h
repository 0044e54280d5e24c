/* cpu.h - the fast back end for processors.
 *
 * It uses the best instruction set that the processor has, unless the variable below names another
 * when an engine is created. */
#pragma once

#include "agents/infer/backend.h"

#define CPU_KERNELS_VARIABLE "TRIGA_CPU_KERNELS"

/* The instruction sets that this processor can run, best first; NULL after the last. */
const char *cpu_instruction_set(size_t index);
