/* roles.h - the members of a gang, worked out from its roles. */
#pragma once

#include "common/arena.h"
#include "proto/job.pb-c.h"

/* Checks the roles, and gives the most members that they can have. */
int roles_count(const Triga__JobSpec *spec, uint32_t *count, struct tg_error *err);

/* These need a gang that roles_count() has accepted, and one of its ranks. */
const Triga__Role *roles_find(const Triga__JobSpec *spec, uint32_t rank);
Triga__Member *roles_member(const Triga__JobSpec *spec, uint32_t rank, struct tg_arena *arena);
