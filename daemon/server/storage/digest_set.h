/* digest_set.h - millions of digests in little memory. It keeps 64 bits of each, so once in a very
 * long while it claims one that it was never given. A zeroed set is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct digest_set {
    uint64_t *slots; /* 0 is free */
    size_t capacity; /* a power of two */
    size_t count;
};

void digest_set_fini(struct digest_set *set);
bool digest_set_add(struct digest_set *set, const char *digest); /* false if it was there */
bool digest_set_has(const struct digest_set *set, const char *digest);
