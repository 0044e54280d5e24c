/* tree.h - finding every process that a shepherd's tasks have started.
 *
 * A shepherd is a subreaper, so while it lives they are its descendants, whatever they do. To find
 * them after it has been killed, it carries a mark that they inherit through fork, exec, setsid
 * and an emptied environment: the value of RLIMIT_LOCKS, which Linux has not enforced since 2.4. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/array.h"

typedef TG_ARRAY(pid_t) tree_pids;

/* Marks the calling process. A mark is random, and from 1 to TREE_MAX_MARK. */
#define TREE_MAX_MARK INT32_MAX
void tree_set_mark(uint32_t mark);

uint32_t tree_mark_of(pid_t pid); /* 0 if it has none, or cannot be seen */

/* The caller's descendants, for the caller to free. */
tree_pids tree_descendants(void);

void tree_signal_descendants(int signal);

/* Kills every other process with the mark, and blocks until all are dead. */
void tree_kill_marked(uint32_t mark);

/* The value after `key` in a file such as /proc/PID/status, or 0. `key` starts a line. */
uint64_t tree_proc_number(const char *text, const char *key);
