/* layout.h - where a node keeps its state, which the agent and its shepherds must agree on.
 *
 *     version                    LAYOUT_VERSION of the last agent
 *     epoch                      names this life of the state; see Join in node.proto
 *     gpus                       the number and UUID of each card seen in this epoch
 *     shepherds/MARK             the socket of each shepherd, and briefly of each visit
 *     journals/NAME              an attempt's JournalEntries
 *     logs/NAME                  its LogRecords, if it wrote anything
 *     progress/NAME              the pipe that its commands report through
 *     work/NAME/inputs/          the job's inputs, as read-only links into the cache
 *     work/NAME/task-inputs/     the stored files that hold its tasks' inputs, by digest
 *     work/NAME/design/          its own FPGA design, likewise
 *     work/NAME/task-N/          the scratch folder of task N
 *     work/NAME/restored/        the checkpoint that its task resumes from, as for the inputs
 *     work/NAME/checkpoint/      the task's own checkpoint folder
 *     outputs/NAME/snapshot-K/   a whole copy of that; the agent renames it to sending-K
 *     outputs/NAME/N/            what task N left to be brought back
 *     outputs/NAME               for inference, one file: all the outputs, end to end
 *     cache/                     see cache.h
 *
 * Under a system agent, work/NAME and progress/NAME belong to the job's account once its
 * shepherd has begun, and all the rest is out of that account's reach.
 *
 * NAME is random rather than the attempt's id, so that its journal and pipe can be made early.
 * Invariant: an attempt is known to the node exactly while its journal holds an assignment. */
#pragma once

#include <stdint.h>

#include "common/arena.h"

enum {
    LAYOUT_VERSION = 1, /* of this layout and of shepherd.proto */
    SHEPHERD_LISTENER_FD = 3,
};

struct attempt_paths {
    const char *root;
    const char *name;
    const char *journal;
    const char *log;
    const char *progress;
    const char *work;
    const char *inputs;
    const char *task_inputs;
    const char *design;
    const char *outputs;
    const char *restored;
    const char *checkpoint;
};

/* `root` is the absolute path of the state. Every result lives in the arena. */
struct attempt_paths layout_attempt(const char *root, const char *name, struct tg_arena *arena);
char *layout_socket(const char *root, uint32_t mark, struct tg_arena *arena);
char *layout_gpu_numbers(const char *root, struct tg_arena *arena);

char *layout_task_scratch(const struct attempt_paths *paths, uint32_t task, struct tg_arena *arena);
char *layout_task_outputs(const struct attempt_paths *paths, uint32_t task, struct tg_arena *arena);

/* `stage` is "snapshot", "sending" or "stale". */
char *layout_snapshot(const struct attempt_paths *paths, const char *stage, uint32_t number,
                      struct tg_arena *arena);
