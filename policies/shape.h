/* shape.h - the resources that one task asks for, and their text: "cpu=4,mem=8G,gpu=0.25".
 *
 * A shape is a plain value. Zero and "" mean unstated, so a zeroed shape is the default of a
 * command: one CPU anywhere. shape_parse(shape_text(s)) gives s back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

enum {
    SHAPE_WHOLE = 1000,    /* thousandths in one CPU or one device */
    SHAPE_TYPE_BYTES = 16, /* these three count the NUL */
    SHAPE_NAME_BYTES = 96,
    SHAPE_LABELS_BYTES = 128,
};

struct shape {
    uint64_t memory_bytes;
    uint64_t device_memory_bytes; /* of each device; alone, it asks for that share of one */
    uint32_t cpu_milli;
    uint32_t device_milli;              /* a fraction of one device, or whole devices */
    uint32_t expected_us;               /* for a task on a real device, until that is measured */
    char device_type[SHAPE_TYPE_BYTES]; /* "gpu", "fpga", "npu"...; "" for none */
    char model[SHAPE_NAME_BYTES];       /* of the device, or of the CPU if there is none */
    char node[SHAPE_NAME_BYTES];
    char labels[SHAPE_LABELS_BYTES]; /* all are required; each is followed by a comma */
    bool simulated;                  /* a simulated device will do */
    bool span;                       /* may be gathered from several nodes of one model: span=yes */
};

struct shape_text {
    char text[1024];
};

/* A word that is not a key names a device type, as in "npu=2". Naming a device accepts a simulated
 * one too, unless the text says sim=no. */
int shape_parse(const char *text, struct shape *shape, struct tg_error *err);

/* The canonical text. */
struct shape_text shape_text(const struct shape *shape);

/* True if `wanted` is empty or is a run of whole words of `model`, whatever the case and the
 * punctuation: "a100" and "a100 sxm4" match "NVIDIA A100-SXM4", and "a10" does not. */
bool shape_model_matches(const char *wanted, const char *model);
