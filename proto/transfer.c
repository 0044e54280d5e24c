#include "proto/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/units.h"
#include "proto/limits.h"

enum {
    UNASKED_BYTES = 128 * 1024 /* So little is sent sooner than the store is asked if it has it. */
};

/* Up to MAX_CHUNKS files on their way, in either direction. */
struct batch {
    struct client *client;
    const struct transfer_item *items;
    size_t count;
    uint64_t offsets[MAX_CHUNKS]; /* how much of each has arrived */
    bool handed_over[MAX_CHUNKS];
    size_t first;          /* All before this one are complete. */
    struct tg_arena arena; /* for one exchange */
};

typedef int exchange_fn(struct batch *batch, struct tg_error *err);

static Triga__Chunk *add_chunk(struct batch *batch, Triga__Chunks *chunks, size_t item)
{
    Triga__Chunk *chunk = message_new(&batch->arena, &triga__chunk__descriptor);
    chunk->digest = (char *)batch->items[item].digest;
    chunk->size_bytes = batch->items[item].size_bytes;
    chunk->offset = batch->offsets[item];
    chunk->handed_over = batch->handed_over[item];
    MESSAGE_ADD(&batch->arena, chunks, chunks, chunk);
    return chunk;
}

static Triga__Chunks *call(struct client *client, Triga__Request__BodyCase verb,
                           Triga__Chunks *chunks, struct tg_arena *arena, struct tg_error *err)
{
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = verb;
    request.put_files = chunks; /* The two verbs share a union member's type. */
    Triga__Reply *reply = client_call(client, &request, arena, err);
    if (!reply)
        return NULL;
    if (reply->chunks->n_chunks == 0 || reply->chunks->n_chunks > chunks->n_chunks) {
        tg_error_set(err, EPROTO, "the daemon answered for other files than it was asked about");
        return NULL;
    }
    return reply->chunks;
}

static int read_chunk(const struct transfer_item *item, Triga__Chunk *chunk, size_t size,
                      struct tg_arena *arena, struct tg_error *err)
{
    if (item->data) {
        chunk->data = (ProtobufCBinaryData){size, (uint8_t *)item->data + chunk->offset};
        return 0;
    }
    const char *path = item->path;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open %s", path);
    chunk->data = (ProtobufCBinaryData){size, tg_arena_calloc(arena, size, 1)};
    ssize_t got = pread(fd, chunk->data.data, size, (off_t)chunk->offset);
    int status = 0;
    if (got < 0)
        status = tg_fail_errno(err, "cannot read %s", path);
    else if ((size_t)got < size)
        status = tg_fail(err, EINVAL, "%s changed while it was being sent; try again", path);
    close(fd);
    return status;
}

/* With no room for data, this only learns how much the store has. */
static int put_within(struct batch *batch, size_t room_bytes, struct tg_error *err)
{
    Triga__Chunks chunks = TRIGA__CHUNKS__INIT;
    for (size_t i = batch->first; i < batch->count; i++) {
        Triga__Chunk *chunk = add_chunk(batch, &chunks, i);
        size_t size = (size_t)TG_MIN(chunk->size_bytes - chunk->offset, room_bytes);
        if (size > 0 && read_chunk(&batch->items[i], chunk, size, &batch->arena, err) < 0)
            return -1;
        room_bytes -= size;
        if (size > 0 && room_bytes == 0)
            break;
    }

    Triga__Chunks *stored =
        call(batch->client, TRIGA__REQUEST__BODY_PUT_FILES, &chunks, &batch->arena, err);
    if (!stored)
        return -1;
    if (client_is_local(batch->client))
        client_set_store_folder(batch->client, bytes_text(stored->stored_in));
    for (size_t i = 0; i < stored->n_chunks; i++)
        batch->offsets[batch->first + i] =
            TG_MIN(stored->chunks[i]->offset, chunks.chunks[i]->size_bytes);
    while (batch->first < batch->count &&
           batch->offsets[batch->first] == batch->items[batch->first].size_bytes)
        batch->first++;
    return 0;
}

/* Saves three copies of the bytes and a hash. If it goes wrong, the store's answer says how much it
 * has, and the rest is sent as usual. Whoever else is sending the file writes the same bytes. */
