#include "daemon/core/cast.h"

#include <errno.h>
#include <math.h>

#include "common/alloc.h"

int cast_check(const struct core_job *job, struct tg_error *err)
{
    uint64_t members = 0;
    uint64_t options = 0;
    for (const struct core_role *role = job->roles; role < job->roles + job->role_count; role++) {
        if (role->most == 0 || role->least > role->most || role->option_count == 0)
            return tg_fail(err, EINVAL, "each role needs members and an option");
        members += role->most;
        options += role->option_count;
    }
    if (members != job->task_count || options != job->option_count || job->roles->least == 0)
        return tg_fail(err, EINVAL, "a gang's tasks and options must be those of its roles");
    for (size_t i = 0; i < job->option_count; i++)
        if (job->options[i].span)
            return tg_fail(err, EINVAL, "a member of a gang runs on one node");
    return 0;
}

uint64_t cast_hash(const struct core_job *job)
{
    if (job->role_count == 0)
        return 0;
    uint64_t hash = signature_hash(0, &job->cpus_per_sm, sizeof job->cpus_per_sm);
    for (const struct core_role *role = job->roles; role < job->roles + job->role_count; role++) {
        uint32_t numbers[] = {role->least, role->most, role->option_count, role->spread};
        hash = signature_hash(hash, numbers, sizeof numbers);
    }
    return hash | 1;
}

struct cast *cast_create(const struct core_job *job, const struct shape *options)
{
    struct cast *cast = tg_calloc(1, sizeof *cast + job->role_count * sizeof *cast->roles);
    cast->options = options;
    cast->cpus_per_sm = fmax(job->cpus_per_sm, 0);
    cast->role_count = (uint32_t)job->role_count;
    struct role next = {0};
    for (size_t i = 0; i < job->role_count; i++) {
        next.spec = job->roles[i];
        cast->roles[i] = next;
        next.first_rank += next.spec.most;
        next.first_option += next.spec.option_count;
    }
    return cast;
}

uint32_t cast_role_of(const struct cast *cast, uint32_t rank)
{
    uint32_t role = cast->role_count - 1;
    while (rank < cast->roles[role].first_rank)
        role--;
    return role;
}

uint32_t cast_least_members(const struct cast *cast)
{
    uint32_t members = 0;
    for (uint32_t role = 0; role < cast->role_count; role++)
        members += cast->roles[role].spec.least;
    return members;
}
