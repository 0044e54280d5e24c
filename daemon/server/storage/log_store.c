#include "daemon/server/storage/log_store.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "common/fs.h"
#include "common/text.h"
#include "policies/cost/table.h"
#include "proto/frame.h"
#include "proto/limits.h"

enum {
    JOBS_PER_FOLDER = 10000,
    MAX_KNOWN_LOGS = 4096,               /* One that is forgotten costs a scan of its file. */
    PAGE_BYTES = MAX_CHUNK_BYTES + 4096, /* The largest record fits. */
};

struct bookmark {
    uint64_t attempt;
    uint64_t position;
    bool told_of_loss;
};

/* What a scan of one file would find. */
struct known_log {
    uint64_t job;
    uint64_t size_bytes;
    TG_ARRAY(struct bookmark) bookmarks; /* by attempt */
    UT_hash_handle hh;
};

struct log_store {
    char root[64];
    char folder[128];
    pthread_mutex_t lock;    /* for appends, but not their syncs */
    struct known_log *known; /* least lately used first */
};

struct path {
    char text[256];
};

static struct path folder_of(const struct log_store *store, uint64_t job)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%" PRIu64, store->folder, job / JOBS_PER_FOLDER);
    return path;
}

static struct path path_of(const struct log_store *store, uint64_t job)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%" PRIu64 "/%" PRIu64 ".log", store->folder,
             job / JOBS_PER_FOLDER, job);
    return path;
}

struct log_store *log_store_open(const char *root, const char *cluster, struct tg_error *err)
{
    struct log_store *store = TG_NEW(struct log_store);
    snprintf(store->root, sizeof store->root, "%s", root);
    snprintf(store->folder, sizeof store->folder, "%s/%s", root, cluster);
    pthread_mutex_init(&store->lock, NULL);
    if (tg_make_folders(store->folder, 0700, err) == 0 && tg_sync_path(root, err) == 0)
        return store;
    log_store_close(store);
    return NULL;
}

static void free_known(struct known_log *log)
{
    TG_ARRAY_FREE(&log->bookmarks);
    free(log);
}

