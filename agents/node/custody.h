/* custody.h - the agent's settings for how jobs are kept: as whom they run, within what,
 * and between which hooks. */
#pragma once

#include "agents/devices/device.h"
#include "agents/node/cgroup.h"
#include "agents/node/shepherd.pb-c.h"
#include "common/options.h"

struct device_file {
    const char *device; /* its name, up to an equals sign */
    const char *path;
};

/* Zeroed, it describes a personal agent. The strings are borrowed. */
struct custody {
    bool system;        /* Jobs run as other accounts. */
    const char *run_as; /* or NULL, for each job's submitter */
    bool allow_root;

    const char *subtree; /* of cgroups, or NULL */
    TG_ARRAY(struct device_file) device_files;

    const char *before_job; /* Either may be NULL. */
    const char *after_job;
    double hook_timeout_s; /* 0 for the default */

    /* Found by custody_prepare(). */
    const char *own_user;
    const char *own_home;
    struct cgroup_powers powers;
};

enum {
    CUSTODY_FIRST_OPTION = 200
};

/* The handler's context is the custody. */
extern const struct tg_option custody_options[];
tg_option_handler custody_take_option;

/* Judges the options together. Fails with EINVAL. */
int custody_check(const struct custody *custody, struct tg_error *err);

/* Logs what custody_prepare() would do without, and changes nothing. */
void custody_warn(const struct custody *custody, const device_list *devices);

/* Fails if the agent cannot switch accounts as told. It does without an unusable cgroup. */
int custody_prepare(struct custody *custody, const device_list *devices, struct tg_error *err);
void custody_fini(struct custody *custody);

/* Adds to a description that has its devices. */
void custody_describe(const struct custody *custody, Triga__NodeInfo *info, struct tg_arena *arena);

/* Writes the terms into an assignment that has its start. It borrows from the custody. */
void custody_impose(const struct custody *custody, Triga__Assignment *assignment,
                    struct tg_arena *arena);
