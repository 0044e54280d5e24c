#include "agents/node/staging.h"

#include <errno.h>
#include <unistd.h>

#include "agents/node/fpga_load.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/fs.h"
#include "common/macros.h"
#include "proto/limits.h"
#include "proto/pack.h"
#include "proto/pages.h"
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
    TG_PUSH(&wanted->items,
            (struct transfer_item){path, file->digest, pack_stored_bytes(file), NULL});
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
static int place_input(const struct staging *staging, struct wanted *wanted, const char *folder,
                       const Triga__File *file, struct tg_error *err)
{
    const char *name = bytes_text(file->path);
    if (bytes_hold_nul(file->path) || !tg_path_stays_inside(name))
        return tg_fail(err, EINVAL, "the input %s is not a path inside the job's folder", name);
    const char *path = tg_arena_format(&wanted->arena, "%s/%s", folder, name);
    if (file->type == TRIGA__FILE__TYPE__FOLDER)
        return tg_make_folders(path, 0777, err);
    if (tg_make_parent_folders(path, 0777, err) < 0)
        return -1;
    place(staging, wanted, file, path);
    return 0;
}

/* Under the manifest's lock, so that attempts that start together fetch each file once. */
static const Triga__Manifest *stage_folder(const struct staging *staging, struct manifest *held,
                                           const char *folder, struct tg_error *err)
{
    const Triga__Manifest *manifest = manifest_lock(held, &staging->errand, err);
    if (!manifest)
        return NULL;
    struct wanted wanted = {0};
    int status = tg_make_folders(folder, 0777, err);
    for (size_t i = 0; status == 0 && i < manifest->n_files; i++)
        status = place_input(staging, &wanted, folder, manifest->files[i], err);
    if (status == 0)
        status = fetch(staging, &wanted, &staging->errand, err);
    wanted_fini(&wanted);
    manifest_unlock(held);
    return status == 0 ? manifest : NULL;
}

static int check_task_file(const Triga__File *file, struct tg_error *err)
{
    if (file->type == TRIGA__FILE__TYPE__FOLDER || !tg_digest_is_valid(file->digest) ||
        message_size(file) > MAX_TASK_FILES_BYTES)
        return tg_fail(err, EINVAL, "the input %s is not a file", bytes_text(file->path));
    return 0;
}

static int choose_task_files(struct staging *staging, struct pages *pages, struct tg_error *err)
{
    staging->task_files =
        tg_arena_calloc(&staging->arena, staging->task_count, sizeof *staging->task_files);
    size_t total_bytes = 0;
    for (uint32_t i = 0; i < staging->task_count; i++) {
        const Triga__File *file = pages_find(pages, staging->first_task + i, err);
        if (!file || check_task_file(file, err) < 0)
            return -1;
        staging->task_files[i] = message_copy(&staging->arena, file);
        total_bytes += message_size(file);
        if (total_bytes > MAX_TASK_FILES_BYTES)
            staging->task_count = i;
    }
    return 0;
}

static void place_task_file(const struct staging *staging, struct wanted *wanted,
                            const Triga__File *file)
{
    struct tg_arena *arena = &wanted->arena;
    const char *path = tg_arena_format(arena, "%s/%s", staging->paths->task_inputs, file->digest);
    if (access(path, F_OK) == 0)
        return;
    if (!*staging->stored_in ||
        link(tg_arena_format(arena, "%s/%s", staging->stored_in, file->digest), path) < 0)
        place(staging, wanted, file, path);
}

static int stage_task_inputs(struct staging *staging, const struct errand *errand,
                             struct tg_error *err)
{
    const Triga__Manifest *manifest = manifest_lock(staging->task_inputs, errand, err);
    if (!manifest)
        return -1;
    manifest_unlock(staging->task_inputs);
    struct pages pages = {.client = errand_client(errand), .manifest = manifest};
    int status = choose_task_files(staging, &pages, err);
    pages_fini(&pages);
    if (status == 0)
        status = tg_make_folders(staging->paths->task_inputs, 0777, err);

    struct wanted wanted = {0};
    Triga__File *const *files = staging->task_files;
    for (uint32_t i = 0; status == 0 && i < staging->task_count; i++)
        if (i == 0 || strcmp(files[i]->digest, files[i - 1]->digest) != 0)
            place_task_file(staging, &wanted, files[i]);
    if (status == 0)
        status = fetch(staging, &wanted, errand, err);
    wanted_fini(&wanted);
    return status;
}

static void load_design(struct staging *staging, const Triga__Manifest *files)
{
    struct tg_error err;
    if (fpga_load(staging->board, staging->spec, files, staging->paths->design, &err) == 0)
        return;
    staging->has_failed_to_load = true;
    tg_error_set(&staging->failure, err.code == EINVAL ? EINVAL : EIO,
                 "cannot load its FPGA design: %s", err.message);
}

static void stage(struct errand *errand)
{
    struct staging *staging = TG_CONTAINER(errand, struct staging, errand);
    struct tg_error err;
    double began_s = tg_monotonic_s();
    const struct attempt_paths *paths = staging->paths;
    const Triga__Manifest *design = NULL;
    client_set_store_folder(errand_client(errand), staging->stored_in);
    if (tg_make_folders(paths->work, 0700, &err) < 0 ||
        (staging->inputs && !stage_folder(staging, staging->inputs, paths->inputs, &err)) ||
        (staging->task_inputs && stage_task_inputs(staging, errand, &err) < 0) ||
        (staging->design &&
         !(design = stage_folder(staging, staging->design, paths->design, &err))))
        tg_error_set(&staging->failure, err.code ? err.code : EIO,
                     "cannot bring its inputs to the node: %s", err.message);
    else if (staging->checkpoint &&
             !stage_folder(staging, staging->checkpoint, paths->restored, &err))
        tg_error_set(&staging->failure, err.code ? err.code : EIO,
                     "cannot bring its checkpoint to the node: %s", err.message);
    else
        load_design(staging, design);
    staging->seconds = tg_monotonic_s() - began_s;
}

bool staging_is_needed(const Triga__Start *start)
{
    const Triga__JobSpec *spec = start->spec;
    return spec->inputs[0] || spec->task_inputs[0] || spec->design[0] || start->checkpoint[0];
}

void staging_init(struct staging *staging, const Triga__Start *start, bool own_account,
                  const struct attempt_paths *paths, struct cache *cache,
                  struct manifests *manifests)
{
    *staging = (struct staging){
        .errand = {.run = stage, .attempt = start->attempt},
        .cache = cache,
        .paths = paths,
        .spec = start->spec,
        .uid = start->uid,
        .first_task = start->first_task,
        .stored_in = own_account ? bytes_text(start->stored_in) : "",
        .task_count = start->task_count,
    };
    if (start->spec->inputs[0])
        staging->inputs = manifests_hold(manifests, start->uid, start->spec->inputs);
    if (start->checkpoint[0])
        staging->checkpoint = manifests_hold(manifests, start->uid, start->checkpoint);
    if (start->spec->task_inputs[0])
        staging->task_inputs = manifests_hold(manifests, start->uid, start->spec->task_inputs);
    if (start->spec->design[0])
        staging->design = manifests_hold(manifests, start->uid, start->spec->design);
}

void staging_fini(struct staging *staging)
{
    manifest_release(staging->inputs);
    manifest_release(staging->checkpoint);
    manifest_release(staging->task_inputs);
    manifest_release(staging->design);
    tg_arena_fini(&staging->arena);
}

bool staging_is_hopeless(const struct staging *staging)
{
    return staging->failure.code == EINVAL || staging->failure.code == ENOENT;
}
