/* shapes.h - what the CLI must know of the text of --on. The daemon judges the rest. */
#pragma once

#include "common/arena.h"
#include "common/json.h"
#include "proto/job.pb-c.h"

/* The type of device that the shape means, in lower case; "cpu" if it means none. */
const char *shapes_device_type(const char *shape, struct tg_arena *arena);

/* Sets the spec's shapes to those that can run it, by the "devices" and "refusals" of a worker's
 * answer. A stated one that cannot is dropped with a warning; it is an error if none is left. */
int shapes_choose(Triga__JobSpec *spec, const json_t *answer, struct tg_arena *arena,
                  struct tg_error *err);
