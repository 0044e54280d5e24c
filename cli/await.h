/* await.h - waiting for a job with a progress bar. */
#pragma once

#include "cli/cli.h"

/* The status is borrowed. Returning -1 ends the wait. */
typedef int await_watcher(void *context, const Triga__JobStatus *status, struct tg_error *err);

/* Returns the target's status, in the cli's arena, once it has settled. `watch` may be NULL; it is
 * called several times a second, and for the last status too. */
const Triga__JobStatus *await_settled(struct cli *cli, Triga__Target target, await_watcher *watch,
                                      void *context, struct tg_error *err);
