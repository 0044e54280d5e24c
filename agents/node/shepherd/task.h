/* task.h - one run of one task, as the parts of a shepherd share it. */
#pragma once

#include "agents/node/account.h"
#include "agents/node/layout.h"
#include "agents/node/records.h"
#include "agents/node/shepherd/tap.h"

struct task {
    const Triga__Assignment *assignment;
    const Triga__JobSpec *spec;
    const struct attempt_paths *paths;
    const struct account *account; /* NULL for the shepherd's own */
    struct line *line;
    struct spool *spool;
    struct tap *tap;
    struct records *journal;
    uint32_t number;
    double hand_back_at_s; /* No task of the range starts after this. */
    struct tg_arena arena; /* lasts until its end is in the journal */

    /* What comes of it. It has succeeded until something says otherwise. */
    Triga__TaskEnd end;
    bool has_outputs;
    double stage_s;
    double load_s;
    uint32_t snapshots;   /* of its checkpoint folder */
    bool marker_is_stuck; /* so it asks for no more of them */
};

/* Returns -1, for `return task_fail(...)`. */
int task_fail(struct task *task, Triga__TaskEnd__Outcome outcome, const char *reason,
              const char *format, ...) TG_PRINTF(4, 5);
void task_mark_stopped(struct task *task);

/* With this task's sweep values and index filled in; in its arena. */
char *task_expand(struct task *task, ProtobufCBinaryData text);

uint32_t task_threads(const struct task *task);

/* Where a worker finds the job's files. */
const char *task_worker_folder(const struct task *task);

/* Of the devices granted, with commas between. */
const char *task_device_names(const Triga__Start *start, struct tg_arena *arena);
