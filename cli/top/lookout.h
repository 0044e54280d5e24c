/* lookout.h - keeps taking overviews, on a thread of its own, so that keys still work while the
 * daemon is slow or away. Until it is stopped, the cli's client is that thread's. */
#pragma once

#include "cli/top/overview.h"

struct lookout;

struct lookout *lookout_start(const struct cli *cli, double pause_s, struct tg_error *err);
void lookout_stop(struct lookout *lookout); /* It breaks off a call that is under way. */

/* Readable once a look has ended. */
int lookout_fd(const struct lookout *lookout);

/* What that look found, which is the caller's; or NULL, and why. */
struct overview *lookout_collect(struct lookout *lookout, struct tg_error *err);
