#include "db/sql_private.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/fs.h"

enum {
    BUSY_TIMEOUT_MS = 2000,
    USUAL_WAL_BYTES = 4 << 20, /* SQLite starts over after 1,000 pages. */
};

void sql_prepare_for_threads(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

bool sql_check(struct sql *db, int result)
{
    if (!db->failed && result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE) {
        db->failed = true;
        tg_error_set(&db->failure, result == SQLITE_FULL ? ENOSPC : EIO, "%s: %s", db->path,
                     sqlite3_errmsg(db->handle));
    }
    return !db->failed;
}

void sql_script(struct sql *db, const char *script)
{
    if (!db->failed)
        sql_check(db, sqlite3_exec(db->handle, script, NULL, NULL, NULL));
}

bool sql_has_changes(const struct sql *db)
{
    return !sqlite3_get_autocommit(db->handle);
}

int sql_rows_changed(const struct sql *db)
{
    return db->failed ? 0 : sqlite3_changes(db->handle);
}

void sql_begin(struct sql *db)
{
    if (!sql_has_changes(db))
        sql_run(db, "BEGIN");
}

int sql_commit(struct sql *db, struct tg_error *err)
{
    if (sql_has_changes(db))
        sql_run(db, "COMMIT");
    if (!db->failed)
        return 0;

    if (sql_has_changes(db))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    *err = db->failure;
    db->failed = false;
    return -1;
}

void sql_keep_wal_files(struct sql *db)
{
    int keep = 1;
    sql_check(db, sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &keep));
}

/* The zeros are really written, since a file system records the first use of fallocate()'s blocks
 * too. SQLite takes them for the log's end, and holds no lock on this file that closing would drop.
 */
void sql_grow_wal(struct sql *db)
{
    static const char zeros[4096];
    char *wal = tg_format("%s-wal", db->path);
    int fd = open(wal, O_WRONLY | O_CLOEXEC);
    free(wal);
    if (fd < 0)
        return;
    off_t size = lseek(fd, 0, SEEK_END);
    while (size < USUAL_WAL_BYTES && tg_write_all(fd, zeros, sizeof zeros) == 0)
        size += (off_t)sizeof zeros;
    fdatasync(fd);
    close(fd);
}

void sql_attach_source(struct sql *db, const char *path)
{
    char *attach = sqlite3_mprintf("ATTACH %Q AS source", path);
    sql_script(db, attach);
    sqlite3_free(attach);
}

void sql_copy_to(struct sql *db, const char *path)
{
    char *vacuum = sqlite3_mprintf("VACUUM INTO %Q", path);
    sql_script(db, vacuum);
    sqlite3_free(vacuum);
}

void sql_close(struct sql *db)
{
    if (!db)
        return;
    sql_forget_statements(db);
    sqlite3_close(db->handle);
    free(db->path);
    free(db);
}

struct header {
    int32_t application_id;
    int32_t user_version;
    int32_t tables;
};

static const struct sql_field header_fields[] = {
    SQL_FIELD(struct header, application_id),
    SQL_FIELD(struct header, user_version),
    SQL_FIELD(struct header, tables),
    {0},
};

static int read_version(struct sql *db, const struct sql_schema *schema, struct tg_error *err)
{
    struct header header = {0};
    sql_first(sql_query(db,
                        "SELECT *, (SELECT count(*) FROM sqlite_schema) AS tables"
                        " FROM pragma_application_id, pragma_user_version",
                        header_fields, NULL),
              &header, NULL);
    if (sql_commit(db, err) < 0)
        return -1;
    if (header.tables == 0)
        return 0;
    if (header.application_id != schema->application_id || header.user_version < 1)
        return tg_fail(err, EINVAL, "%s is some other kind of database", db->path);
    if (header.user_version > schema->version)
        return tg_fail(
            err, EINVAL,
            "%s has format %d, from a newer triga; this one reads up to %d, so upgrade it",
            db->path, header.user_version, schema->version);
    return header.user_version;
}

static int migrate(struct sql *db, const struct sql_schema *schema, struct tg_error *err)
{
    int version = read_version(db, schema, err);
    if (version < 0)
        return -1;

    /* The size limit lets the log shrink again after a slow reader has made it grow. */
    sql_script(db, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216");
    for (; version < schema->version; version++) {
        char *stamp = tg_format("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                schema->application_id, version + 1);
        sql_begin(db);
        sql_script(db, schema->migrations[version]);
        sql_script(db, stamp);
        free(stamp);
    }
    return sql_commit(db, err);
}

static struct sql *connect_to(const char *path, int flags, const char *vfs)
{
    struct sql *db = TG_NEW(struct sql);
    db->path = tg_strdup(path);
    if (sql_check(db, sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX, vfs)))
        sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    return db;
}

/* An ordinary connection rewrites the -shm file when it opens, and folds the -wal file into the
 * database when it closes. An exclusive one keeps the index in memory, and takes no lock here so
 * that readers do not stand in its way. A checkpoint at the end only removes the empty -wal file
 * that looking has created. */
static int check_without_touching(const char *path, const struct sql_schema *schema,
                                  struct tg_error *err)
{
    char *wal = tg_format("%s-wal", path);
    int has_wal = access(wal, F_OK) == 0;
    free(wal);
    struct sql *db = connect_to(path, SQLITE_OPEN_READWRITE, "unix-none");
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_wal, NULL);
    sql_script(db, "PRAGMA locking_mode = EXCLUSIVE");
    int version = read_version(db, schema, err);
    sql_close(db);
    return version < 0 ? -1 : 0;
}

struct sql *sql_open(const char *path, const struct sql_schema *schema, mode_t mode,
                     struct tg_error *err)
{
    /* SQLite would choose the mode itself. Its other files take theirs from this one. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 && errno != EEXIST) {
        tg_error_set_errno(err, "cannot create %s", path);
        return NULL;
    }
    if (fd >= 0)
        close(fd);
    else if (check_without_touching(path, schema, err) < 0)
        return NULL;

    struct sql *db = connect_to(path, SQLITE_OPEN_READWRITE, NULL);
    if (migrate(db, schema, err) == 0)
        return db;
    sql_close(db);
    return NULL;
}

struct sql *sql_open_to_read(const char *path, const struct sql_schema *schema,
                             struct tg_error *err)
{
    struct sql *db = connect_to(path, SQLITE_OPEN_READONLY, NULL);
    int version = read_version(db, schema, err);
    if (version == schema->version)
        return db;
    if (version >= 0)
        tg_error_set(err, EINVAL, "%s has the older format %d; starting trigad on it upgrades it",
                     path, version);
    sql_close(db);
    return NULL;
}
