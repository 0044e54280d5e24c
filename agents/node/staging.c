#include "agents/node/staging.h"

#include <errno.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"
#include "proto/limits.h"
#include "proto/transfer.h"

enum {
    MAX_TASK_FILES_BYTES = (MAX_FRAME_BYTES - MAX_SPEC_BYTES) / 2
};

/* The files that the cache lacks. */
struct wanted {
    TG_ARRAY(struct transfer_item) items;
    TG_ARRAY(const Triga__File *) files;
    struct tg_arena arena;
};

static void place(const struct staging *staging, struct wanted *wanted, const Triga__File *file,
                  const char *path)
{
    if (cache_lend(staging->cache, staging->uid, file, path))
        return;
    TG_PUSH(&wanted->items, (struct transfer_item){path, file->digest, file->size_bytes});
    TG_PUSH(&wanted->files, file);
}

static int fetch(const struct staging *staging, const struct wanted *wanted,
                 const struct errand *errand, struct tg_error *err)
{
    if (transfer_get(errand_client(errand), wanted->items.items, wanted->items.count, NULL, err) <
        0)
        return -1;
    for (size_t i = 0; i < wanted->items.count; i++)
        cache_keep(staging->cache, staging->uid, wanted->files.items[i],
                   wanted->items.items[i].path);
    return 0;
}

static void wanted_fini(struct wanted *wanted)
{
    TG_ARRAY_FREE(&wanted->items);
    TG_ARRAY_FREE(&wanted->files);
    tg_arena_fini(&wanted->arena);
}

/* Nothing in the folder is ever a symbolic link, so a path that stays inside it cannot leave. */
static int place_input(const struct staging *staging, struct wanted *wanted,
                       const Triga__File *file, struct tg_error *err)
{
    const char *name = bytes_text(file->path);
    if (bytes_hold_nul(file->path) || !tg_path_stays_inside(name))
        return tg_fail(err, EINVAL, "the input %s is not a path inside the job's folder", name);
    const char *path = tg_arena_format(&wanted->arena, "%s/%s", staging->paths->inputs, name);
    if (file->type == TRIGA__FILE__TYPE__FOLDER)
        return tg_make_folders(path, 0777, err);
    if (tg_make_parent_folders(path, 0777, err) < 0)
        return -1;
    place(staging, wanted, file, path);
    return 0;
}

/* Under the manifest's lock, so that attempts that start together fetch each file once. */
static int stage_inputs(const struct staging *staging, const struct errand *errand,
                        struct tg_error *err)
{
    const Triga__Manifest *manifest = manifest_lock(staging->inputs, errand, err);
    if (!manifest)
        return -1;
    struct wanted wanted = {0};
    int status = tg_make_folders(staging->paths->inputs, 0777, err);
    for (size_t i = 0; status == 0 && i < manifest->n_files; i++)
        status = place_input(staging, &wanted, manifest->files[i], err);
    if (status == 0)
        status = fetch(staging, &wanted, errand, err);
    wanted_fini(&wanted);
    manifest_unlock(staging->inputs);
    return status;
}

static int choose_task_files(struct staging *staging, const Triga__Manifest *manifest,
                             struct tg_error *err)
{
    if ((uint64_t)staging->first_task + staging->task_count > manifest->n_files)
        return tg_fail(err, EINVAL, "the job has more tasks than its %zu inputs",
                       manifest->n_files);
    staging->task_files = manifest->files + staging->first_task;

    size_t total_bytes = 0;
    for (uint32_t i = 0; i < staging->task_count; i++) {
        const Triga__File *file = staging->task_files[i];
        if (file->type == TRIGA__FILE__TYPE__FOLDER || message_size(file) > MAX_TASK_FILES_BYTES)
            return tg_fail(err, EINVAL, "the input %s is not a file", bytes_text(file->path));
        total_bytes += message_size(file);
        if (total_bytes > MAX_TASK_FILES_BYTES)
            staging->task_count = i;
    }
    return 0;
}

static int stage_task_inputs(struct staging *staging, const struct errand *errand,
                             struct tg_error *err)
{
    const Triga__Manifest *manifest = manifest_lock(staging->task_inputs, errand, err);
    if (!manifest)
        return -1;
    manifest_unlock(staging->task_inputs);
    if (choose_task_files(staging, manifest, err) < 0)
        return -1;

    struct wanted wanted = {0};
    int status =
        tg_make_parent_folders(layout_task_input(staging->paths, 0, &wanted.arena), 0777, err);
    for (uint32_t i = 0; status == 0 && i < staging->task_count; i++)
        place(staging, &wanted, staging->task_files[i],
              layout_task_input(staging->paths, staging->first_task + i, &wanted.arena));
    if (status == 0)
        status = fetch(staging, &wanted, errand, err);
    wanted_fini(&wanted);
    return status;
}

static void stage(struct errand *errand)
{
    struct staging *staging = TG_CONTAINER(errand, struct staging, errand);
    struct tg_error err;
    double began_s = tg_monotonic_s();
    if (tg_make_folders(staging->paths->work, 0700, &err) < 0 ||
        (staging->inputs && stage_inputs(staging, errand, &err) < 0) ||
        (staging->task_inputs && stage_task_inputs(staging, errand, &err) < 0))
        tg_error_set(&staging->failure, err.code ? err.code : EIO,
                     "cannot bring its inputs to the node: %s", err.message);
    staging->seconds = tg_monotonic_s() - began_s;
}

bool staging_is_needed(const Triga__JobSpec *spec)
{
    return spec->inputs[0] || spec->task_inputs[0];
}

void staging_init(struct staging *staging, const Triga__Start *start,
                  const struct attempt_paths *paths, struct cache *cache,
                  struct manifests *manifests)
{
    *staging = (struct staging){
        .errand = {.run = stage, .attempt = start->attempt},
        .cache = cache,
        .paths = paths,
        .uid = start->uid,
        .first_task = start->first_task,
        .task_count = start->task_count,
    };
    if (start->spec->inputs[0])
        staging->inputs = manifests_hold(manifests, start->uid, start->spec->inputs);
    if (start->spec->task_inputs[0])
        staging->task_inputs = manifests_hold(manifests, start->uid, start->spec->task_inputs);
}

void staging_fini(struct staging *staging)
{
    manifest_release(staging->inputs);
    manifest_release(staging->task_inputs);
}

bool staging_is_hopeless(const struct staging *staging)
{
    return staging->failure.code == EINVAL || staging->failure.code == ENOENT;
}
