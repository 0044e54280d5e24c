/* device.h - a node's accelerators, and declaring them by hand:
 *
 *     gpu:model=v100,mem=16G,count=2,check=/usr/local/bin/check-gpu */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"

enum {
    DEVICE_MAX_COUNT = 256, /* on one node */
    DEVICE_TYPE_BYTES = 16, /* these two count the NUL */
    DEVICE_MODEL_BYTES = 96,
};

struct device {
    char name[DEVICE_TYPE_BYTES + 16]; /* its type and its index: "gpu0" */
    char type[DEVICE_TYPE_BYTES];
    char model[DEVICE_MODEL_BYTES];
    uint32_t index; /* for a GPU, its number in the order of PCI addresses */
    uint64_t memory_bytes;
    double speed; /* These two are 0 if unknown. */
    double watts;
    bool simulated;

    char *check; /* the program that judges its health, or NULL; see health.h */
    double check_every_s;
    double check_timeout_s;
};

typedef TG_ARRAY(struct device) device_list;

/* Adds the devices that the text declares; on failure, none. */
int device_declare(device_list *devices, const char *text, struct tg_error *err);
void device_list_fini(device_list *devices);

const struct device *device_find(const device_list *devices, const char *name); /* or NULL */
