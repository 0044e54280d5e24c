/* upload.h - sending what tasks leave behind to the daemon. The calls block, on an errand, and
 * may be repeated by a later agent without harm. */
#pragma once

#include "agents/node/errand.h"

/* Sends the log from `*position`, where the daemon is thought to be, up to the last whole record
 * within `end_bytes`, and moves the position. With `sync` the log is then durable. */
int upload_log(const struct errand *errand, const char *path, uint64_t attempt, uint64_t *position,
               uint64_t end_bytes, bool sync, struct tg_error *err);

struct upload_outputs {
    const char *path; /* a folder; or if `end` lists the outputs already, their one file */
    Triga__TaskEnd *end;
    struct tg_arena *arena; /* holds `end` */
};

/* Stores the outputs of one attempt's tasks, and lists them in their ends. A task whose files
 * cannot be stored fails with `staging_failed`, unless it had failed already. */
void upload_outputs(const struct errand *errand, const struct upload_outputs *tasks, size_t count);

/* Stores the folder's files and then their manifest. Returns its digest, in the arena. */
char *upload_folder(const struct errand *errand, const char *folder, uint64_t *size_bytes,
                    struct tg_arena *arena, struct tg_error *err);
