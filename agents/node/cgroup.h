/* cgroup.h - the files of cgroup v2, in a subtree that has been delegated to the agent.
 *
 *     keepers/      the shepherds, and whatever process held the subtree open
 *     task-MARK/    the processes of that shepherd's task or worker, while it has one */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/arena.h"

/* What the subtree can do besides holding and killing processes. */
struct cgroup_powers {
    bool memory;
    bool cpu;
    bool devices;
};

int cgroup_check(const char *subtree, struct tg_error *err); /* Changes nothing. */

/* Makes the subtree ready for tasks, and turns on what it offers. May be repeated. */
int cgroup_claim(const char *subtree, struct cgroup_powers *powers, struct tg_error *err);

char *cgroup_for_keepers(const char *subtree, struct tg_arena *arena);
char *cgroup_for_task(const char *subtree, uint32_t mark, struct tg_arena *arena);

/* A process that writes "0" to this descriptor moves into the cgroup. */
int cgroup_open_door(const char *cgroup, struct tg_error *err);
int cgroup_move_in(const char *cgroup, struct tg_error *err); /* the caller */

/* 0 bytes is no limit. At the limit the kernel kills all of the cgroup, and swaps none of it. */
int cgroup_limit_memory(const char *cgroup, uint64_t bytes, struct tg_error *err);
int cgroup_limit_cpu(const char *cgroup, uint32_t milli, struct tg_error *err);

/* What the kernel does not count is 0. */
struct cgroup_usage {
    double cpu_s;
    uint64_t peak_bytes;
    bool oom_killed;
    bool reached_limit; /* of memory, with nothing left to reclaim */
};

struct cgroup_usage cgroup_usage(const char *cgroup);

/* Does nothing before Linux 5.14. */
void cgroup_kill(const char *cgroup);

/* Kills what is in it, blocks until all is dead, and removes it. It need not exist. */
void cgroup_destroy(const char *cgroup);
