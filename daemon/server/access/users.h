/* users.h - users' names, and the numbers that stand for them inside the daemon.
 *
 * A user is a name. Their number is the uid of the local account with that name, unless there was
 * none when they first used a token: then it is from a range of its own, and an account of that
 * name that is made later shares it. Invariant: an invited user's number never changes, and never
 * stands for another name. For the loop's thread. */
#pragma once

#include <stdint.h>

#include "db/sql.h"

#define USERS_NOBODY (UINT32_MAX - 1) /* owns no job and no file */

/* Reads the invited users, at the start and after a failed commit. */
void users_load(struct sql *db);

/* Both may write to the database. */
uint32_t users_by_name(struct sql *db, const char *name);
uint32_t users_by_account(struct sql *db, uint32_t uid);

/* A local account that has no name is called by its uid. */
char *users_name(uint32_t number, struct tg_arena *arena);

/* Whether the name is that of a local account, or of somebody who has been invited. */
bool users_include(struct sql *db, const char *name);

int users_check_name(const char *name, struct tg_error *err);
