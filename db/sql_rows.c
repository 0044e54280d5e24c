#include "db/sql_private.h"

#include <assert.h>
#include <math.h>
#include <uthash.h>

#include "common/array.h"

struct sql_rows {
    const char *text;
    const char *rest; /* of the text, after its first statement */
    struct sql *db;
    sqlite3_stmt *statement;
    TG_ARRAY(const struct sql_field *) parameters;
    TG_ARRAY(const struct sql_field *) columns;
    UT_hash_handle hh;
};

static const struct sql_field no_fields[] = {{0}};

static const struct sql_field *find_field(const struct sql_field *fields, const char *name)
{
    while (fields->name && strcmp(fields->name, name) != 0)
        fields++;
    assert(fields->name && "a statement names something that its struct lacks");
    return fields;
}

static void prepare(struct sql_rows *rows, const struct sql_field *fields)
{
    if (!sql_check(rows->db,
                   sqlite3_prepare_v3(rows->db->handle, rows->text, -1, SQLITE_PREPARE_PERSISTENT,
                                      &rows->statement, &rows->rest)))
        return;
    for (int i = 1; i <= sqlite3_bind_parameter_count(rows->statement); i++)
        TG_PUSH(&rows->parameters,
                find_field(fields, sqlite3_bind_parameter_name(rows->statement, i) + 1));
    for (int i = 0; i < sqlite3_column_count(rows->statement); i++)
        TG_PUSH(&rows->columns, find_field(fields, sqlite3_column_name(rows->statement, i)));
}

static struct sql_rows *find_statement(struct sql *db, const char *text,
                                       const struct sql_field *fields)
{
    struct sql_rows *rows;
    HASH_FIND_PTR(db->statements, &text, rows);
    if (!rows) {
        rows = TG_NEW(struct sql_rows);
        rows->text = text;
        rows->db = db;
        HASH_ADD_PTR(db->statements, text, rows);
    }
    if (!rows->statement && !db->failed)
        prepare(rows, fields);
    assert(!sqlite3_stmt_busy(rows->statement));
    return rows;
}

void sql_forget_statements(struct sql *db)
{
    struct sql_rows *rows = db->statements;
    HASH_CLEAR(hh, db->statements);
    while (rows) {
        struct sql_rows *next = rows->hh.next;
        sqlite3_finalize(rows->statement);
        TG_ARRAY_FREE(&rows->parameters);
        TG_ARRAY_FREE(&rows->columns);
        free(rows);
        rows = next;
    }
}

static int bind_field(sqlite3_stmt *statement, int index, const struct sql_field *field,
                      const void *row)
{
    const void *value = (const char *)row + field->offset;
    const struct sql_blob *blob = value;
    switch (field->type) {
    case SQL_BOOL:
        return sqlite3_bind_int(statement, index, *(const bool *)value);
    case SQL_INT32:
        return sqlite3_bind_int(statement, index, *(const int32_t *)value);
    case SQL_UINT32:
        return sqlite3_bind_int64(statement, index, *(const uint32_t *)value);
    case SQL_UINT64:
        return sqlite3_bind_int64(statement, index, (int64_t) * (const uint64_t *)value);
    case SQL_DOUBLE:
        return sqlite3_bind_double(statement, index, *(const double *)value);
    case SQL_TEXT:
        return sqlite3_bind_text(statement, index, *(const char *const *)value, -1, SQLITE_STATIC);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, index, blob->data, blob->size, SQLITE_STATIC);
    }
    return SQLITE_MISUSE;
}

static void read_field(sqlite3_stmt *statement, int index, const struct sql_field *field, void *row)
{
    void *value = (char *)row + field->offset;
    struct sql_blob *blob = value;
    switch (field->type) {
    case SQL_BOOL:
        *(bool *)value = sqlite3_column_int(statement, index) != 0;
        break;
    case SQL_INT32:
    case SQL_UINT32:
        *(uint32_t *)value = (uint32_t)sqlite3_column_int64(statement, index);
        break;
    case SQL_UINT64:
        *(uint64_t *)value = (uint64_t)sqlite3_column_int64(statement, index);
        break;
    case SQL_DOUBLE:
        *(double *)value = sqlite3_column_type(statement, index) == SQLITE_NULL
                               ? NAN
                               : sqlite3_column_double(statement, index);
        break;
    case SQL_TEXT:
        *(const char **)value = (const char *)sqlite3_column_text(statement, index);
        break;
    case SQL_BLOB:
        blob->data = sqlite3_column_blob(statement, index);
        blob->size = (size_t)sqlite3_column_bytes(statement, index);
        break;
    }
}

