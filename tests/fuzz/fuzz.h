/* fuzz.h - what the libFuzzer targets share. Each other .c file here is one target. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "common/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A property that must hold for every input. */
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition))
_Noreturn void fuzz_fail(const char *condition);

/* The input as a string, for the caller to free. */
#define FUZZ_TEXT(data, size) ((char *)tg_memdup(data, size))

/* The path of a file in memory that holds the input, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
