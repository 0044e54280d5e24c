/* sealed_file.h - a file whose first line is "triga-KIND VERSION SHA256", with the digest of all
 * that follows. Policies and checkpoints are such files. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"

/* Replaces the file atomically. */
int sealed_file_write(const char *path, const char *kind, const void *body, size_t size,
                      struct tg_error *err);

/* Fills an empty buffer with the body. Errors name the path. */
int sealed_file_read(const char *path, const char *kind, uint64_t limit_bytes,
                     struct tg_buffer *body, struct tg_error *err);
