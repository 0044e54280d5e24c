/* manifest.h - reading the manifests in the file store, a page at a time. Any thread may call;
 * every call blocks. */
#pragma once

#include "daemon/server/storage/file_store.h"

/* A manifest, or one of its pages. All of it is borrowed. */
struct manifest_part {
    const char *digest;
    uint64_t size_bytes;
    const Triga__Manifest *manifest;
};

typedef int manifest_visitor(void *context, const struct manifest_part *part, struct tg_error *err);

/* Visits the manifest, then its pages in order. Fails with ENOENT if one is not stored. */
int manifest_walk(const struct file_store *store, uint32_t uid, const char *digest,
                  manifest_visitor *visit, void *context, struct tg_error *err);

/* Checks that the manifest and all of its files are stored. With a `task_count` it must list that
 * many inputs; with 0 it lists a scratch folder, and its paths must stay inside. */
int manifest_check(const struct file_store *store, uint32_t uid, const char *digest,
                   uint32_t task_count, struct tg_error *err);
