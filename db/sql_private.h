/* sql_private.h - shared by sql.c, which handles files and transactions, and sql_rows.c. */
#pragma once

#include <sqlite3.h>

#include "db/sql.h"

struct sql {
    sqlite3 *handle;
    char *path;
    struct sql_rows *statements; /* by the address of their text */
    bool failed;
    struct tg_error failure;
};

/* Remembers the first result that is an error, and returns whether all is still well. */
bool sql_check(struct sql *db, int result);

/* A literal statement without parameters, prepared once. It opens no transaction of its own. */
void sql_run(struct sql *db, const char *text);

void sql_forget_statements(struct sql *db);
