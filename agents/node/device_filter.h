/* device_filter.h - keeping a cgroup from some device files, which cgroup v2 does by running a BPF
 * program at each open(). */
#pragma once

#include <stddef.h>

#include "common/error.h"

/* Denies the character devices that these files now stand for, under any name, for as long as the
 * cgroup exists. A file that is missing, or is something else, is passed over. Needs root. */
int device_filter_attach(const char *cgroup, char *const *files, size_t count,
                         struct tg_error *err);
