#include "daemon/server/storage/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/text.h"
#include "daemon/server/storage/copy_tree.h"
#include "db/backup.h"
#include "db/jobs.h"
#include "db/metrics.h"
#include "db/soundness.h"
#include "policies/cost/trees.h"

/* Keys and policies are in the database itself, and metrics.db is derived from it. */
static const char *const belongings[] = {"files", "logs", TREES_FILE_NAME};

/* The database first, so that no log of its is ever left beside another. */
static const char *const databases[] = {
    STORE_FILE_NAME,   STORE_FILE_NAME "-wal",   STORE_FILE_NAME "-shm",
    METRICS_FILE_NAME, METRICS_FILE_NAME "-wal", METRICS_FILE_NAME "-shm",
};

static const char staging[] = "restoring";

static int lock_files(int operation)
{
    int fd = open("files", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, operation) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

int backup_keep_out(void)
{
    return lock_files(LOCK_EX | LOCK_NB);
}

static int copy_entry(const char *from, const char *to, const char *name,
                      struct backup_summary *summary, struct tg_error *err)
{
    char *source = tg_format("%s/%s", from, name);
    char *copy = tg_format("%s/%s", to, name);
    struct copy_totals totals = {0};
    int status = copy_tree(source, copy, &totals, err);
    summary->files += totals.files;
    summary->bytes += totals.bytes;
    free(copy);
    free(source);
    return status;
}

static int copy_belongings(const char *from, const char *to, struct backup_summary *summary,
                           struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(belongings); i++)
        if (copy_entry(from, to, belongings[i], summary, err) < 0)
            return -1;
    return 0;
}

static int sync_disk_of(const char *folder, struct tg_error *err)
{
    int fd = open(folder, O_RDONLY | O_CLOEXEC);
    int status = fd < 0 || syncfs(fd) < 0 ? tg_fail_errno(err, "cannot sync %s", folder) : 0;
    close(fd);
    return status;
}

static int check_and_count(struct sql *db, struct backup_summary *summary, struct tg_error *err)
{
    summary->last_job = store_read_marks(db).last_job;
    struct store_job job;
    struct sql_rows *rows = store_unfinished_jobs(db, 0);
    while (SQL_NEXT(rows, &job))
        summary->unfinished_jobs++;
    return store_check(db, err);
}

static int copy_database(const char *path, struct backup_summary *summary, struct tg_error *err)
{
    struct sql *db = store_open_to_read(STORE_FILE_NAME, err);
    int status = db ? store_back_up(db, path, tg_wall_s(), err) : -1;
    sql_close(db);
    if (status < 0)
        return -1;

    struct stat info;
    if (stat(path, &info) == 0)
        summary->bytes += (uint64_t)info.st_size;
    summary->files++;
    struct sql *copy = store_open_to_read(path, err);
    status = copy ? check_and_count(copy, summary, err) : -1;
    sql_close(copy);
    return status;
}

static int fill_backup(const char *draft, struct backup_summary *summary, struct tg_error *err)
{
    int lock_fd = lock_files(LOCK_SH);
    char *database = tg_format("%s/%s", draft, STORE_FILE_NAME);
    int status = copy_database(database, summary, err);
    if (status == 0)
        status = copy_belongings(".", draft, summary, err);
    free(database);
    close(lock_fd);
    return status < 0 ? -1 : sync_disk_of(draft, err);
}

static int publish(const char *draft, const char *path, struct tg_error *err)
{
    if (rename(draft, path) < 0)
        return tg_fail_errno(err, "cannot create %s", path);
    return sync_disk_of(path, err);
}

/* The copy would find itself among the files that it copies. */
static bool is_in_daemons_folder(const char *path)
{
    char *copy = tg_strdup(path);
    char *parent = realpath(dirname(copy), NULL);
    char *folder = realpath(".", NULL);
    bool inside =
        parent && folder && tg_text_starts_with(parent, folder) && parent[strlen(folder)] == '/';
    free(folder);
    free(parent);
    free(copy);
    return inside;
}

