#include "proto/pack.h"

#include <errno.h>
#include <stdio.h>

#include "proto/limits.h"
#include "proto/transfer.h"

enum {
    HELD_BYTES = 4 * MAX_PACK_BYTES /* Packs that are sent together share their syncs. */
};

typedef TG_ARRAY(struct transfer_item) transfer_items;

uint64_t pack_stored_bytes(const Triga__File *file)
{
    return file->pack_bytes > 0 ? file->pack_bytes : file->size_bytes;
}

bool pack_holds(const Triga__File *file)
{
    uint64_t stored_bytes = pack_stored_bytes(file);
    return file->pack_bytes <= MAX_PACK_BYTES && file->offset <= stored_bytes &&
           file->size_bytes <= stored_bytes - file->offset;
}

bool pack_is_shared(const Triga__File *file, const Triga__File *other)
{
    return other && other->type == TRIGA__FILE__TYPE__REGULAR && other->pack_bytes > 0 &&
           file->pack_bytes == other->pack_bytes && strcmp(file->digest, other->digest) == 0 &&
           pack_holds(file);
}

static struct transfer_item item_of(const void *data, size_t size, struct tg_arena *arena)
{
    return (struct transfer_item){
        .digest = tg_arena_strdup(arena, tg_digest_of(data, size).hex),
        .size_bytes = size,
        .data = data,
    };
}

/* A file that fills its pack is stored as any other is. */
static void place(Triga__File *file, const struct transfer_item *pack, uint64_t offset)
{
    file->digest = (char *)pack->digest;
    file->pack_bytes = file->size_bytes == pack->size_bytes ? 0 : pack->size_bytes;
    file->offset = offset;
}

static transfer_items cut_packs(struct packer *packer)
{
    transfer_items packs = {0};
    Triga__File **members = packer->members.items;
    const char *bytes = tg_buffer_text(&packer->bytes);
    for (size_t first = 0, end = 0; first < packer->members.count;) {
        size_t size = 0;
        while (end < packer->members.count && size + members[end]->size_bytes <= MAX_PACK_BYTES)
            size += (size_t)members[end++]->size_bytes;
        struct transfer_item pack = item_of(bytes, size, packer->arena);
        for (uint64_t offset = 0; first < end; offset += members[first++]->size_bytes)
            place(members[first], &pack, offset);
        TG_PUSH(&packs, pack);
        bytes += size;
    }
    return packs;
}

int packer_flush_with(struct packer *packer, const Triga__Manifest *manifest,
                      struct tg_digest *digest, struct tg_error *err)
{
    struct client *client = packer->client;
    transfer_items packs = cut_packs(packer);
    int status = manifest ? transfer_put_listed(client, packs.items, packs.count, manifest, digest,
                                                NULL, err)
                          : transfer_put(client, packs.items, packs.count, NULL, err);
    TG_ARRAY_FREE(&packs);
    if (status < 0)
        return -1;
    tg_buffer_truncate(&packer->bytes, 0);
    packer->members.count = 0;
    return 0;
}

int packer_flush(struct packer *packer, struct tg_error *err)
{
    return packer_flush_with(packer, NULL, NULL, err);
}

int packer_add(struct packer *packer, Triga__File *file, const void *data, struct tg_error *err)
{
    size_t size = (size_t)file->size_bytes;
    if (size > MAX_PACK_BYTES) {
        struct transfer_item alone = item_of(data, size, packer->arena);
        if (transfer_put(packer->client, &alone, 1, NULL, err) < 0)
            return -1;
        place(file, &alone, 0);
        return 0;
    }
    if (packer->bytes.size + size >= HELD_BYTES && packer_flush(packer, err) < 0)
        return -1;
    tg_buffer_append(&packer->bytes, data, size);
    TG_PUSH(&packer->members, file);
    return 0;
}

void packer_fini(struct packer *packer)
{
    tg_buffer_fini(&packer->bytes);
    TG_ARRAY_FREE(&packer->members);
}

const void *unpacker_read(struct unpacker *unpacker, struct client *client, const Triga__File *file,
                          struct tg_error *err)
{
    if (strcmp(unpacker->digest.hex, file->digest) != 0) {
        unpacker_fini(unpacker);
        if (transfer_get_bytes(client, file->digest, MAX_PACK_BYTES, &unpacker->bytes, err) < 0)
            return NULL;
        snprintf(unpacker->digest.hex, sizeof unpacker->digest.hex, "%s", file->digest);
    }
    if (!pack_holds(file) || pack_stored_bytes(file) != unpacker->bytes.size) {
        tg_error_set(err, EPROTO, "%s lies outside its pack", bytes_text(file->path));
        return NULL;
    }
    return tg_buffer_text(&unpacker->bytes) + file->offset;
}

void unpacker_fini(struct unpacker *unpacker)
{
    tg_buffer_fini(&unpacker->bytes);
    *unpacker = (struct unpacker){0};
}
