/* custody.h - the agent's settings for how jobs are kept: as whom they run, and within what. */
#pragma once

#include "agents/node/shepherd.pb-c.h"
#include "common/options.h"

/* Zeroed, it describes a personal agent. The strings are borrowed. */
struct custody {
    bool system;        /* Jobs run as other accounts. */
    const char *run_as; /* or NULL, for each job's submitter */
    bool allow_root;

    const char *own_user; /* These two are set by custody_prepare(). */
    const char *own_home;
};

enum {
    CUSTODY_FIRST_OPTION = 200
};

/* The handler's context is the custody. */
extern const struct tg_option custody_options[];
tg_option_handler custody_take_option;

/* Judges the options together. Fails with EINVAL. */
int custody_check(const struct custody *custody, struct tg_error *err);

int custody_prepare(struct custody *custody, struct tg_error *err);

void custody_describe(const struct custody *custody, Triga__NodeInfo *info);

/* Writes the terms into an assignment that has its start. It borrows from the custody. */
void custody_impose(const struct custody *custody, Triga__Assignment *assignment);
