/* support.h - what the inference tests share. What it returns lasts until support_fini(). */
#pragma once

#include <criterion/criterion.h>

#include "agents/infer/graph.h"
#include "common/buffer.h"

#define SHARED "../shared"
#define FIXTURES "tests/fixtures"

/* One for every suite: Criterion leaks when tests with different time-outs run side by side. */
#define TIMEOUT_S 300

struct blob {
    uint8_t *data; /* followed by a NUL */
    size_t size;
};

void support_fini(void);
void require_shared(void); /* Skips the test without that folder. */

void *scratch(size_t size);
struct blob slurp(const char *path_format, ...) TG_PRINTF(1, 2);

/* The first `size` bytes with nothing after them, so that the sanitizer sees any read beyond.
 * For the caller to free. */
uint8_t *exact_copy(struct blob blob, size_t size);

/* The rows of a tab-separated file, after its heading. */
struct table {
    char *rest;
    char *fields[16];
};

struct table table_of(struct blob file);
bool table_next(struct table *table);

/* Calls `check` with each model in FIXTURES. Returns how many there are. */
size_t each_fixture_model(void (*check)(const struct infer_graph *graph, const char *path));

/* The elements of each output, from the reference back end. */
void **run_graph(const struct infer_graph *graph, const void *input);

/* The elements of a .npy file, which must have the tensor's shape and type. */
void *elements_of(struct blob npy, const struct infer_tensor *tensor);
