/* power_cut.c - a SQLite VFS that keeps track of what a power cut would leave. Preload it.
 *
 * Each sync of FILE copies it to FILE.synced. After killing the process, a test drops the unsynced
 * writes by putting those copies back. To show that such a test can fail, POWER_CUT_SYNCHRONOUS
 * sets `PRAGMA synchronous` and keeps the program from changing it. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* This follows the real VFS's own file object, whose methods it replaces with a copy. */
struct watch {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real_methods;
    const char *path;
};

static sqlite3_vfs *real_vfs;
static sqlite3_vfs vfs;

static struct watch *watch_of(sqlite3_file *file)
{
    return (struct watch *)((char *)file + real_vfs->szOsFile);
}

/* Reads through SQLite's descriptor, since closing another would drop its locks. */
static void copy_out(sqlite3_file *file, FILE *out)
{
    char block[4096];
    sqlite3_int64 size;
    if (file->pMethods->xFileSize(file, &size) != SQLITE_OK)
        abort();
    for (sqlite3_int64 at = 0; at < size; at += (sqlite3_int64)sizeof block) {
        size_t count = (size_t)(size - at) < sizeof block ? (size_t)(size - at) : sizeof block;
        if (file->pMethods->xRead(file, block, (int)count, at) != SQLITE_OK ||
            fwrite(block, 1, count, out) != count)
            abort();
    }
}

static int sync_file(sqlite3_file *file, int flags)
{
    const struct watch *watch = watch_of(file);
    char *draft = sqlite3_mprintf("%s.syncing", watch->path);
    char *synced = sqlite3_mprintf("%s.synced", watch->path);
    FILE *out = fopen(draft, "we");
    if (!out)
        abort();
    copy_out(file, out);
    if (fclose(out) != 0 || rename(draft, synced) < 0)
        abort();
    sqlite3_free(synced);
    sqlite3_free(draft);
    return watch->real_methods->xSync(file, flags);
}

static int open_file(sqlite3_vfs *unused, const char *path, sqlite3_file *file, int flags,
                     int *flags_out)
{
    (void)unused;
    int result = real_vfs->xOpen(real_vfs, path, file, flags, flags_out);
    if (result == SQLITE_OK && path) {
        struct watch *watch = watch_of(file);
        *watch = (struct watch){*file->pMethods, file->pMethods, path};
        watch->methods.xSync = sync_file;
        file->pMethods = &watch->methods;
    }
    return result;
}

static int delete_file(sqlite3_vfs *unused, const char *path, int sync_folder)
{
    (void)unused;
    char *synced = sqlite3_mprintf("%s.synced", path);
    unlink(synced);
    sqlite3_free(synced);
    return real_vfs->xDelete(real_vfs, path, sync_folder);
}

static int ignore_synchronous(void *context, int action, const char *name, const char *value,
                              const char *database, const char *trigger)
{
    (void)context, (void)value, (void)database, (void)trigger;
    return action == SQLITE_PRAGMA && strcmp(name, "synchronous") == 0 ? SQLITE_IGNORE : SQLITE_OK;
}

static int weaken(sqlite3 *db, char **error, const struct sqlite3_api_routines *api)
{
    (void)api;
    char *pragma = sqlite3_mprintf("PRAGMA synchronous = %s", getenv("POWER_CUT_SYNCHRONOUS"));
    int result = sqlite3_exec(db, pragma, NULL, NULL, error);
    sqlite3_free(pragma);
    return result == SQLITE_OK ? sqlite3_set_authorizer(db, ignore_synchronous, NULL) : result;
}

__attribute__((constructor)) static void install(void)
{
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "power-cut";
    vfs.szOsFile += (int)sizeof(struct watch);
    vfs.xOpen = open_file;
    vfs.xDelete = delete_file;
    sqlite3_vfs_register(&vfs, 1);
    if (getenv("POWER_CUT_SYNCHRONOUS"))
        sqlite3_auto_extension((void (*)(void))weaken);
}
