#include "agents/node/shepherd/task.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/macros.h"
#include "proto/tasks.h"

int task_fail(struct task *task, Triga__TaskEnd__Outcome outcome, const char *reason,
              const char *format, ...)
{
    char message[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    task->end.outcome = outcome;
    task->end.reason = tg_arena_strdup(&task->arena, reason);
    task->end.message = bytes_of(tg_arena_strdup(&task->arena, message));
    return -1;
}

void task_mark_stopped(struct task *task)
{
    task_fail(task, TRIGA__TASK_END__OUTCOME__STOPPED, "cancelled", "it was told to stop");
}

char *task_expand(struct task *task, ProtobufCBinaryData text)
{
    return tasks_expand(task->spec, task->number, bytes_text(text), &task->arena);
}

uint32_t task_threads(const struct task *task)
{
    return TG_MAX(task->assignment->start->cpu_milli / 1000, 1);
}

const char *task_worker_folder(const struct task *task)
{
    return task->spec->inputs[0] ? task->paths->inputs : task->paths->work;
}

const char *task_device_names(const Triga__Start *start, struct tg_arena *arena)
{
    const char *names = "";
    for (size_t i = 0; i < start->n_grants; i++)
        names = tg_arena_format(arena, "%s%s%s", names, i ? "," : "", start->grants[i]->device);
    return names;
}
