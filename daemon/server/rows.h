/* rows.h - between the core's types and the database's. Submission and restoring both go through
 * here, so a job looks the same to the core before a restart and after it. */
#pragma once

#include "daemon/core/core.h"
#include "db/attempts.h"
#include "db/jobs.h"
#include "proto/job.pb-c.h"

/* A column that holds a list, one item to a line. */
const char *rows_join(const char *const *items, size_t count, struct tg_arena *arena);
const char **rows_split(const char *text, size_t *count, struct tg_arena *arena);

/* A column that holds a message. */
struct sql_blob rows_pack(const void *message, struct tg_arena *arena);

/* For the column `roles`. The spec must have passed spec_check(). */
const char *rows_from_roles(const Triga__JobSpec *spec, struct tg_arena *arena);

enum core_state rows_state(const char *name);

/* The results borrow from the row and from the arena. rows_to_job() leaves `after` empty. */
int rows_to_job(const struct store_job *row, struct core_job *job, struct tg_arena *arena,
                struct tg_error *err);
struct core_attempt rows_to_attempt(const struct store_attempt *row, struct tg_arena *arena);
int rows_to_record(const struct store_attempt *row, struct cost_record *record,
                   struct tg_error *err);

struct store_attempt rows_from_attempt(const struct core_attempt *attempt, struct tg_arena *arena);
struct store_attempt rows_from_record(uint64_t attempt, const struct cost_record *record);

/* What the attempt was granted. */
struct shape rows_granted_shape(const struct store_attempt *row);
