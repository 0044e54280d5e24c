/* pen.h - the cgroup that holds a shepherd's child and all that it starts.
 *
 * On a node without cgroups a pen is empty, every call does nothing, and the meter and the tree of
 * descendants do its work as best they can. */
#pragma once

#include "agents/node/cgroup.h"
#include "agents/node/shepherd.pb-c.h"

/* Zeroed, it is empty. */
struct pen {
    const char *cgroup;
    bool limits_memory;
    struct tg_arena arena;
};

/* Sets the assignment's limits and device filter. On failure the pen is empty. */
int pen_open(struct pen *pen, const Triga__Assignment *assignment, struct tg_error *err);
void pen_close(struct pen *pen);

/* For a worker that goes on to another attempt. */
int pen_limit(const struct pen *pen, const Triga__Assignment *assignment, struct tg_error *err);

void pen_kill(const struct pen *pen);
struct cgroup_usage pen_usage(const struct pen *pen);
