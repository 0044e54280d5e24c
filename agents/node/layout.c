#include "agents/node/layout.h"

#include <inttypes.h>

struct attempt_paths layout_attempt(const char *root, const char *name, struct tg_arena *arena)
{
    return (struct attempt_paths){
        .root = root,
        .name = tg_arena_strdup(arena, name),
        .journal = tg_arena_format(arena, "%s/journals/%s", root, name),
        .log = tg_arena_format(arena, "%s/logs/%s", root, name),
        .progress = tg_arena_format(arena, "%s/progress/%s", root, name),
        .work = tg_arena_format(arena, "%s/work/%s", root, name),
        .inputs = tg_arena_format(arena, "%s/work/%s/inputs", root, name),
        .task_inputs = tg_arena_format(arena, "%s/work/%s/task-inputs", root, name),
        .design = tg_arena_format(arena, "%s/work/%s/design", root, name),
        .outputs = tg_arena_format(arena, "%s/outputs/%s", root, name),
        .restored = tg_arena_format(arena, "%s/work/%s/restored", root, name),
        .checkpoint = tg_arena_format(arena, "%s/work/%s/checkpoint", root, name),
    };
}

char *layout_socket(const char *root, uint32_t mark, struct tg_arena *arena)
{
    return tg_arena_format(arena, "%s/shepherds/%" PRIu32, root, mark);
}

char *layout_gpu_numbers(const char *root, struct tg_arena *arena)
{
    return tg_arena_format(arena, "%s/gpus", root);
}

char *layout_task_scratch(const struct attempt_paths *paths, uint32_t task, struct tg_arena *arena)
{
    return tg_arena_format(arena, "%s/task-%" PRIu32, paths->work, task);
}

char *layout_task_outputs(const struct attempt_paths *paths, uint32_t task, struct tg_arena *arena)
{
    return tg_arena_format(arena, "%s/%" PRIu32, paths->outputs, task);
}

char *layout_snapshot(const struct attempt_paths *paths, const char *stage, uint32_t number,
                      struct tg_arena *arena)
{
    return tg_arena_format(arena, "%s/%s-%" PRIu32, paths->outputs, stage, number);
}
