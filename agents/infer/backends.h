/* backends.h - the table of back ends, and choosing from it. */
#pragma once

#include "agents/infer/backend.h"

/* Ends with NULL. Of two for one type of device, the earlier is preferred. */
extern const struct infer_backend *const infer_backends[];

/* The first that accepts the graph, of those for this type of device and with this name. Either
 * may be NULL for any; with neither, it is one for the CPU. Fails with EINVAL. */
const struct infer_backend *infer_backend_choose(const struct infer_graph *graph,
                                                 const char *device, const char *name,
                                                 struct tg_error *err);

/* Whether this error of create() or run() is the device's fault. */
bool infer_blames_device(const struct tg_error *err);
