#include "agents/node/courier.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "agents/node/upload.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"

static int store(struct courier *courier, struct tg_arena *arena, struct tg_error *err)
{
    const struct attempt_paths *paths = courier->paths;
    const char *folder = layout_snapshot(paths, "sending", courier->taken.number, arena);
    if (tg_remove_tree(layout_snapshot(paths, "sending", courier->stale, arena), err) < 0)
        return -1;

    /* An earlier agent may have claimed it. If it is gone, the shepherd has made a newer one. */
    if (rename(layout_snapshot(paths, "snapshot", courier->taken.number, arena), folder) < 0 &&
        access(folder, F_OK) < 0)
        return 0;
    const char *digest = upload_folder(&courier->errand, folder, &courier->taken_bytes, arena, err);
    if (digest)
        snprintf(courier->taken_digest.hex, sizeof courier->taken_digest.hex, "%s", digest);
    return digest ? 0 : -1;
}

static void deliver(struct errand *errand)
{
    struct tg_arena arena = {0};
    struct tg_error err;
    if (store(TG_CONTAINER(errand, struct courier, errand), &arena, &err) < 0)
        tg_log_warning("cannot store a checkpoint of attempt %" PRIu64 ": %s", errand->attempt,
                       err.message);
    tg_arena_fini(&arena);
}

static void finish(struct errand *errand)
{
    struct courier *courier = TG_CONTAINER(errand, struct courier, errand);
    if (courier->taken_digest.hex[0]) {
        courier->stored_digest = courier->taken_digest;
        courier->stored = (Triga__Checkpoint)TRIGA__CHECKPOINT__INIT;
        courier->stored.attempt = errand->attempt;
        courier->stored.task = courier->taken.task;
        courier->stored.run_s = courier->taken.run_s;
        courier->stored.manifest = courier->stored_digest.hex;
        courier->stored.size_bytes = courier->taken_bytes;
    }
    courier->delivered(courier);
}

void courier_send(struct courier *courier, uint64_t attempt)
{
    if (courier->errand.runner || !courier_is_busy(courier))
        return;
    courier->stale = courier->taken.number;
    courier->taken = courier->newest;
    courier->taken_digest = (struct tg_digest){0};
    courier->errand = (struct errand){.run = deliver, .done = finish, .attempt = attempt};
    errand_start(courier->errands, &courier->errand);
}
