/* digest.h - SHA-256, as the 64 lower-case hex digits that name a stored file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

struct tg_digest {
    char hex[65];
};

struct tg_digest tg_digest_of(const void *data, size_t size);

/* Reads the whole file, in constant memory. */
int tg_digest_file(const char *path, struct tg_digest *digest, uint64_t *size_bytes,
                   struct tg_error *err);

/* True if the text has a digest's form, and so is safe to use as a file name. */
bool tg_digest_is_valid(const char *hex);
