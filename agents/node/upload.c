#include "agents/node/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/node/records.h"
#include "common/array.h"
#include "common/digest.h"
#include "common/log.h"
#include "proto/limits.h"
#include "proto/pack.h"
#include "proto/transfer.h"

enum {
    LOG_BATCH_BYTES = MAX_CHUNK_BYTES / 2, /* The last record may take a batch past this. */
    LOG_BATCH_RECORDS = 4096,
    FULL_DISK_PAUSE_MS = 1000,
    FULL_DISK_TRIES = 600,
};

typedef TG_ARRAY(struct transfer_item) transfer_items;

/* The daemon's disk is full: room is often made soon, and nothing else holds these bytes. */
static bool try_again(const struct errand *errand, const struct tg_error *err, int *tries)
{
    if (err->code != ENOSPC || ++*tries > FULL_DISK_TRIES)
        return false;
    if (*tries == 1)
        tg_log_warning("waiting for the daemon to take a task's results: %s", err->message);
    return errand_pause(errand, FULL_DISK_PAUSE_MS);
}

/* Returns 1 if the batch reaches the end, 0 if it is full, or -1. */
static int read_batch(struct records *log, uint64_t end_bytes, Triga__AppendLog *batch,
                      struct tg_arena *arena, struct tg_error *err)
{
    records_seek(log, batch->from);
    while (log->offset < end_bytes) {
        if (log->offset - batch->from >= LOG_BATCH_BYTES || batch->n_records >= LOG_BATCH_RECORDS)
            return 0;
        void *message;
        int found = records_next(log, arena, &triga__log_record__descriptor, &message, err);
        if (found <= 0)
            return found < 0 ? -1 : 1;
        Triga__LogRecord *record = message;
        record->attempt = batch->attempt;
        record->position = log->offset;
        MESSAGE_ADD(arena, batch, records, record);
    }
    return 1;
}

/* Returns 1 once the daemon has all of it, 0 if there is more to send, or -1. */
static int send_batch(struct client *client, struct records *log, Triga__AppendLog batch,
                      uint64_t *position, uint64_t end_bytes, struct tg_error *err)
{
    struct tg_arena arena = {0};
    batch.from = *position;
    int last = read_batch(log, end_bytes, &batch, &arena, err);
    batch.sync = batch.sync && last == 1;

    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = TRIGA__REQUEST__BODY_APPEND_LOG;
    request.append_log = &batch;
    const Triga__Reply *reply = last < 0 ? NULL : client_call(client, &request, &arena, err);
    if (reply)
        *position = reply->log_stored->position;
    int status = reply ? last && *position >= log->offset : -1;
    tg_arena_fini(&arena);
    return status;
}

int upload_log(const struct errand *errand, const char *path, uint64_t attempt, uint64_t *position,
               uint64_t end_bytes, bool sync, struct tg_error *err)
{
    struct records log;
    if (records_open(&log, path, O_RDONLY, err) < 0)
        return -1;
    Triga__AppendLog batch = TRIGA__APPEND_LOG__INIT;
    batch.attempt = attempt;
    batch.sync = sync;

    int status;
    int tries = 0;
    do
        status = send_batch(errand_client(errand), &log, batch, position, end_bytes, err);
    while (status == 0 || (status < 0 && try_again(errand, err, &tries)));
    records_close(&log);
    return status < 0 ? -1 : 0;
}

