/* policy_tuner.h - trains the policy on the cluster's own history, in `triga-sim tune`, and serves
 * the result if it won. A zeroed tuner is idle. */
#pragma once

#include <uv.h>

#include "common/arena.h"
#include "proto/policy.pb-c.h"

struct scheduler;

enum {
    TUNER_TOPIC = 0 /* No job has this id, so calls wait under it for a tuning to end. */
};

struct policy_tuner {
    struct child *child;
    Triga__PolicyStatus__Tuning *latest; /* NULL before the first */
    struct tg_arena arena;               /* holds `latest` */
};

/* Does nothing if a tuning is running. */
int policy_tuner_start(struct scheduler *scheduler, uv_loop_t *loop, struct tg_error *err);

/* Ends a running tuning, and gives this as the reason. */
void policy_tuner_abort(struct scheduler *scheduler, const char *why);

void policy_tuner_fini(struct policy_tuner *tuner);
