/* manifests.h - the manifests of recent jobs, fetched and checked once for all their attempts. */
#pragma once

#include "agents/node/errand.h"

struct manifest;

/* Zeroed, it is empty. */
struct manifests {
    struct manifest *list;
};

/* On the loop's thread. A manifest is kept while it is held, and for a while after. */
struct manifest *manifests_hold(struct manifests *manifests, uint32_t uid, const char *digest);
void manifest_release(struct manifest *manifest); /* Accepts NULL. */
void manifests_tend(struct manifests *manifests);

/* On an errand. Waits for the manifest's lock and returns its files, which last while it is held.
 * On failure the lock is not taken, and the code is EINVAL if the manifest itself is at fault. */
const Triga__Manifest *manifest_lock(struct manifest *manifest, const struct errand *errand,
                                     struct tg_error *err);
void manifest_unlock(struct manifest *manifest);
