#include "dashboard/reader.h"

#include <errno.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/buffer.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/text.h"

enum {
    TIME_LIMIT_S = 20,
    STEPS_BETWEEN_CLOCKS = 100000,
    BUSY_TIMEOUT_MS = 2000,
};

static const char heading_mark[] = "--: ";
static const char condition_mark[] = " -- if ";

struct reader {
    sqlite3 *db;
    const char *path;
    double deadline_s;
};

static int is_late(void *context)
{
    const struct reader *reader = context;
    return tg_monotonic_s() > reader->deadline_s;
}

/* contains(TEXT, PART). Unlike LIKE it has no wildcards to escape, and it is quicker. */
static void contains(sqlite3_context *call, TG_UNUSED int count, sqlite3_value **arguments)
{
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    const char *part = (const char *)sqlite3_value_text(arguments[1]);
    sqlite3_result_int(call, !part || (text && strcasestr(text, part)));
}

static int fail(const struct reader *reader, struct tg_error *err)
{
    return tg_fail(err, EIO, "cannot read %s: %s", reader->path, sqlite3_errmsg(reader->db));
}

static int begin(struct reader *reader, struct tg_error *err)
{
    if (access(reader->path, R_OK) < 0) {
        const char *fix =
            errno == EACCES ? "join the daemon's group" : "trigad makes it at its start";
        return tg_fail(err, EIO, "cannot read %s: %s; %s", reader->path, strerror(errno), fix);
    }
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(reader->path, &reader->db, flags, NULL) != SQLITE_OK)
        return fail(reader, err);
    sqlite3_busy_timeout(reader->db, BUSY_TIMEOUT_MS);
    sqlite3_progress_handler(reader->db, STEPS_BETWEEN_CLOCKS, is_late, reader);
    sqlite3_create_function(reader->db, "contains", 2, SQLITE_UTF8, NULL, contains, NULL, NULL);

    int result = sqlite3_exec(reader->db, "BEGIN; SELECT * FROM v_cluster", NULL, NULL, NULL);
    if (result == SQLITE_ERROR || result == SQLITE_NOTADB)
        return tg_fail(err, EINVAL, "%s is not a metrics.db; look for one in the daemon's folder",
                       reader->path);
    return result == SQLITE_OK ? 0 : fail(reader, err);
}

struct reader *reader_open(const char *path, struct tg_error *err)
{
    struct reader *reader = TG_NEW(struct reader);
    reader->path = path;
    reader->deadline_s = tg_monotonic_s() + TIME_LIMIT_S;
    if (begin(reader, err) == 0)
        return reader;
    reader_close(reader);
    return NULL;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    sqlite3_close(reader->db);
    free(reader);
}

static void bind_parameters(sqlite3_stmt *query, const json_t *parameters)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(query); i++) {
        const json_t *value =
            json_object_get(parameters, sqlite3_bind_parameter_name(query, i) + 1);
        if (json_is_string(value))
            sqlite3_bind_text(query, i, json_string_value(value), -1, SQLITE_STATIC);
        else if (json_is_integer(value))
            sqlite3_bind_int64(query, i, json_integer_value(value));
        else if (json_is_real(value))
            sqlite3_bind_double(query, i, json_real_value(value));
    }
}

static json_t *cell_json(sqlite3_stmt *query, int column)
{
    switch (sqlite3_column_type(query, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(query, column));
    case SQLITE_FLOAT:
        return tg_json_real(sqlite3_column_double(query, column));
    default:
        return tg_json_text((const char *)sqlite3_column_text(query, column));
    }
}

static int run_query(struct reader *reader, const char *sql, const json_t *parameters, json_t *rows,
                     struct tg_error *err)
{
    sqlite3_stmt *query;
    if (sqlite3_prepare_v2(reader->db, sql, -1, &query, NULL) != SQLITE_OK)
        return fail(reader, err);
    bind_parameters(query, parameters);
    int result;
    while ((result = sqlite3_step(query)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(query); i++)
            json_object_set_new_nocheck(row, sqlite3_column_name(query, i), cell_json(query, i));
        json_array_append_new(rows, row);
    }
    int status = result == SQLITE_DONE ? 0 : fail(reader, err);
    sqlite3_finalize(query);
    return status;
}

static bool line_counts(const char *line, const json_t *parameters)
{
    const char *mark = strstr(line, condition_mark);
    return !mark || json_object_get(parameters, mark + strlen(condition_mark));
}

int reader_run(struct reader *reader, const char *script, const json_t *parameters, json_t *results,
               struct tg_error *err)
{
    char *copy = tg_strdup(script);
    char *rest = copy;
    const char *heading = NULL;
    struct tg_buffer sql = {0};
    int status = 0;
    for (char *line; status == 0 && (line = strsep(&rest, "\n"));) {
        if (tg_text_starts_with(line, heading_mark))
            heading = line + strlen(heading_mark);
        else if (heading && line_counts(line, parameters))
            tg_buffer_printf(&sql, "%s\n", line);
        if (!heading || !sqlite3_complete(tg_buffer_text(&sql)))
            continue;
        json_t *rows = json_array();
        status = run_query(reader, sql.data, parameters, rows, err);
        json_object_set_new(results, heading, rows);
        tg_buffer_truncate(&sql, 0);
        heading = NULL;
    }
    tg_buffer_fini(&sql);
    free(copy);
    return status;
}
