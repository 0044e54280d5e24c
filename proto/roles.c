#include "proto/roles.h"

#include <errno.h>
#include <string.h>

#include "proto/limits.h"
#include "proto/message.h"

enum {
    MAX_ROLE_NAME_BYTES = 64
};

static bool is_elastic(const Triga__Role *role)
{
    return role->most > role->least;
}

static int check_role(const Triga__JobSpec *spec, size_t position, struct tg_error *err)
{
    const Triga__Role *role = spec->roles[position];
    size_t length =
        strspn(role->name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (length == 0 || length > MAX_ROLE_NAME_BYTES || role->name[length])
        return tg_fail(err, EINVAL,
                       "'%s' cannot name a role; use up to %d letters, digits, dots, dashes and "
                       "underscores",
                       role->name, MAX_ROLE_NAME_BYTES);
    for (size_t i = 0; i < position; i++)
        if (strcmp(spec->roles[i]->name, role->name) == 0)
            return tg_fail(err, EINVAL, "two roles are named %s; rename one", role->name);
    if (role->most == 0 || role->least > role->most)
        return tg_fail(err, EINVAL, "role %s needs a count such as 4, or a range such as 2..8",
                       role->name);
    if (position == 0 && role->least == 0)
        return tg_fail(err, EINVAL, "role %s has rank 0, so it needs at least one member",
                       role->name);
    if (position > 0 && is_elastic(spec->roles[position - 1]) && !is_elastic(role))
        return tg_fail(err, EINVAL, "role %s must come before the elastic ones", role->name);
    return 0;
}

int roles_count(const Triga__JobSpec *spec, uint32_t *count, struct tg_error *err)
{
    if (spec->n_array > 0 || spec->n_sweeps > 0 || spec->task_inputs[0])
        return tg_fail(err, EINVAL,
                       "a gang cannot also be an array, a sweep or a batch of inputs; a job file "
                       "can sweep over gangs");
    if (spec->n_roles > MAX_OPTIONS)
        return tg_fail(err, EINVAL, "a gang may have at most %d roles", MAX_OPTIONS);
    uint64_t members = 0;
    for (size_t i = 0; i < spec->n_roles; i++) {
        if (check_role(spec, i, err) < 0)
            return -1;
        members += spec->roles[i]->most;
    }
    if (members > MAX_MEMBERS)
        return tg_fail(err, EINVAL, "a gang may have at most %d members", MAX_MEMBERS);
    *count = (uint32_t)members;
    return 0;
}

/* Makes the rank one within the role. */
static const Triga__Role *locate(const Triga__JobSpec *spec, uint32_t *rank)
{
    Triga__Role **role = spec->roles;
    while (*rank >= (*role)->most)
        *rank -= (*role++)->most;
    return *role;
}

const Triga__Role *roles_find(const Triga__JobSpec *spec, uint32_t rank)
{
    return locate(spec, &rank);
}

Triga__Member *roles_member(const Triga__JobSpec *spec, uint32_t rank, struct tg_arena *arena)
{
    Triga__Member *member = message_new(arena, &triga__member__descriptor);
    member->rank = rank;
    member->role_rank = rank;
    const Triga__Role *role = locate(spec, &member->role_rank);
    member->role = role->name;
    member->role_size = role->most;
    for (size_t i = 0; i < spec->n_roles; i++) {
        member->size += spec->roles[i]->least;
        member->max_size += spec->roles[i]->most;
    }
    return member;
}
