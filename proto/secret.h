/* secret.h - randomness that cannot be guessed, from the kernel. */
#pragma once

#include "common/digest.h"

/* 256 bits in hex, which is the form of a digest. */
struct tg_digest secret_create(void);

/* What the daemon stores in a secret's place. It is random and long, so it needs no salt. */
struct tg_digest secret_digest(const char *secret);

/* A generator as mbedTLS wants one. Always returns 0. */
int secret_fill(void *unused, unsigned char *out, size_t size);
