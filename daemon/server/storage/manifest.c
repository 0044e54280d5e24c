#include "daemon/server/storage/manifest.h"

#include <errno.h>
#include <string.h>

#include "common/digest.h"
#include "common/fs.h"
#include "common/macros.h"
#include "proto/limits.h"
#include "proto/message.h"
#include "proto/pack.h"

struct walk {
    const struct file_store *store;
    uint32_t uid;
    manifest_visitor *visit;
    void *context;
};

static const Triga__Manifest *visit_part(const struct walk *walk, const char *digest,
                                         struct tg_arena *arena, struct tg_error *err)
{
    if (!tg_digest_is_valid(digest)) {
        tg_error_set(err, EINVAL, "a manifest must be named by its SHA-256, in lower-case hex");
        return NULL;
    }
    struct tg_buffer bytes = {0};
    struct manifest_part part = {.digest = digest};
    if (file_store_read(walk->store, walk->uid, digest, MAX_MANIFEST_BYTES, &bytes, err) == 0)
        part.manifest =
            message_unpack(arena, &triga__manifest__descriptor, bytes.data, bytes.size, err);
    part.size_bytes = bytes.size;
    tg_buffer_fini(&bytes);
    return part.manifest && walk->visit(walk->context, &part, err) == 0 ? part.manifest : NULL;
}

int manifest_walk(const struct file_store *store, uint32_t uid, const char *digest,
                  manifest_visitor *visit, void *context, struct tg_error *err)
{
    struct walk walk = {store, uid, visit, context};
    struct tg_arena arena = {0};
    const Triga__Manifest *manifest = visit_part(&walk, digest, &arena, err);
    int status = manifest ? 0 : -1;
    for (size_t i = 0; status == 0 && i < manifest->n_pages; i++) {
        struct tg_arena page_arena = {0};
        status = visit_part(&walk, manifest->pages[i], &page_arena, err) ? 0 : -1;
        tg_arena_fini(&page_arena);
    }
    tg_arena_fini(&arena);
    return status;
}

struct check {
    const struct file_store *store;
    uint32_t uid;
    uint32_t task_count;
    size_t parts; /* seen so far */
    size_t files;
};

static int check_counts(const struct check *check, const Triga__Manifest *manifest,
                        struct tg_error *err)
{
    size_t files = check->task_count ? check->task_count : manifest->n_files;
    if (files > MAX_MANIFEST_FILES)
        return tg_fail(err, EINVAL, "a job may carry at most %d files", MAX_MANIFEST_FILES);

    size_t pages = 0;
    if (check->parts > 0) {
        files = TG_MIN(files - check->files, (size_t)MANIFEST_PAGE_FILES);
    } else if (check->task_count && manifest->n_pages > 0) {
        pages = (files + MANIFEST_PAGE_FILES - 1) / MANIFEST_PAGE_FILES;
        files = 0;
    }
    if (manifest->n_pages != pages)
        return tg_fail(err, EINVAL, "a manifest has %zu pages, not %zu", manifest->n_pages, pages);
    if (manifest->n_files != files)
        return tg_fail(err, EINVAL, "the job has %u tasks, but %zu inputs", check->task_count,
                       check->files + manifest->n_files);
    return 0;
}

/* `checked` is the file before it, or NULL. */
static int check_file(const struct check *check, const Triga__File *file,
                      const Triga__File *checked, struct tg_error *err)
{
    const char *path = bytes_text(file->path);
    if (check->task_count == 0 && !tg_path_stays_inside(path))
        return tg_fail(err, EINVAL, "the input %s would land outside the job's folder", path);
    if (check->task_count == 0 && file->pack_bytes > 0)
        return tg_fail(err, EINVAL, "the input %s is in a pack, which only a task's may be", path);
    if (!pack_is_shared(file, checked) && !file_store_has(check->store, check->uid, file))
        return tg_fail(err, EINVAL, "the input %s has not been sent", path);
    return 0;
}

static int check_part(void *context, const struct manifest_part *part, struct tg_error *err)
{
    struct check *check = context;
    Triga__File itself = TRIGA__FILE__INIT;
    itself.digest = (char *)part->digest;
    itself.size_bytes = part->size_bytes;
    if (!file_store_has(check->store, check->uid, &itself))
        return tg_fail(err, ENOENT, "it has expired");

    int status = check_counts(check, part->manifest, err);
    Triga__File *const *files = part->manifest->files;
    for (size_t i = 0; status == 0 && i < part->manifest->n_files; i++)
        status = check_file(check, files[i], i > 0 ? files[i - 1] : NULL, err);
    check->parts++;
    check->files += part->manifest->n_files;
    return status;
}

int manifest_check(const struct file_store *store, uint32_t uid, const char *digest,
                   uint32_t task_count, struct tg_error *err)
{
    struct check check = {.store = store, .uid = uid, .task_count = task_count};
    if (manifest_walk(store, uid, digest, check_part, &check, err) == 0)
        return 0;
    if (err->code == ENOENT)
        tg_error_set(err, EINVAL, "the manifest %s has not been sent", digest);
    return -1;
}
