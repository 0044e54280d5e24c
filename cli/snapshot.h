/* snapshot.h - what --input sends with a job.
 *
 * A relative path keeps its place below the job's folder; an absolute one, or one with "..", goes
 * by its last name. A path that is named is always taken. Below it, .trigaignore files apply, also
 * those of the folders between it and the current one. Links to files are followed; other links
 * and special files are left out with a warning. */
#pragma once

#include "cli/upload.h"

/* Adds the union of the paths as each of the spec's tasks sees them. Every error is EINVAL. */
int snapshot_take(struct upload *upload, const Triga__JobSpec *spec, const char *const *paths,
                  size_t count, struct tg_error *err);
