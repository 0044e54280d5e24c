#include "daemon/server/storage/input_index.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "common/array.h"
#include "common/digest.h"
#include "common/macros.h"
#include "daemon/server/storage/manifest.h"
#include "proto/limits.h"

enum {
    KEPT_MANIFESTS = 32,
    KEPT_FILES = MAX_MANIFEST_FILES, /* in all, besides the manifest in use */
};

/* Half of a digest is as hard to match as the whole need be. */
struct key {
    char hex[32];
};

/* A digest decides its manifest's contents, so a listing is never stale, and suits any owner. */
struct listing {
    struct tg_digest manifest;
    TG_ARRAY(struct key) keys;
};

struct input_index {
    const struct file_store *files;
    pthread_mutex_t lock;
    struct listing kept[KEPT_MANIFESTS]; /* the most recently used first */
};

struct input_index *input_index_create(const struct file_store *files)
{
    struct input_index *index = TG_NEW(struct input_index);
    index->files = files;
    pthread_mutex_init(&index->lock, NULL);
    return index;
}

static void forget(struct listing *listing)
{
    TG_ARRAY_FREE(&listing->keys);
    *listing = (struct listing){0};
}

void input_index_destroy(struct input_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < KEPT_MANIFESTS; i++)
        forget(&index->kept[i]);
    pthread_mutex_destroy(&index->lock);
    free(index);
}

static int compare_keys(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct key));
}

static void add_key(struct listing *listing, const char *digest)
{
    if (!tg_digest_is_valid(digest))
        return;
    struct key key;
    memcpy(key.hex, digest, sizeof key.hex);
    TG_PUSH(&listing->keys, key);
}

static int add_keys(void *listing, const struct manifest_part *part, struct tg_error *err TG_UNUSED)
{
    add_key(listing, part->digest);
    const char *last = ""; /* Neighbours share a pack. */
    for (size_t i = 0; i < part->manifest->n_files; i++) {
        const char *digest = part->manifest->files[i]->digest;
        if (strcmp(digest, last) != 0)
            add_key(listing, digest);
        last = digest;
    }
    return 0;
}

static int read_listing(const struct file_store *files, uint32_t owner, const char *digest,
                        struct listing *listing, struct tg_error *err)
{
    if (manifest_walk(files, owner, digest, add_keys, listing, err) < 0) {
        forget(listing);
        return -1;
    }
    if (listing->keys.count > 0)
        qsort(listing->keys.items, listing->keys.count, sizeof(struct key), compare_keys);
    memcpy(listing->manifest.hex, digest, sizeof listing->manifest.hex);
    return 0;
}

static void trim(struct input_index *index)
{
    size_t files = 0;
    for (size_t i = 1; i < KEPT_MANIFESTS; i++) {
        files += index->kept[i].keys.count;
        if (files > KEPT_FILES)
            forget(&index->kept[i]);
    }
}

/* Under the lock. The result lasts until the next call. */
static const struct listing *find_listing(struct input_index *index, uint32_t owner,
                                          const char *digest, struct tg_error *err)
{
    size_t at = 0;
    while (at < KEPT_MANIFESTS - 1 && strcmp(index->kept[at].manifest.hex, digest) != 0)
        at++;
    if (strcmp(index->kept[at].manifest.hex, digest) != 0) {
        forget(&index->kept[at]);
        if (read_listing(index->files, owner, digest, &index->kept[at], err) < 0)
            return NULL;
    }
    struct listing found = index->kept[at];
    memmove(index->kept + 1, index->kept, at * sizeof found);
    index->kept[0] = found;
    trim(index);
    return &index->kept[0];
}

static int mark_listed(struct input_index *index, uint32_t owner, const char *manifest,
                       const Triga__Chunks *chunks, bool *listed, struct tg_error *err)
{
    if (!tg_digest_is_valid(manifest))
        return 0;
    pthread_mutex_lock(&index->lock);
    const struct listing *listing = find_listing(index, owner, manifest, err);
    for (size_t i = 0; listing && i < chunks->n_chunks; i++) {
        const char *digest = chunks->chunks[i]->digest;
        listed[i] = listed[i] || (listing->keys.count > 0 &&
                                  bsearch(digest, listing->keys.items, listing->keys.count,
                                          sizeof(struct key), compare_keys));
    }
    pthread_mutex_unlock(&index->lock);
    return listing ? 0 : -1;
}

int input_index_check(struct input_index *index, uint32_t owner, const Triga__JobSpec *spec,
                      const char *checkpoint, const Triga__Chunks *chunks, struct tg_error *err)
{
    bool listed[MAX_CHUNKS] = {false};
    if (mark_listed(index, owner, spec->inputs, chunks, listed, err) < 0 ||
        mark_listed(index, owner, checkpoint, chunks, listed, err) < 0 ||
        mark_listed(index, owner, spec->design, chunks, listed, err) < 0 ||
        mark_listed(index, owner, spec->task_inputs, chunks, listed, err) < 0)
        return -1;
    for (size_t i = 0; i < chunks->n_chunks; i++)
        if (!listed[i])
            return tg_fail(err, EACCES, "the file %s is not one of the job's inputs",
                           chunks->chunks[i]->digest);
    return 0;
}