void log_store_close(struct log_store *store)
{
    if (!store)
        return;
    TABLE_DESTROY(store->known, free_known);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

uint64_t log_store_size(const struct log_store *store, uint64_t job)
{
    struct stat info;
    return stat(path_of(store, job).text, &info) == 0 ? (uint64_t)info.st_size : 0;
}

static int read_page(int fd, const uint32_t *task, uint64_t offset, Triga__LogPage *page,
                     struct tg_arena *arena, struct tg_error *err)
{
    struct tg_buffer bytes = {0};
    ssize_t got = pread(fd, tg_buffer_extend(&bytes, PAGE_BYTES), PAGE_BYTES, (off_t)offset);
    if (got < 0) {
        tg_error_set_errno(err, "cannot read a log");
        tg_buffer_fini(&bytes);
        return -1;
    }
    tg_buffer_truncate(&bytes, (size_t)got);

    size_t used = 0;
    void *found;
    while (frame_next(&bytes, &used, arena, &triga__log_record__descriptor, &found, err) > 0) {
        Triga__LogRecord *record = found;
        if (!task || record->task == *task)
            MESSAGE_ADD(arena, page, records, record);
    }
    page->next_offset = offset + used;
    page->more = got == PAGE_BYTES && used > 0;
    tg_buffer_fini(&bytes);
    return 0;
}

int log_store_read(const struct log_store *store, uint64_t job, const uint32_t *task,
                   uint64_t offset, Triga__LogPage *page, struct tg_arena *arena,
                   struct tg_error *err)
{
    int fd = open(path_of(store, job).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open the log of job %" PRIu64, job);
    int status = read_page(fd, task, offset, page, arena, err);
    close(fd);
    return status;
}

/* An array may have a million attempts, but those that still write have the highest ids. */
static struct bookmark *bookmark_of(struct known_log *log, uint64_t attempt)
{
    size_t at = log->bookmarks.count;
    while (at > 0 && log->bookmarks.items[at - 1].attempt >= attempt)
        at--;
    if (at == log->bookmarks.count || log->bookmarks.items[at].attempt != attempt)
        TG_INSERT(&log->bookmarks, at, (struct bookmark){.attempt = attempt});
    return &log->bookmarks.items[at];
}

static int scan(int fd, struct known_log *log, struct tg_error *err)
{
    for (bool more = true; more;) {
        struct tg_arena arena = {0};
        Triga__LogPage page = TRIGA__LOG_PAGE__INIT;
        if (read_page(fd, NULL, log->size_bytes, &page, &arena, err) < 0)
            return -1;
        for (size_t i = 0; i < page.n_records; i++)
            bookmark_of(log, page.records[i]->attempt)->position = page.records[i]->position;
        log->size_bytes = page.next_offset;
        more = page.more;
        tg_arena_fini(&arena);
    }
    return 0;
}

/* Takes the log out of the table, or scans it. */
static struct known_log *take_known(struct log_store *store, uint64_t job, int fd,
                                    struct tg_error *err)
{
    struct known_log *log;
    HASH_FIND(hh, store->known, &job, sizeof job, log);
    if (log) {
        HASH_DEL(store->known, log);
        return log;
    }
    log = TG_NEW(struct known_log);
    log->job = job;
    if (scan(fd, log, err) == 0 && ftruncate(fd, (off_t)log->size_bytes) == 0)
        return log;
    tg_error_set_errno(err, "cannot recover the log of job %" PRIu64, job);
    free_known(log);
    return NULL;
}

static void remember(struct log_store *store, struct known_log *log)
{
    HASH_ADD(hh, store->known, job, sizeof log->job, log);
    if (HASH_COUNT(store->known) > MAX_KNOWN_LOGS) {
        struct known_log *oldest = store->known;
        HASH_DEL(store->known, oldest);
        free_known(oldest);
    }
}

static void frame_new_records(const Triga__AppendLog *append, bool discard,
                              struct bookmark *bookmark, struct tg_buffer *frames)
{
    for (size_t i = 0; i < append->n_records; i++) {
        Triga__LogRecord record = *append->records[i];
        if (record.position <= bookmark->position)
            continue;
        bookmark->position = record.position;
        if (discard && bookmark->told_of_loss)
            continue;
        if (discard) {
            record.stream = TRIGA__LOG_RECORD__STREAM__NOTICE;
            record.data = bytes_of("output was dropped: the daemon's disk is almost full\n");
        }
        bookmark->told_of_loss = discard;
        record.attempt = append->attempt;
        record.base.n_unknown_fields = 0;
        frame_append(frames, &record);
    }
}

static int append_locked(struct log_store *store, uint64_t job, int fd,
                         const Triga__AppendLog *append, bool discard, uint64_t *position,
                         struct tg_error *err)
{
    struct known_log *log = take_known(store, job, fd, err);
    if (!log)
        return -1;
    struct bookmark *bookmark = bookmark_of(log, append->attempt);
    struct tg_buffer frames = {0};
    if (append->from <= bookmark->position)
        frame_new_records(append, discard, bookmark, &frames);
    *position = bookmark->position;
    log->size_bytes += frames.size;

    int status = 0;
    if (tg_write_all(fd, frames.data, frames.size) == 0) {
        remember(store, log);
    } else {
        status = tg_fail_errno(err, "cannot write the log of job %" PRIu64, job);
        free_known(log); /* The next append scans, and finds how much was written. */
    }
    tg_buffer_fini(&frames);
    return status;
}

static int sync_log(const struct log_store *store, uint64_t job, int fd, struct tg_error *err)
{
    if (fdatasync(fd) < 0)
        return tg_fail_errno(err, "cannot sync the log of job %" PRIu64, job);
    return tg_sync_path(folder_of(store, job).text, err);
}

static int make_folder(const struct log_store *store, uint64_t job, struct tg_error *err)
{
    if (mkdir(folder_of(store, job).text, 0700) < 0)
        return 0; /* It exists, or else opening the log says what is wrong. */
    return tg_sync_path(store->folder, err);
}

int log_store_append(struct log_store *store, uint64_t job, const Triga__AppendLog *append,
                     bool discard, uint64_t *position, struct tg_error *err)
{
    if (make_folder(store, job, err) < 0)
        return -1;
    int fd = open(path_of(store, job).text, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return tg_fail_errno(err, "cannot create the log of job %" PRIu64, job);

    pthread_mutex_lock(&store->lock);
    int status = append_locked(store, job, fd, append, discard, position, err);
    pthread_mutex_unlock(&store->lock);
    if (status == 0 && append->sync)
        status = sync_log(store, job, fd, err);
    close(fd);
    return status;
}

void log_store_sweep(const struct log_store *store, bool (*keeps)(void *context, uint64_t job),
                     void *context, double others_before)
{
    FTS *walk = fts_open((char *[]){(char *)store->root, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F || !tg_text_ends_with(entry->fts_name, ".log"))
            continue;
        bool is_kept = tg_text_starts_with(entry->fts_path, store->folder)
                           ? keeps(context, strtoull(entry->fts_name, NULL, 10))
                           : (double)entry->fts_statp->st_mtime >= others_before;
        if (!is_kept)
            unlink(entry->fts_path);
    }
    fts_close(walk);
}
