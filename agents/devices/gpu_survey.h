/* gpu_survey.h - one look at all of a machine's NVIDIA GPUs. */
#pragma once

#include "agents/devices/gpu_reading.h"
#include "common/array.h"

struct gpu_slice {
    uint32_t slot;
    struct gpu_reading reading;
};

struct gpu_card {
    uint32_t index; /* in the order of PCI addresses; only a guess if the survey has trouble */
    uint64_t pci_address;
    struct gpu_reading reading;
    bool is_split; /* MIG is on, so only its slices can be used */
    TG_ARRAY(struct gpu_slice) slices;
};

struct gpu_survey {
    TG_ARRAY(struct gpu_card) cards; /* by index */
    struct tg_error trouble; /* why cards may be missing; the code is 0 if none is, and ENOENT if
                                the machine lacks the library */
};

/* Zero it, but for the reader's `is_ours` and `context`. */
struct gpu_surveyor {
    struct gpu_reader reader;
    bool is_started;
};

/* May block for ever. Any thread may call it, one at a time. After trouble, the next survey starts
 * NVML afresh, which is how a card that was reset comes back. */
struct gpu_survey gpu_survey_take(struct gpu_surveyor *surveyor);
void gpu_survey_fini(struct gpu_survey *survey);
