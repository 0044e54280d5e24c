/* checkpoint.h - the state of a run, as named fields; docs/training.md describes the file.
 *
 * One function both saves and loads a part, so the two cannot disagree: it names each of its
 * fields, which are copied in or out according to the checkpoint's direction. Fields hold numbers
 * of fixed width, since a run may resume on another kind of processor.
 *
 * No call on a field fails. The first error is kept, and later calls do nothing.
 * Every version that a release has written must load for ever. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

/* A zeroed checkpoint is ready for saving. */
struct checkpoint {
    bool is_loading;
    struct tg_buffer fields;
    struct tg_error failure; /* Its code is 0 while all is well. */
};

void checkpoint_fini(struct checkpoint *checkpoint);

/* Makes a zeroed checkpoint ready for loading. */
int checkpoint_read(struct checkpoint *checkpoint, const char *path, struct tg_error *err);

/* Replaces the file atomically, unless the checkpoint has failed. */
int checkpoint_write(const struct checkpoint *checkpoint, const char *path, struct tg_error *err);

/* Returns -1 with the first error, if there was one. */
int checkpoint_status(const struct checkpoint *checkpoint, struct tg_error *err);

/* The field PART.NAME, which must have this size when it is loaded. */
void checkpoint_field(struct checkpoint *checkpoint, const char *part, const char *name, void *data,
                      size_t size);
#define CHECKPOINT_VALUE(checkpoint, part, name, pointer) \
    checkpoint_field(checkpoint, part, name, pointer, sizeof *(pointer))

void checkpoint_floats(struct checkpoint *checkpoint, const char *part, const char *name,
                       float *values, size_t count);

/* A field of any size. Loading replaces the buffer's contents. */
void checkpoint_buffer(struct checkpoint *checkpoint, const char *part, const char *name,
                       struct tg_buffer *buffer);