static bool texts_match(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

static bool values_match(enum sql_type type, const void *one, const void *other)
{
    const struct sql_blob *blobs[] = {one, other};
    switch (type) {
    case SQL_BOOL:
        return memcmp(one, other, sizeof(bool)) == 0;
    case SQL_INT32:
    case SQL_UINT32:
        return memcmp(one, other, sizeof(uint32_t)) == 0;
    case SQL_UINT64:
    case SQL_DOUBLE: /* By its bits, so that unknown is the same as unknown. */
        return memcmp(one, other, sizeof(uint64_t)) == 0;
    case SQL_TEXT:
        return texts_match(*(const char *const *)one, *(const char *const *)other);
    case SQL_BLOB:
        return blobs[0]->size == blobs[1]->size &&
               (blobs[0]->size == 0 || memcmp(blobs[0]->data, blobs[1]->data, blobs[0]->size) == 0);
    }
    return false;
}

bool sql_rows_match(const struct sql_field *fields, const void *one, const void *other)
{
    for (const struct sql_field *field = fields; field->name; field++)
        if (!values_match(field->type, (const char *)one + field->offset,
                          (const char *)other + field->offset))
            return false;
    return true;
}

struct sql_rows *sql_query(struct sql *db, const char *text, const struct sql_field *fields,
                           const void *row)
{
    struct sql_rows *rows = find_statement(db, text, fields);
    for (size_t i = 0; i < rows->parameters.count; i++)
        sql_check(db, bind_field(rows->statement, (int)i + 1, rows->parameters.items[i], row));
    return rows;
}

void sql_stop(struct sql_rows *rows)
{
    sqlite3_reset(rows->statement);
}

static bool step(struct sql_rows *rows, void *row)
{
    int result = rows->db->failed ? SQLITE_DONE : sqlite3_step(rows->statement);
    if (result != SQLITE_ROW) {
        sql_check(rows->db, result);
        sql_stop(rows);
        return false;
    }
    for (size_t i = 0; i < rows->columns.count; i++)
        read_field(rows->statement, (int)i, rows->columns.items[i], row);
    return true;
}

bool sql_next(struct sql_rows *rows, void *row, size_t row_size)
{
    assert(rows->columns.count == 0 || rows->columns.items[0]->row_size == row_size);
    return step(rows, row);
}

static void copy_field(const struct sql_field *field, void *row, struct tg_arena *arena)
{
    void *value = (char *)row + field->offset;
    const char **text = value;
    struct sql_blob *blob = value;
    if (field->type == SQL_TEXT && *text)
        *text = tg_arena_strdup(arena, *text);
    if (field->type == SQL_BLOB && blob->data)
        blob->data = tg_arena_memdup(arena, blob->data, blob->size);
}

bool sql_first(struct sql_rows *rows, void *row, struct tg_arena *arena)
{
    if (!step(rows, row))
        return false;
    TG_FOREACH (field, &rows->columns)
        copy_field(*field, row, arena);
    sql_stop(rows);
    return true;
}

static void run(struct sql_rows *rows)
{
    if (!rows->db->failed)
        sql_check(rows->db, sqlite3_step(rows->statement));
    sql_stop(rows);
}

void sql_run(struct sql *db, const char *text)
{
    run(find_statement(db, text, no_fields));
}

void sql_write(struct sql *db, const char *text, const struct sql_field *fields, const void *row)
{
    sql_begin(db);
    run(sql_query(db, text, fields, row));
}

void sql_write_script(struct sql *db, const char *script)
{
    sql_begin(db);
    while (!db->failed && script[strspn(script, " \n")]) {
        struct sql_rows *rows = find_statement(db, script, no_fields);
        run(rows);
        script = rows->rest;
    }
}
