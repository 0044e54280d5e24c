/* soundness.h - whether triga.db is whole, and agrees with itself. */
#pragma once

#include "db/sql.h"

/* Reads all of it. The error describes the first flaw. */
int store_check(struct sql *db, struct tg_error *err);