static bool hand_over(struct batch *batch, const struct transfer_item *item)
{
    const char *folder = client_store_folder(batch->client);
    if (!folder || !item->data || item->size_bytes > MAX_PACK_BYTES)
        return false;
    const char *part = tg_arena_format(&batch->arena, "%s/%s.part", folder, item->digest);
    int fd = open(part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool is_written = tg_write_all(fd, item->data, (size_t)item->size_bytes) == 0;
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(fd);
    return is_written;
}

static int begin_putting(struct batch *batch, struct tg_error *err)
{
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < batch->count; i++)
        total_bytes += batch->items[i].size_bytes;
    if (put_within(batch, total_bytes <= UNASKED_BYTES ? MAX_CHUNK_BYTES : 0, err) < 0)
        return -1;
    bool any_handed_over = false;
    for (size_t i = batch->first; i < batch->count; i++) {
        batch->handed_over[i] = batch->offsets[i] == 0 && hand_over(batch, &batch->items[i]);
        any_handed_over |= batch->handed_over[i];
    }
    return any_handed_over ? put_within(batch, 0, err) : 0;
}

static int put_some(struct batch *batch, struct tg_error *err)
{
    return put_within(batch, MAX_CHUNK_BYTES, err);
}

/* Named for the thread too, since two may fetch the same file at once. */
static char *draft_path(const struct transfer_item *item, struct tg_arena *arena)
{
    char *folder = dirname(tg_arena_strdup(arena, item->path));
    return tg_arena_format(arena, "%s/.triga-%d-%.16s.part", folder, (int)gettid(), item->digest);
}

static int write_chunk(const char *path, const Triga__Chunk *chunk)
{
    int start = chunk->offset == 0 ? O_TRUNC : O_APPEND;
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | start, 0666);
    if (fd < 0)
        return -1;
    int status = tg_write_all(fd, chunk->data.data, chunk->data.len);
    return close(fd) < 0 ? -1 : status;
}

static int publish(const char *draft, const struct transfer_item *item, struct tg_error *err)
{
    struct tg_digest digest;
    uint64_t size;
    if (tg_digest_file(draft, &digest, &size, err) < 0)
        return -1;
    if (strcmp(digest.hex, item->digest) != 0)
        return tg_fail(err, EIO, "the stored copy of %s is damaged", item->path);
    return rename(draft, item->path) < 0 ? tg_fail_errno(err, "cannot write %s", item->path) : 0;
}

static int keep_chunk(struct batch *batch, size_t index, const Triga__Chunk *chunk,
                      struct tg_error *err)
{
    const struct transfer_item *item = &batch->items[index];
    const char *draft = draft_path(item, &batch->arena);
    if (write_chunk(draft, chunk) < 0)
        return tg_fail_errno(err, "cannot write %s", item->path);
    batch->offsets[index] += chunk->data.len;
    if (batch->offsets[index] < chunk->size_bytes)
        return 0;
    batch->first = index + 1;
    return publish(draft, item, err);
}

static int get_some(struct batch *batch, struct tg_error *err)
{
    size_t first = batch->first;
    Triga__Chunks wanted = TRIGA__CHUNKS__INIT;
    for (size_t i = first; i < batch->count; i++)
        add_chunk(batch, &wanted, i);
    Triga__Chunks *got =
        call(batch->client, TRIGA__REQUEST__BODY_GET_FILES, &wanted, &batch->arena, err);
    if (!got) {
        unlink(draft_path(&batch->items[first], &batch->arena));
        return -1;
    }
    for (size_t i = 0; i < got->n_chunks; i++) {
        if (keep_chunk(batch, first + i, got->chunks[i], err) < 0) {
            unlink(draft_path(&batch->items[first + i], &batch->arena));
            return -1;
        }
    }
    return 0;
}

static uint64_t moved_bytes(const struct batch *batch)
{
    uint64_t total = 0;
    for (size_t i = 0; i < batch->count; i++)
        total += batch->offsets[i];
    return total;
}

/* Runs `opening` once on each batch, then `next` until the batch is complete. */
static int transfer(struct client *client, const struct transfer_item *items, size_t count,
                    exchange_fn *opening, exchange_fn *next,
                    const struct transfer_progress *progress, struct tg_error *err)
{
    uint64_t earlier_bytes = 0;
    for (size_t start = 0; start < count; start += MAX_CHUNKS) {
        struct batch batch = {.client = client,
                              .items = items + start,
                              .count = TG_MIN(count - start, (size_t)MAX_CHUNKS)};
        for (exchange_fn *exchange = opening; batch.first < batch.count; exchange = next) {
            int status = exchange(&batch, err);
            tg_arena_fini(&batch.arena);
            if (status < 0)
                return -1;
            if (progress)
                progress->report(progress->context, earlier_bytes + moved_bytes(&batch));
        }
        earlier_bytes += moved_bytes(&batch);
    }
    return 0;
}

