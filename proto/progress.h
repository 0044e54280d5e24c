/* progress.h - what tasks say of their progress, and nodes of their devices: the rules that both
 * ends keep to. */
#pragma once

#include "proto/message.h"
#include "proto/node.pb-c.h"

enum {
    PROGRESS_MAX_NAMES = 16, /* of one task's values */
    PROGRESS_MAX_NAME_BYTES = 40,
    PROGRESS_CURVE_POINTS = 256,
    PROGRESS_MAX_POINTS = PROGRESS_MAX_NAMES * PROGRESS_CURVE_POINTS, /* in one message */
};

/* Letters, digits and "_./-", from a letter or "_" on. */
bool progress_name_is_valid(const char *name);
bool progress_value_is_valid(const Triga__NamedValue *value);

/* From 0 to 1; NAN if it gives none, or is NULL. */
double progress_share(const Triga__Progress *progress);

/* Without its points, and with only those values that are valid and within the limit. */
Triga__Progress *progress_copy_latest(const Triga__Progress *progress, struct tg_arena *arena);

/* The device that stands for a node's processors and main memory in its readings. */
#define READING_HOST "cpu"

Triga__Reading *reading_find(Triga__Reading *const *readings, size_t count, const char *device);
