/* spec.h - a job as its submitter described it. */
#pragma once

#include "db/sql.h"
#include "proto/job.pb-c.h"

/* Checks everything that can be checked without the cluster, and rewrites `on` in canonical form,
 * with at least one shape. Errors name the CLI's options. */
int spec_check(Triga__JobSpec *spec, uint32_t *task_count, struct tg_arena *arena,
               struct tg_error *err);

/* Never NULL: a spec that cannot be read is empty. */
Triga__JobSpec *spec_load(struct sql *db, uint64_t job, struct tg_arena *arena);

/* The arguments as a program's: triga-worker's get the kind in front. */
const char **spec_arguments(const Triga__JobSpec *spec, size_t *count, struct tg_arena *arena);

/* The start of the arguments on one line, with quotes around those that hold spaces. */
const char *spec_summary(const Triga__JobSpec *spec, struct tg_arena *arena);

/* Leaves only the names of the environment's variables. */
void spec_hide_values(Triga__JobSpec *spec);

Triga__JobSpec__Kind spec_kind_named(const char *name);
