/* tasks.h - a job's tasks, worked out from its arrays and sweeps rather than listed.
 *
 * A task has a number, from 0, which is what the protocol and the database use. Users know it by
 * its label, the INDEX of "ID.INDEX": the array index if the job is only an array, else the
 * number. Everything here but tasks_count() needs a spec that tasks_count() has accepted. */
#pragma once

#include <stdbool.h>

#include "common/arena.h"
#include "proto/job.pb-c.h"

/* Checks the array, the sweeps, the roles and the limit on tasks. */
int tasks_count(const Triga__JobSpec *spec, uint32_t *count, struct tg_error *err);

int64_t tasks_label(const Triga__JobSpec *spec, uint32_t task);
bool tasks_find_label(const Triga__JobSpec *spec, int64_t label, uint32_t *task);

/* TRIGA_INDEX and {index}: the array index if there is an array, else the number. */
int64_t tasks_index(const Triga__JobSpec *spec, uint32_t task);

/* The task's value of the sweep at that position; borrowed from the spec or the arena. */
const char *tasks_sweep_value(const Triga__JobSpec *spec, uint32_t task, size_t sweep,
                              struct tg_arena *arena);

/* Replaces {NAME} for each sweep, {index} if the job has an array or a sweep, and {rank} if it is
 * a gang. Other braces stay as they are, and values are not searched again. */
char *tasks_expand(const Triga__JobSpec *spec, uint32_t task, const char *text,
                   struct tg_arena *arena);
