#include "daemon/server/storage/file_store.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/digest.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/limits.h"
#include "proto/message.h"
#include "proto/pack.h"

enum {
    ARRIVING_S = 60 /* A partial upload that has grown this lately is in progress. */
};

/* Keeps a file from being counted on between a sweep's look at its age and its removal. */
static pthread_mutex_t ages_lock = PTHREAD_MUTEX_INITIALIZER;

/* Files that may have been renamed in a folder that has not been synced since. While there are
 * none, saying that a file is stored needs no sync. */
static atomic_size_t unsynced_names;

struct file_store {
    char folder[128];
};

struct path {
    char text[256];
};

static struct path path_of(const struct file_store *store, uint32_t uid, const char *digest,
                           const char *suffix)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%u/%s%s", store->folder, uid, digest, suffix);
    return path;
}

/* -1 if there is no such file. */
static int64_t size_at(struct path path)
{
    struct stat info;
    return stat(path.text, &info) == 0 ? info.st_size : -1;
}

static bool is_touched_since(const char *path, double since)
{
    struct stat info;
    return stat(path, &info) == 0 &&
           (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9 >= since;
}

/* False if there is no such file. */
static bool count_on(struct path path)
{
    pthread_mutex_lock(&ages_lock);
    bool exists = utimensat(AT_FDCWD, path.text, NULL, 0) == 0;
    pthread_mutex_unlock(&ages_lock);
    return exists || size_at(path) >= 0;
}

static void remove_if_unused(const char *path, double unused_since)
{
    /* A large file is freed when it is closed, so the lock is not held for that long. */
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    pthread_mutex_lock(&ages_lock);
    if (!is_touched_since(path, unused_since))
        unlink(path);
    pthread_mutex_unlock(&ages_lock);
    close(fd);
}

/* An earlier daemon may have been killed between a rename and its sync. */
static int sync_user_folders(const char *folder, struct tg_error *err)
{
    char *pattern = tg_format("%s/*/", folder);
    glob_t users = {0};
    glob(pattern, GLOB_NOSORT, NULL, &users);
    int status = 0;
    for (size_t i = 0; status == 0 && i < users.gl_pathc; i++)
        status = tg_sync_path(users.gl_pathv[i], err);
    globfree(&users);
    free(pattern);
    return status;
}

struct file_store *file_store_open(const char *folder, struct tg_error *err)
{
    if (tg_make_folders(folder, 0700, err) < 0 || sync_user_folders(folder, err) < 0)
        return NULL;
    struct file_store *store = TG_NEW(struct file_store);
    snprintf(store->folder, sizeof store->folder, "%s", folder);
    return store;
}

void file_store_close(struct file_store *store)
{
    free(store);
}

bool file_store_has(const struct file_store *store, uint32_t uid, const Triga__File *file)
{
    if (file->type == TRIGA__FILE__TYPE__FOLDER)
        return true;
    if (!tg_digest_is_valid(file->digest) || !pack_holds(file))
        return false;

    /* Retention goes by the stated size, so a false one would push out other users' files. */
    struct path path = path_of(store, uid, file->digest, "");
    return count_on(path) && (uint64_t)size_at(path) == pack_stored_bytes(file);
}

/* One chunk's file, in its two forms. */
struct upload {
    Triga__Chunk *chunk;
    struct path whole;
    struct path part;
};

typedef int upload_step(const struct upload *upload, int fd, struct tg_error *err);

/* Runs the step on the part, unless the file is whole. Two senders of one file take turns, and the
 * second may find that the first has finished it. */
static int with_part(const struct upload *upload, upload_step *step, struct tg_error *err)
{
    if (size_at(upload->whole) >= 0)
        return 0;
    int fd = open(upload->part.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return tg_fail_errno(err, "cannot create %s", upload->part.text);
    flock(fd, LOCK_EX);
    int status = size_at(upload->whole) >= 0 ? 0 : step(upload, fd, err);
    close(fd);
    return status;
}

static int extend_part(const struct upload *upload, int fd, struct tg_error *err)
{
    const Triga__Chunk *chunk = upload->chunk;
    uint64_t have = (uint64_t)lseek(fd, 0, SEEK_END);
    if (chunk->offset > have || have - chunk->offset >= chunk->data.len)
        return 0;
    size_t known = (size_t)(have - chunk->offset);
    if (tg_write_all(fd, chunk->data.data + known, chunk->data.len - known) < 0)
        return tg_fail_errno(err, "cannot write %s", upload->part.text);

    /* Started now, the writes of a whole batch overlap, and the first sync waits for them all. */
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return 0;
}

static int check_part(const struct upload *upload, struct tg_error *err)
{
    struct tg_digest digest;
    uint64_t size;
    if (tg_digest_file(upload->part.text, &digest, &size, err) < 0)
        return -1;
    if (strcmp(digest.hex, upload->chunk->digest) != 0) {
        unlink(upload->part.text);
        return tg_fail(err, EINVAL, "a file changed while it was being sent; try again");
    }
    return 0;
}

static int publish_part(const struct upload *upload, int fd, struct tg_error *err)
{
    if (!upload->chunk->handed_over && check_part(upload, err) < 0)
        return -1;
    if (fdatasync(fd) < 0 || rename(upload->part.text, upload->whole.text) < 0)
        return tg_fail_errno(err, "cannot store %s", upload->whole.text);
    return 0;
}

static struct upload upload_of(const struct file_store *store, uint32_t uid, Triga__Chunk *chunk)
{
    return (struct upload){chunk, path_of(store, uid, chunk->digest, ""),
                           path_of(store, uid, chunk->digest, ".part")};
}

/* A part that is older than the boot may have been left with holes by a power cut. */
static int continue_upload(const struct upload *upload, struct tg_error *err)
{
    if (size_at(upload->part) >= 0) {
        remove_if_unused(upload->part.text, tg_wall_s() - tg_uptime_s());
        count_on(upload->part);
    }
    return upload->chunk->data.len > 0 ? with_part(upload, extend_part, err) : 0;
}

/* Adds to `*names` what it adds to unsynced_names. */
static int finish_upload(const struct upload *upload, size_t *names, struct tg_error *err)
{
    Triga__Chunk *chunk = upload->chunk;
    int64_t part_bytes = size_at(upload->part);
    chunk->offset = (uint64_t)TG_MAX(part_bytes, 0);
    chunk->data.len = 0;
    if (chunk->offset >= chunk->size_bytes) {
        ++*names;
        unsynced_names++;
        if (with_part(upload, publish_part, err) < 0)
            return -1;
    }
    if (count_on(upload->whole))
        chunk->offset = chunk->size_bytes;
    return 0;
}

static int make_user_folder(const struct file_store *store, struct path folder,
                            struct tg_error *err)
{
    if (size_at(folder) >= 0)
        return 0;
    if (tg_make_folders(folder.text, 0700, err) < 0)
        return -1;
    return tg_sync_path(store->folder, err);
}

int file_store_put(const struct file_store *store, uint32_t uid, Triga__Chunks *chunks,
                   struct tg_error *err)
{
    struct path folder = path_of(store, uid, "", "");
    if (make_user_folder(store, folder, err) < 0)
        return -1;
    for (size_t i = 0; i < chunks->n_chunks; i++) {
        struct upload upload = upload_of(store, uid, chunks->chunks[i]);
        if (continue_upload(&upload, err) < 0)
            return -1;
    }
    size_t names = 0;
    bool any_whole = false;
    int status = 0;
    for (size_t i = 0; status == 0 && i < chunks->n_chunks; i++) {
        struct upload upload = upload_of(store, uid, chunks->chunks[i]);
        status = finish_upload(&upload, &names, err);
        any_whole |= upload.chunk->offset == upload.chunk->size_bytes;
    }
    if (any_whole && unsynced_names > 0 && tg_sync_path(folder.text, err) < 0)
        return -1;
    unsynced_names -= names;
    return status;
}

static int read_chunk(struct path path, Triga__Chunk *chunk, size_t room_bytes,
                      struct tg_arena *arena, struct tg_error *err)
{
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return tg_fail(err, ENOENT,
                       "the file %.12s is not stored, or has expired; trigad's --keep-files and "
                       "--max-files say how long files are kept",
                       chunk->digest);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open the stored file %s", chunk->digest);
    chunk->size_bytes = (uint64_t)lseek(fd, 0, SEEK_END);
    chunk->offset = TG_MIN(chunk->offset, chunk->size_bytes);
    size_t size = (size_t)TG_MIN(chunk->size_bytes - chunk->offset, room_bytes);
    chunk->data = (ProtobufCBinaryData){size, tg_arena_calloc(arena, size, 1)};

    int status = 0;
    if (pread(fd, chunk->data.data, size, (off_t)chunk->offset) != (ssize_t)size)
        status = tg_fail(err, EIO, "cannot read the stored file %s", chunk->digest);
    close(fd);
    return status;
}

int file_store_get(const struct file_store *store, uint32_t uid, Triga__Chunks *chunks,
                   struct tg_arena *arena, struct tg_error *err)
{
    size_t room_bytes = MAX_CHUNK_BYTES;
    size_t served = 0;
    while (served < chunks->n_chunks && room_bytes > 0) {
        Triga__Chunk *chunk = chunks->chunks[served++];
        if (read_chunk(path_of(store, uid, chunk->digest, ""), chunk, room_bytes, arena, err) < 0)
            return -1;
        room_bytes -= chunk->data.len;
    }
    chunks->n_chunks = served;
    return 0;
}

int file_store_read(const struct file_store *store, uint32_t uid, const char *digest,
                    uint64_t limit_bytes, struct tg_buffer *bytes, struct tg_error *err)
{
    return tg_read_file(path_of(store, uid, digest, "").text, limit_bytes, bytes, err);
}

char *file_store_folder(const struct file_store *store, uint32_t uid, struct tg_arena *arena)
{
    char real[PATH_MAX];
    return realpath(path_of(store, uid, "", "").text, real) ? tg_arena_strdup(arena, real) : NULL;
}

static bool has_arriving_file(FTS *walk, const char *folder, double unused_since)
{
    double since = TG_MAX(tg_wall_s() - ARRIVING_S, unused_since);
    bool found = false;
    for (FTSENT *entry = fts_children(walk, 0); entry && !found; entry = entry->fts_link) {
        if (!tg_text_ends_with(entry->fts_name, ".part"))
            continue;
        char *path = tg_format("%s/%s", folder, entry->fts_name);
        found = is_touched_since(path, since);
        free(path);
    }
    return found;
}

void file_store_sweep(const struct file_store *store,
                      bool (*keeps)(void *context, const char *digest), void *context,
                      double unused_since)
{
    FTS *walk = fts_open((char *[]){(char *)store->folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return;
    bool user_is_sending = false;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_level == 1 && entry->fts_info == FTS_D)
            user_is_sending = has_arriving_file(walk, entry->fts_path, unused_since);
        if (entry->fts_level != 2)
            continue;
        bool is_whole = tg_digest_is_valid(entry->fts_name);
        if (!is_whole || (!user_is_sending && !keeps(context, entry->fts_name)))
            remove_if_unused(entry->fts_path, unused_since);
    }
    fts_close(walk);
}
