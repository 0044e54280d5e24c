/* signature.h - what makes two jobs alike, as hashes and numbers. It holds no argument text.
 *
 * Signatures are stored, so the hashes and the text form never change within a version. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

/* From the closest likeness to the loosest. Each level includes the user. */
enum signature_level {
    SIGNATURE_EXACT,   /* program and arguments */
    SIGNATURE_PATTERN, /* the same, with the numbers taken out */
    SIGNATURE_NAME,    /* the job's name, or its program if it has none */
    SIGNATURE_USER,
    SIGNATURE_LEVELS,
};

enum {
    SIGNATURE_MAX_NUMBERS = 7
};

struct signature {
    uint64_t levels[SIGNATURE_LEVELS];
    float numbers[SIGNATURE_MAX_NUMBERS];  /* those that stand alone first; no seeds */
    uint16_t words[SIGNATURE_MAX_NUMBERS]; /* a hash of the word before each; 0 if there is none */
    uint16_t number_count;
};

struct signature_source {
    uint32_t user;
    const char *name;     /* may be NULL */
    const char *identity; /* of the program, such as a model's hash; may be NULL */
    const char *const *argv;
    size_t argc;
};

struct signature_text {
    char text[240];
};

struct signature signature_make(const struct signature_source *source);

struct signature_text signature_text(const struct signature *signature);
int signature_parse(const char *text, struct signature *signature, struct tg_error *err);

/* The hash behind signatures: the same on every machine. Chain calls through `seed`. */
uint64_t signature_hash(uint64_t seed, const void *data, size_t size);
