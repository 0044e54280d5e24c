/* local_gang.h - a gang with no cluster: this process is rank 0, and the others are its children.
 * They meet on the loopback address, and die with it. */
#pragma once

#include <sys/types.h>

#include "agents/worker/kind.h"
#include "common/array.h"
#include "common/digest.h"

struct local_gang {
    struct worker_member member; /* this process's place */
    struct tg_digest secret;
    TG_ARRAY(pid_t) children;
};

/* Returns in each member, as fork() does. There is nothing to end if it fails. */
int local_gang_start(struct local_gang *gang, uint32_t size, struct tg_error *err);

/* Takes this member's summary, or NULL if it failed. Only rank 0 returns, with the same, once the
 * others are gone. */
json_t *local_gang_end(struct local_gang *gang, json_t *summary, const struct tg_error *failure);
