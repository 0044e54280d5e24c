/* sbatch_values.h - amounts as sbatch takes them, and the shape that they come to. */
#pragma once

#include <stdint.h>

#include "common/arena.h"
#include "common/error.h"

enum sbatch_amount {
    SBATCH_NODES,
    SBATCH_TASKS,
    SBATCH_TASKS_PER_NODE,
    SBATCH_CPUS_PER_TASK,
    SBATCH_CPUS_PER_GPU,
    SBATCH_GPUS,
    SBATCH_GPUS_PER_NODE,
    SBATCH_GPUS_PER_TASK,
    SBATCH_MEMORY, /* these three are in MiB */
    SBATCH_MEMORY_PER_CPU,
    SBATCH_MEMORY_PER_GPU,
    SBATCH_AMOUNTS,
};

/* Zero and NULL are unstated. */
struct sbatch_resources {
    int64_t amounts[SBATCH_AMOUNTS];
    const char *gpu_model;
    const char *node;
    const char *labels; /* as in a shape, each after a comma */
};

/* A count; a size, in MiB unless it has a unit; or GPUs, as [MODEL:]COUNT. */
int sbatch_take_amount(struct sbatch_resources *resources, enum sbatch_amount amount,
                       const char *text, struct tg_arena *arena, struct tg_error *err);

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. 0 is no limit. */
int sbatch_parse_time(const char *text, int64_t *seconds, struct tg_error *err);

/* What one node must have, as --on takes it. */
const char *sbatch_shape(const struct sbatch_resources *resources, struct tg_arena *arena);
