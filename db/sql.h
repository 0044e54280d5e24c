/* sql.h - SQLite statements that read and write C structs.
 *
 * A table of fields describes a struct. A statement's :parameters are taken from the fields of the
 * same names, and its columns are put into them. NULL is NAN in a double, a null pointer in a
 * string or a blob, and 0 in an integer.
 *
 * The first write opens a transaction. Errors are sticky: after one, reads find nothing, writes do
 * nothing, and sql_commit() rolls back and reports it. So callers check once, at the commit, and
 * must act on nothing that they read or wrote until it has succeeded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/arena.h"

struct sql;
struct sql_rows;

/* Before any other call. It spares every allocation a lock that all connections share. */
void sql_prepare_for_threads(void);

/* What a kind of database file must hold. */
struct sql_schema {
    int application_id;
    const char *const *migrations; /* Script N takes a file from version N to N + 1. */
    int version;                   /* how many there are */
};

/* Creates the file or migrates it, in WAL mode. A file of another kind or from a newer version is
 * refused untouched, and so are its side files. No other process may be writing to it. */
struct sql *sql_open(const char *path, const struct sql_schema *schema, mode_t mode,
                     struct tg_error *err);

/* Changes nothing, so the file must be of the current version. */
struct sql *sql_open_to_read(const char *path, const struct sql_schema *schema,
                             struct tg_error *err);

void sql_close(struct sql *db); /* Accepts NULL. What is uncommitted is dropped. */

/* Lets accounts that cannot write to the folder read the file even while it is closed. */
void sql_keep_wal_files(struct sql *db);

/* Gives the write-ahead log its usual size at once, if there is room. A commit that makes the log
 * longer must sync the file's size and blocks as well as its data. */
void sql_grow_wal(struct sql *db);

/* Makes another file's tables readable as `source.TABLE`. */
void sql_attach_source(struct sql *db, const char *path);

/* Writes the database as it is at one instant to a file that does not exist yet. */
void sql_copy_to(struct sql *db, const char *path);

void sql_script(struct sql *db, const char *script); /* Opens no transaction of its own. */
void sql_begin(struct sql *db);
bool sql_has_changes(const struct sql *db);
int sql_rows_changed(const struct sql *db); /* by the last write */
int sql_commit(struct sql *db, struct tg_error *err);

struct sql_blob {
    const void *data;
    size_t size;
};

enum sql_type {
    SQL_BOOL,
    SQL_INT32,
    SQL_UINT32,
    SQL_UINT64,
    SQL_DOUBLE,
    SQL_TEXT,
    SQL_BLOB,
};

/* A zeroed field ends a table. */
struct sql_field {
    const char *name;
    enum sql_type type;
    size_t offset;
    size_t row_size;
};

/* clang-format off */
#define SQL_FIELD(row, member)                        \
    {#member,                                         \
     _Generic(((row *)0)->member,                     \
              bool: SQL_BOOL,                         \
              int32_t: SQL_INT32,                     \
              uint32_t: SQL_UINT32,                   \
              uint64_t: SQL_UINT64,                   \
              double: SQL_DOUBLE,                     \
              const char *: SQL_TEXT,                 \
              struct sql_blob: SQL_BLOB),             \
     offsetof(row, member), sizeof(row)}
/* clang-format on */

/* Whether all their fields are the same. */
bool sql_rows_match(const struct sql_field *fields, const void *one, const void *other);

/* `text` must be a literal: statements are prepared once and found again by its address. For the
 * same reason a query cannot be started while its own rows are being read. */
void sql_write(struct sql *db, const char *text, const struct sql_field *fields, const void *row);
struct sql_rows *sql_query(struct sql *db, const char *text, const struct sql_field *fields,
                           const void *row);

/* Likewise for several statements without parameters. No comment may follow the last. */
void sql_write_script(struct sql *db, const char *script);

/* Fills the fields that the query has columns for. Strings and blobs last until the next call.
 * Read until it returns false, or call sql_stop(). */
#define SQL_NEXT(rows, row) sql_next(rows, row, sizeof *(row))
bool sql_next(struct sql_rows *rows, void *row, size_t row_size);
void sql_stop(struct sql_rows *rows);

/* Reads the first row and stops. Strings and blobs are copied into the arena. */
bool sql_first(struct sql_rows *rows, void *row, struct tg_arena *arena);
