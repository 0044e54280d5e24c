/* gpu_filter.h - a list of GPUs by number or by the start of a UUID: "0,2", "GPU-8f3a,MIG-77". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* For a list that a person gives to triga, which may also be "all" or "none". */
int gpu_filter_check(const char *list, struct tg_error *err);

/* A NULL list allows every GPU. As in CUDA_VISIBLE_DEVICES, an entry of any other form ends it. */
bool gpu_filter_allows(const char *list, uint32_t number, const char *uuid);

bool gpu_filter_is_empty(const char *list);
