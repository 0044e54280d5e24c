/* slurm_text.h - values as Slurm prints them. Each parser returns false for text it cannot read. */
#pragma once

#include <stdbool.h>

#include "policies/shape.h"

/* What a job asked for or was given. Zero is unstated. */
struct slurm_resources {
    double cpus;
    double gpus;
    double memory_bytes;
    char gpu_model[SHAPE_NAME_BYTES];
};

/* True for "", "Unknown", "None", "UNLIMITED", "Partition_Limit" and the like. */
bool slurm_is_unset(const char *text);

/* [D-]HH:MM:SS or MM:SS. */
bool slurm_parse_duration(const char *text, double *seconds);

/* "62.50G"; a bare number is in MiB. `rest` is what follows, such as ReqMem's 'c' or 'n'. */
bool slurm_parse_memory(const char *text, double *bytes, const char **rest);

/* Trackable resources, "cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=64G", or the generic ones of older
 * versions, "gpu:a100:2". Sets only what the text states. */
bool slurm_parse_resources(const char *text, struct slurm_resources *resources);
