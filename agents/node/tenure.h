/* tenure.h - how long a temporary node stays, such as one inside a batch system's allocation.
 *
 * It is the daemon that sends an idle node away, so that no order can cross its leaving. The agent
 * leaves of its own accord only when it has neither a daemon nor anything to tell one. */
#pragma once

#include "common/options.h"
#include "proto/node.pb-c.h"

/* Zeroed, it describes a node that stays. */
struct tenure {
    double lifetime_s;
    double idle_limit_s;
    double began_s; /* These two are on the monotonic clock. */
    double needed_s;
};

enum {
    TENURE_FIRST_OPTION = 710,
    TENURE_LAST_OPTION = 719,
};

extern const struct tg_option tenure_options[];
tg_option_handler tenure_take_option; /* The context is the tenure. */

void tenure_begin(struct tenure *tenure);
void tenure_describe(const struct tenure *tenure, Triga__NodeInfo *info);

/* Call it now and then. The node is needed while it is joined or knows an attempt. */
bool tenure_is_over(struct tenure *tenure, bool is_needed);
