#include "sim/readers/database.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/fs.h"
#include "daemon/core/core.h"
#include "db/jobs.h"
#include "db/store.h"
#include "sim/readers/measured.h"

bool database_is_header(const void *data, size_t size)
{
    static const char header[] = "SQLite format 3";
    return size >= sizeof header && memcmp(data, header, sizeof header) == 0;
}

static int read_options(struct reader *reader, const char *text, struct trace_job *job,
                        struct tg_error *err)
{
    struct shape options[CORE_MAX_OPTIONS];
    size_t count = 0;
    int status = 0;
    char *copy = tg_strdup(text);
    for (char *rest = copy; rest && *rest && count < CORE_MAX_OPTIONS && status == 0; count++)
        status = shape_parse(strsep(&rest, "\n"), &options[count], err);
    free(copy);
    if (status == 0 && count == 0)
        status = tg_fail(err, EINVAL, "it has no options");
    if (status == 0)
        reader_set_options(reader, job, options, count);
    return status;
}

static void read_parents(struct sql *db, uint64_t id, uint64_t id_offset, struct trace_job *job,
                         struct tg_arena *arena)
{
    TG_ARRAY(uint64_t) parents = {0};
    struct store_parent link;
    struct sql_rows *rows = store_parents(db, id);
    while (SQL_NEXT(rows, &link))
        TG_PUSH(&parents, link.parent + id_offset);
    if (parents.count)
        job->after = tg_arena_memdup(arena, parents.items, parents.count * sizeof *parents.items);
    job->after_count = parents.count;
    TG_ARRAY_FREE(&parents);
}

static void skip(struct reader *reader, const struct store_job *row, const char *reason)
{
    char *example = tg_format("%s, job %" PRIu64, reader->path, row->id);
    reader_skip(reader, reason, example);
    free(example);
}

static int read_job(struct reader *reader, struct sql *db, const struct store_job *row,
                    uint64_t id_offset, struct tg_error *err)
{
    struct tg_arena *arena = &reader->trace->arena;
    struct trace_job job = {
        .id = row->id + id_offset,
        .submitted_at = row->submitted_at,
        .user = row->uid,
        .task_count = row->task_count,
        .retries = row->retries,
        .priority = row->priority,
        .priority_is_global = row->priority_is_global,
        .time_limit_s = row->time_limit_s,
        .deadline_at = row->deadline_at,
        .size = row->size,
        .warm_key = row->warm_key ? tg_arena_strdup(arena, row->warm_key) : NULL,
        .range_s = row->range_s,
    };
    if (row->task_count < 1 || row->task_count > CORE_MAX_TASKS)
        return tg_fail(err, EINVAL, "it has %" PRIu32 " tasks", row->task_count);
    if (!row->state) {
        skip(reader, row, READER_UNFINISHED);
        return 0;
    }
    if (!measured_read(db, row, &job.truth, arena)) {
        skip(reader, row, row->attempts ? "its run time is unknown" : READER_NEVER_STARTED);
        return 0;
    }
    if (read_options(reader, row->options, &job, err) < 0 ||
        signature_parse(row->signature, &job.signature, err) < 0)
        return -1;
    read_parents(db, row->id, id_offset, &job, arena);
    TG_PUSH(&reader->trace->jobs, job);
    return 0;
}

static int read_jobs(struct reader *reader, struct sql *db, struct tg_error *err)
{
    /* Ids go on rising from those of an earlier file. */
    struct trace *trace = reader->trace;
    size_t earlier = trace->jobs.count;
    uint64_t id_offset = earlier ? trace->jobs.items[earlier - 1].id : 0;

    struct store_job row;
    struct sql_rows *rows = store_jobs(db, 0);
    while (SQL_NEXT(rows, &row))
        if (read_job(reader, db, &row, id_offset, err) < 0)
            return tg_fail_within(err, "job %" PRIu64, row.id);

    /* Otherwise jobs would count twice, or ids would not rise in the order of arrival. */
    if (earlier > 0 && trace->jobs.count > earlier &&
        trace->jobs.items[earlier].submitted_at <= trace->jobs.items[earlier - 1].submitted_at)
        return tg_fail(err, EINVAL,
                       "%s begins before the last database ends; name databases of successive "
                       "periods, oldest first",
                       reader->path);
    measured_share(trace);
    return sql_commit(db, err); /* Nothing was written; this reports a failed read. */
}

int database_read(struct reader *reader, const char *path, struct tg_error *err)
{
    if (reader_set_format(reader, STORE_FILE_NAME, err) < 0)
        return -1;
    reader->trace->is_own = true;
    struct sql *db = store_open_to_read(path, err);
    int status = db ? read_jobs(reader, db, err) : -1;
    sql_close(db);
    if (status < 0)
        err->code = EINVAL;
    return status;
}

int database_read_copy(struct reader *reader, const struct tg_buffer *contents,
                       struct tg_error *err)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = tg_format("%s/triga-sim-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(folder)) {
        tg_error_set_errno(err, "cannot make %s, to unpack it in", folder);
        free(folder);
        return -1;
    }
    char *path = tg_format("%s/%s", folder, STORE_FILE_NAME);
    int status = tg_replace_file(path, contents->data, contents->size, 0600, err);
    if (status == 0)
        status = database_read(reader, path, err);

    struct tg_error ignored;
    tg_remove_tree(folder, &ignored);
    free(path);
    free(folder);
    return status;
}