int transfer_put(struct client *client, const struct transfer_item *items, size_t count,
                 const struct transfer_progress *progress, struct tg_error *err)
{
    return transfer(client, items, count, begin_putting, put_some, progress, err);
}

int transfer_get(struct client *client, const struct transfer_item *items, size_t count,
                 const struct transfer_progress *progress, struct tg_error *err)
{
    return transfer(client, items, count, get_some, get_some, progress, err);
}

int transfer_put_listed(struct client *client, const struct transfer_item *items, size_t count,
                        const Triga__Manifest *manifest, struct tg_digest *digest,
                        const struct transfer_progress *progress, struct tg_error *err)
{
    if (manifest->n_files > MAX_MANIFEST_FILES || message_size(manifest) > MAX_MANIFEST_BYTES)
        return tg_fail(err, EINVAL, "a job may carry at most %d files, with %s of names; split it",
                       MAX_MANIFEST_FILES, tg_size_text(MAX_MANIFEST_BYTES).text);
    struct tg_buffer packed = {0};
    message_pack(&packed, manifest);
    *digest = tg_digest_of(packed.data, packed.size);

    struct transfer_item *all = tg_calloc(count + 1, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = items[i];
    all[count] = (struct transfer_item){NULL, digest->hex, packed.size, packed.data};
    int status = transfer_put(client, all, count + 1, progress, err);
    free(all);
    tg_buffer_fini(&packed);
    return status;
}

char *transfer_put_manifest(struct client *client, const Triga__Manifest *manifest,
                            struct tg_arena *arena, struct tg_error *err)
{
    struct tg_digest digest;
    if (transfer_put_listed(client, NULL, 0, manifest, &digest, NULL, err) < 0)
        return NULL;
    return tg_arena_strdup(arena, digest.hex);
}

/* If it goes wrong, the daemon is asked as usual, and says why. */
static bool read_from_store(const struct client *client, const char *digest, uint64_t limit_bytes,
                            struct tg_buffer *bytes)
{
    if (!client_store_folder(client) || !tg_digest_is_valid(digest))
        return false;
    struct tg_error unused;
    char *path = tg_format("%s/%s", client_store_folder(client), digest);
    bool is_read = tg_read_file(path, limit_bytes, bytes, &unused) == 0;
    free(path);
    if (!is_read)
        tg_buffer_fini(bytes);
    return is_read;
}

static int ask_for_bytes(struct client *client, const char *digest, uint64_t limit_bytes,
                         struct tg_buffer *bytes, struct tg_error *err)
{
    Triga__Chunk chunk = TRIGA__CHUNK__INIT;
    chunk.digest = (char *)digest;
    do {
        struct tg_arena arena = {0};
        Triga__Chunks wanted = TRIGA__CHUNKS__INIT;
        MESSAGE_ADD(&arena, &wanted, chunks, &chunk);
        Triga__Chunks *got = call(client, TRIGA__REQUEST__BODY_GET_FILES, &wanted, &arena, err);
        if (got) {
            tg_buffer_append(bytes, got->chunks[0]->data.data, got->chunks[0]->data.len);
            chunk.size_bytes = got->chunks[0]->size_bytes;
            chunk.offset = bytes->size;
        }
        tg_arena_fini(&arena);
        if (!got)
            return -1;
        if (chunk.size_bytes > limit_bytes)
            return tg_fail(err, EINVAL, "the stored file %s is larger than the limit of %s", digest,
                           tg_size_text(limit_bytes).text);
    } while (chunk.offset < chunk.size_bytes);
    return 0;
}

int transfer_get_bytes(struct client *client, const char *digest, uint64_t limit_bytes,
                       struct tg_buffer *bytes, struct tg_error *err)
{
    if (!read_from_store(client, digest, limit_bytes, bytes) &&
        ask_for_bytes(client, digest, limit_bytes, bytes, err) < 0)
        return -1;
    if (strcmp(tg_digest_of(bytes->data, bytes->size).hex, digest) != 0)
        return tg_fail(err, EIO, "the stored file %s is damaged", digest);
    return 0;
}

Triga__Manifest *transfer_get_manifest(struct client *client, const char *digest,
                                       struct tg_arena *arena, struct tg_error *err)
{
    struct tg_buffer packed = {0};
    Triga__Manifest *manifest = NULL;
    if (transfer_get_bytes(client, digest, MAX_MANIFEST_BYTES, &packed, err) == 0)
        manifest = message_unpack(arena, &triga__manifest__descriptor, tg_buffer_text(&packed),
                                  packed.size, err);
    tg_buffer_fini(&packed);
    return manifest;
}
