#include "agents/node/manifests.h"

#include <errno.h>
#include <string.h>
#include <utlist.h>

#include "common/clock.h"
#include "common/digest.h"
#include "proto/transfer.h"

enum {
    IDLE_S = 30,
    LONGEST_PAUSE_MS = 100,
};

struct manifest {
    uint32_t uid;
    char *digest;
    unsigned holders;
    double released_s;
    struct manifest *prev, *next;

    uv_mutex_t lock;
    Triga__Manifest *files; /* NULL until it has been fetched */
    struct tg_arena arena;
};

struct manifest *manifests_hold(struct manifests *manifests, uint32_t uid, const char *digest)
{
    struct manifest *manifest;
    DL_FOREACH (manifests->list, manifest)
        if (manifest->uid == uid && strcmp(manifest->digest, digest) == 0)
            break;
    if (!manifest) {
        manifest = TG_NEW(struct manifest);
        manifest->uid = uid;
        manifest->digest = tg_strdup(digest);
        uv_mutex_init(&manifest->lock);
        DL_PREPEND(manifests->list, manifest);
    }
    manifest->holders++;
    return manifest;
}

void manifest_release(struct manifest *manifest)
{
    if (!manifest)
        return;
    manifest->holders--;
    manifest->released_s = tg_monotonic_s();
}

void manifests_tend(struct manifests *manifests)
{
    struct manifest *manifest, *next;
    DL_FOREACH_SAFE (manifests->list, manifest, next) {
        if (manifest->holders > 0 || tg_monotonic_s() - manifest->released_s < IDLE_S)
            continue;
        DL_DELETE(manifests->list, manifest);
        uv_mutex_destroy(&manifest->lock);
        tg_arena_fini(&manifest->arena);
        free(manifest->digest);
        free(manifest);
    }
}

static int check_digests(const Triga__Manifest *files, struct tg_error *err)
{
    for (size_t i = 0; i < files->n_files; i++) {
        const Triga__File *file = files->files[i];
        if (file->type != TRIGA__FILE__TYPE__FOLDER && !tg_digest_is_valid(file->digest))
            return tg_fail(err, EINVAL, "the input %s has no valid digest", bytes_text(file->path));
    }
    return 0;
}

static int fetch(struct manifest *manifest, const struct errand *errand, struct tg_error *err)
{
    if (!tg_digest_is_valid(manifest->digest))
        return tg_fail(err, EINVAL, "its list of inputs has no valid digest");
    Triga__Manifest *files =
        transfer_get_manifest(errand_client(errand), manifest->digest, &manifest->arena, err);
    if (!files || check_digests(files, err) < 0) {
        tg_arena_fini(&manifest->arena);
        return -1;
    }
    manifest->files = files;
    return 0;
}

const Triga__Manifest *manifest_lock(struct manifest *manifest, const struct errand *errand,
                                     struct tg_error *err)
{
    /* The holder may be fetching for minutes, and this errand may be cancelled meanwhile. */
    for (int pause_ms = 1; uv_mutex_trylock(&manifest->lock) != 0;
         pause_ms += pause_ms < LONGEST_PAUSE_MS) {
        if (!errand_pause(errand, pause_ms)) {
            tg_error_set(err, EINTR, "interrupted");
            return NULL;
        }
    }
    if (!manifest->files && fetch(manifest, errand, err) < 0) {
        manifest_unlock(manifest);
        return NULL;
    }
    return manifest->files;
}

void manifest_unlock(struct manifest *manifest)
{
    uv_mutex_unlock(&manifest->lock);
}