int backup_take(const char *path, struct backup_summary *summary, struct tg_error *err)
{
    if (access(path, F_OK) == 0)
        return tg_fail(err, EINVAL, "%s exists already; name a new folder for the backup", path);
    if (is_in_daemons_folder(path))
        return tg_fail(err, EINVAL, "%s is among the daemon's own files; name a folder elsewhere",
                       path);
    char *draft = tg_format("%s.partial-XXXXXX", path);
    int status = 0;
    if (!mkdtemp(draft)) {
        status = tg_fail_errno(err, "cannot create %s", path);
    } else if (fill_backup(draft, summary, err) < 0 || publish(draft, path, err) < 0) {
        struct tg_error unused;
        tg_remove_tree(draft, &unused);
        status = -1;
    }
    free(draft);
    return status;
}

/* A damaged database may well have lost its last commits, so only a sound one is believed. */
static struct store_predecessor read_predecessor(const char *cluster)
{
    struct store_predecessor predecessor = {0};
    struct tg_error unused;
    struct tg_arena arena = {0};
    struct sql *db = store_open_to_read(STORE_FILE_NAME, &unused);
    if (db && store_check(db, &unused) == 0) {
        struct store_origin origin = store_read_origin(db, &arena);
        predecessor.marks = store_read_marks(db);
        predecessor.is_same_cluster =
            strcmp(origin.name, cluster) == 0 && isnan(origin.backed_up_at);
    }
    sql_close(db);
    tg_arena_fini(&arena);
    return predecessor;
}

static int revive(struct sql *db, struct backup_summary *summary, struct tg_error *err)
{
    if (check_and_count(db, summary, err) < 0)
        return -1;
    struct tg_arena arena = {0};
    struct store_origin origin = store_read_origin(db, &arena);
    struct store_predecessor predecessor = read_predecessor(origin.name);
    tg_arena_fini(&arena);
    if (isnan(origin.backed_up_at))
        return tg_fail(err, EINVAL, "it was not made by `triga backup`");
    if (store_revive(db, &predecessor, tg_wall_s(), err) < 0)
        return -1;
    summary->last_job = store_read_marks(db).last_job;
    return 0;
}

static int stage(const char *path, struct backup_summary *summary, struct tg_error *err)
{
    if (tg_remove_tree(staging, err) < 0 || tg_make_folders(staging, 0700, err) < 0 ||
        copy_entry(path, staging, STORE_FILE_NAME, summary, err) < 0)
        return -1;
    if (summary->files == 0)
        return tg_fail(err, EINVAL, "it holds no %s, so it is not a backup", STORE_FILE_NAME);

    char *database = tg_format("%s/%s", staging, STORE_FILE_NAME);
    struct sql *db = store_open(database, err);
    free(database);
    int status = db ? revive(db, summary, err) : -1;
    sql_close(db);
    if (status < 0 || copy_belongings(path, staging, summary, err) < 0 ||
        copy_tree_give(staging, ".", err) < 0)
        return -1;
    return sync_disk_of(staging, err);
}

static int move_entries(const char *from, const char *to, const char *const *names, size_t count,
                        struct tg_error *err)
{
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        char *old = tg_format("%s/%s", from, names[i]);
        char *new = tg_format("%s/%s", to, names[i]);
        if (rename(old, new) < 0 && errno != ENOENT)
            status = tg_fail_errno(err, "cannot move %s to %s", old, new);
        free(new);
        free(old);
    }
    return status;
}

static int set_aside(struct backup_summary *summary, struct tg_error *err)
{
    char *aside = summary->replaced;
    time_t now = time(NULL);
    strftime(aside, sizeof summary->replaced, "replaced-%Y%m%d-XXXXXX", gmtime(&now));
    if (!mkdtemp(aside))
        return tg_fail_errno(err, "cannot create %s", aside);
    if (move_entries(".", aside, databases, TG_COUNT(databases), err) < 0 ||
        move_entries(".", aside, belongings, TG_COUNT(belongings), err) < 0)
        return -1;
    if (rmdir(aside) == 0)
        aside[0] = '\0';
    return 0;
}

int backup_restore(const char *path, struct backup_summary *summary, struct tg_error *err)
{
    if (stage(path, summary, err) < 0) {
        struct tg_error unused;
        tg_remove_tree(staging, &unused);
        return tg_fail_within(err, "cannot restore %s", path);
    }
    if (set_aside(summary, err) < 0 ||
        move_entries(staging, ".", belongings, TG_COUNT(belongings), err) < 0 ||
        move_entries(staging, ".", databases, TG_COUNT(databases), err) < 0 ||
        tg_remove_tree(staging, err) < 0)
        return -1;
    return sync_disk_of(".", err);
}
