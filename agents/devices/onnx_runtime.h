/* onnx_runtime.h - finds ONNX Runtime's library, without loading it. */
#pragma once

#include "common/error.h"

#define ONNX_RUNTIME_VARIABLE "TRIGA_ONNXRUNTIME"
#define ONNX_RUNTIME_LABEL "onnx" /* of the nodes that have it */

/* The place is the library, a folder or Python environment that holds it, or "none". NULL takes the
 * variable above, or else looks wherever pip, conda and the system install it.
 *
 * Returns an absolute path for the caller to free. Fails with EINVAL if a place was named and lacks
 * it, and otherwise with ENOENT. */
char *onnx_runtime_find(const char *place, struct tg_error *err);
