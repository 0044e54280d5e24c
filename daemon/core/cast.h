/* cast.h - the roles of a gang. Gangs that are alike share one, through their request. */
#pragma once

#include "daemon/core/core.h"

struct role {
    struct core_role spec;
    uint32_t first_rank;
    uint32_t first_option;
};

struct cast {
    const struct shape *options; /* the request's */
    double cpus_per_sm;
    uint32_t role_count;
    struct role roles[];
};

/* The job must have roles. */
int cast_check(const struct core_job *job, struct tg_error *err);

/* 0 for a job without roles. */
uint64_t cast_hash(const struct core_job *job);

/* Free it with free(). */
struct cast *cast_create(const struct core_job *job, const struct shape *options);

uint32_t cast_role_of(const struct cast *cast, uint32_t rank);
uint32_t cast_least_members(const struct cast *cast);

static inline bool role_is_elastic(const struct role *role)
{
    return role->spec.most > role->spec.least;
}
