/* api.h - the part of ONNX Runtime's C API that triga uses. Private to this folder.
 *
 * The library gives out a table of functions that only ever grows at its end. Each is listed here
 * with its place in that table. Those that return a status give NULL for success. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

struct ort_env;
struct ort_layout; /* a tensor's type and shape */
struct ort_memory;
struct ort_options;
struct ort_session;
struct ort_status;
struct ort_value;

enum {
    ORT_LOG_FATAL = 4,
    ORT_DEVICE_ALLOCATOR = 0,
    ORT_DEFAULT_MEMORY = 0,
};

/* clang-format off */
#define ORT_FUNCTIONS(X) \
    X(2, const char *, GetErrorMessage, (const struct ort_status *)) \
    X(3, struct ort_status *, CreateEnv, (int log_level, const char *name, struct ort_env **)) \
    X(6, struct ort_status *, DisableTelemetryEvents, (const struct ort_env *)) \
    X(8, struct ort_status *, CreateSessionFromArray, (const struct ort_env *, const void *model, \
      size_t size, const struct ort_options *, struct ort_session **)) \
    X(9, struct ort_status *, Run, (struct ort_session *, const void *run_options, \
      const char *const *input_names, const struct ort_value *const *inputs, size_t input_count, \
      const char *const *output_names, size_t output_count, struct ort_value **outputs)) \
    X(10, struct ort_status *, CreateSessionOptions, (struct ort_options **)) \
    X(24, struct ort_status *, SetIntraOpNumThreads, (struct ort_options *, int)) \
    X(49, struct ort_status *, CreateTensorWithDataAsOrtValue, (const struct ort_memory *, \
      void *elements, size_t size, const int64_t *dims, size_t rank, int type, \
      struct ort_value **)) \
    X(51, struct ort_status *, GetTensorMutableData, (struct ort_value *, void **)) \
    X(60, struct ort_status *, GetTensorElementType, (const struct ort_layout *, int *)) \
    X(61, struct ort_status *, GetDimensionsCount, (const struct ort_layout *, size_t *)) \
    X(62, struct ort_status *, GetDimensions, (const struct ort_layout *, int64_t *, size_t)) \
    X(65, struct ort_status *, GetTensorTypeAndShape, (const struct ort_value *, \
      struct ort_layout **)) \
    X(69, struct ort_status *, CreateCpuMemoryInfo, (int allocator, int kind, \
      struct ort_memory **)) \
    X(92, void, ReleaseEnv, (struct ort_env *)) \
    X(93, void, ReleaseStatus, (struct ort_status *)) \
    X(94, void, ReleaseMemoryInfo, (struct ort_memory *)) \
    X(95, void, ReleaseSession, (struct ort_session *)) \
    X(96, void, ReleaseValue, (struct ort_value *)) \
    X(99, void, ReleaseTensorTypeAndShapeInfo, (struct ort_layout *)) \
    X(100, void, ReleaseSessionOptions, (struct ort_options *)) \
    X(130, struct ort_status *, AddSessionConfigEntry, (struct ort_options *, const char *key, \
      const char *value))
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define ORT_DECLARE(place, result, name, parameters) result(*name) parameters;

struct ort_api {
    ORT_FUNCTIONS(ORT_DECLARE)
};

/* Fails with ENOENT if the library is not installed. It is never unloaded. */
int ort_load(struct ort_api *api, struct tg_error *err);

/* Turns a status into an error with EINVAL, and releases it. */
int ort_check(const struct ort_api *api, struct ort_status *status, struct tg_error *err);
