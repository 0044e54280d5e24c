/* census.h - the slow half of a round of retention. It blocks, and reads triga.db through a
 * connection of its own, in short transactions. */
#pragma once

#include <stdatomic.h>

#include "common/array.h"
#include "daemon/server/config.h"
#include "daemon/server/storage/quota.h"
#include "db/expiry.h"

struct census_verdict {
    uint64_t job;
    uint32_t expire; /* bits to add to its `expired` */
    bool forget_history;
};

struct census {
    struct file_store *files;
    struct log_store *logs;
    struct retention_limits limits;
    struct quotas quotas;
    double now;            /* on the cluster clock */
    atomic_bool abandoned; /* Any thread may set it, to make the census give up. */

    TG_ARRAY(struct census_verdict) verdicts; /* the result; the caller frees it */
};

/* Removes the logs and files that no job holds, unless a backup is being taken, and lists what is
 * past a limit. */
int census_run(struct census *census, struct tg_error *err);
