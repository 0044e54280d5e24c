/* gpu_list.h - the GPUs that a node offers, kept up to date from surveys.
 *
 * Invariant: a name stays with its UUID, however the cards come to be numbered, so what the daemon
 * has booked on "gpu1" is always on the same card. */
#pragma once

#include "agents/devices/gpu_survey.h"
#include "common/buffer.h"

struct gpu {
    char name[32];                   /* "gpu1", or "gpu1.0" for a slice of it */
    char cuda_name[NVML_TEXT_BYTES]; /* what CUDA_VISIBLE_DEVICES calls it now */
    struct gpu_reading reading;
    uint64_t foreign_bytes; /* in coarse steps, so that it seldom changes */
    uint32_t card_number;
    uint64_t pci_address; /* domain, bus and device, in bits 16, 8 and 0 up; 0 if unknown */
};

struct gpu_number {
    char uuid[NVML_TEXT_BYTES];
    uint32_t number;
};

/* Zero it, but for the first three. */
struct gpu_list {
    const char *allowed; /* Both are for gpu_filter.h, and a GPU must pass both. */
    const char *visible;
    uint64_t tolerance_bytes; /* of foreign use, which counts only if it is more */

    TG_ARRAY(struct gpu) gpus;
    TG_ARRAY(struct gpu_number) numbers; /* of every card that has been seen */
};

/* GPUs that the survey lacks stay, as unhealthy, unless their card has been divided anew. */
void gpu_list_update(struct gpu_list *list, const struct gpu_survey *survey);

const struct gpu *gpu_list_find(const struct gpu_list *list, const char *name); /* or NULL */

/* The cards' numbers as text, for the next agent, whose jobs may still be running on them. */
void gpu_list_save(const struct gpu_list *list, struct tg_buffer *out);
void gpu_list_load(struct gpu_list *list, const char *text);