static int list_entry(const struct upload_outputs *task, const FTSENT *entry, transfer_items *items,
                      struct tg_error *err)
{
    Triga__File *file = message_new(task->arena, &triga__file__descriptor);
    char *path = tg_arena_strdup(task->arena, entry->fts_path);
    file->path = bytes_of(path + strlen(task->path) + 1);
    if (entry->fts_info == FTS_DP) {
        file->type = TRIGA__FILE__TYPE__FOLDER;
    } else {
        struct tg_digest digest;
        if (tg_digest_file(path, &digest, &file->size_bytes, err) < 0)
            return -1;
        file->digest = tg_arena_strdup(task->arena, digest.hex);
        file->executable = (entry->fts_statp->st_mode & S_IXUSR) != 0;
        TG_PUSH(items, (struct transfer_item){path, file->digest, file->size_bytes, NULL});
    }
    MESSAGE_ADD(task->arena, task->end, outputs, file);
    return 0;
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static int list_outputs(const struct upload_outputs *task, transfer_items *items,
                        struct tg_error *err)
{
    char *roots[] = {(char *)task->path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return tg_fail_errno(err, "cannot read %s", task->path);

    const size_t framing_bytes = 4;
    size_t total_bytes = message_size(task->end);
    int status = 0;
    int previous = 0;
    for (FTSENT *entry; status == 0 && (entry = fts_read(walk)); previous = entry->fts_info) {
        bool is_empty_folder = entry->fts_info == FTS_DP && previous == FTS_D;
        if (entry->fts_level == 0 || (entry->fts_info != FTS_F && !is_empty_folder))
            continue;
        status = list_entry(task, entry, items, err);
        if (status == 0)
            total_bytes +=
                message_size(task->end->outputs[task->end->n_outputs - 1]) + framing_bytes;
        if (total_bytes > MAX_TASK_END_BYTES)
            status = tg_fail(err, E2BIG, "there are more than %zu; collect an archive of them",
                             task->end->n_outputs - 1);
    }
    fts_close(walk);
    return status;
}

static void give_up_on(const struct upload_outputs *task, const struct tg_error *err)
{
    Triga__TaskEnd *end = task->end;
    end->n_outputs = 0;
    const char *message = tg_arena_format(task->arena, "cannot store its files: %s", err->message);
    if (end->outcome == TRIGA__TASK_END__OUTCOME__SUCCEEDED) {
        end->outcome = TRIGA__TASK_END__OUTCOME__FAILED;
        end->reason = "staging_failed";
    } else {
        message = tg_arena_format(task->arena, "%s; %s", bytes_text(end->message), message);
    }
    end->message = bytes_of(message);
}

static int put_patiently(const struct errand *errand, const transfer_items *items,
                         struct tg_error *err)
{
    int status;
    int tries = 0;
    do
        status = transfer_put(errand_client(errand), items->items, items->count, NULL, err);
    while (status < 0 && try_again(errand, err, &tries));
    return status;
}

static void upload_folders(const struct errand *errand, const struct upload_outputs *tasks,
                           size_t count)
{
    struct tg_error err;
    transfer_items items = {0};
    for (size_t i = 0; i < count; i++) {
        size_t before = items.count;
        if (list_outputs(&tasks[i], &items, &err) < 0) {
            items.count = before;
            give_up_on(&tasks[i], &err);
        }
    }

    int status = put_patiently(errand, &items, &err);
    for (size_t i = 0; status < 0 && i < count; i++)
        if (tasks[i].end->n_outputs > 0)
            give_up_on(&tasks[i], &err);
    TG_ARRAY_FREE(&items);
}

struct mapping {
    char *bytes;
    size_t size;
};

static int map_file(const char *path, struct mapping *mapping, struct tg_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open %s", path);
    mapping->size = (size_t)lseek(fd, 0, SEEK_END);
    mapping->bytes = mmap(NULL, mapping->size, PROT_READ, MAP_SHARED, fd, 0);
    int status = mapping->bytes == MAP_FAILED ? tg_fail_errno(err, "cannot read %s", path) : 0;
    close(fd);
    return status;
}

static int pack_task(const struct errand *errand, struct packer *packer, struct mapping outputs,
                     const Triga__TaskEnd *end, struct tg_error *err)
{
    int tries = 0;
    for (size_t i = 0; i < end->n_outputs; i++) {
        Triga__File *file = end->outputs[i];
        if (file->offset + file->size_bytes > outputs.size)
            return tg_fail(err, EIO, "they are no longer on the node");
        while (packer_add(packer, file, outputs.bytes + file->offset, err) < 0)
            if (!try_again(errand, err, &tries))
                return -1;
    }
    return 0;
}

static int pack_tasks(const struct errand *errand, const struct upload_outputs *tasks, size_t count,
                      struct tg_error *err)
{
    struct mapping outputs;
    if (map_file(tasks[0].path, &outputs, err) < 0)
        return -1;

    /* Results are freed in order, so the last one's arena outlasts the others. */
    struct packer packer = {.client = errand_client(errand), .arena = tasks[count - 1].arena};
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = pack_task(errand, &packer, outputs, tasks[i].end, err);
    for (int tries = 0; status == 0 && packer_flush(&packer, err) < 0;)
        status = try_again(errand, err, &tries) ? 0 : -1;
    packer_fini(&packer);
    munmap(outputs.bytes, outputs.size);
    return status;
}

void upload_outputs(const struct errand *errand, const struct upload_outputs *tasks, size_t count)
{
    struct tg_error err;
    if (count == 0 || tasks[0].end->n_outputs == 0)
        upload_folders(errand, tasks, count);
    else if (pack_tasks(errand, tasks, count, &err) < 0)
        for (size_t i = 0; i < count; i++)
            give_up_on(&tasks[i], &err);
}

char *upload_folder(const struct errand *errand, const char *folder, uint64_t *size_bytes,
                    struct tg_arena *arena, struct tg_error *err)
{
    Triga__TaskEnd listing = TRIGA__TASK_END__INIT;
    transfer_items items = {0};
    int status = list_outputs(&(struct upload_outputs){folder, &listing, arena}, &items, err);
    if (status == 0)
        status = put_patiently(errand, &items, err);
    *size_bytes = 0;
    TG_FOREACH (item, &items)
        *size_bytes += item->size_bytes;
    TG_ARRAY_FREE(&items);

    Triga__Manifest manifest = TRIGA__MANIFEST__INIT;
    manifest.files = listing.outputs;
    manifest.n_files = listing.n_outputs;
    return status < 0 ? NULL : transfer_put_manifest(errand_client(errand), &manifest, arena, err);
}
