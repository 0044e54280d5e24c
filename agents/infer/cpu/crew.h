/* crew.h - threads that share out the tasks of one short job after another.
 *
 * The caller is member 0. Whoever is free takes the next task, so a member that the system is not
 * running holds nothing up unless it has taken one. Members spin briefly between jobs, since a
 * layer can take less time than waking a thread does, and then sleep. */
#pragma once

#include <stddef.h>

#include "common/error.h"

struct cpu_crew;

typedef void cpu_task_fn(void *context, size_t task, size_t member);

struct cpu_crew *cpu_crew_create(size_t members, struct tg_error *err);
void cpu_crew_destroy(struct cpu_crew *crew); /* Accepts NULL. */

/* Returns when every task is done. */
void cpu_crew_run(struct cpu_crew *crew, size_t tasks, cpu_task_fn *task, void *context);
