#include "agents/node/shepherd/command.h"

#include "agents/node/shepherd/checkpoint.h"
#include "agents/node/shepherd/environment.h"
#include "agents/node/shepherd/program.h"
#include "agents/node/shepherd/watch.h"
#include "agents/node/shepherd/workspace.h"

static char **expand_arguments(struct task *task)
{
    const Triga__Script *script = task->spec->script;
    size_t shell_words = script ? script->n_shell : 0;
    char **arguments =
        tg_arena_calloc(&task->arena, shell_words + 2 + task->spec->n_argv + 1, sizeof(char *));
    char **next = arguments;
    for (size_t i = 0; i < shell_words; i++)
        *next++ = (char *)bytes_text(script->shell[i]);
    if (shell_words > 0) {
        *next++ = "-c";
        *next++ = (char *)bytes_text(script->text); /* Its braces are the shell's. */
    }
    for (size_t i = 0; i < task->spec->n_argv; i++)
        *next++ = task_expand(task, task->spec->argv[i]);
    return arguments;
}

static int execute(struct task *task, struct launch *launch)
{
    struct tg_error err;
    struct pen pen;
    if (pen_open(&pen, task->assignment, &err) < 0)
        return task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "cannot_start", "%s",
                         err.message);
    launch->cgroup = pen.cgroup;

    struct child child;
    struct watch watch;
    watch_begin(&watch, task, &child, &pen);
    int status = program_start(task, launch, &child);
    if (status == 0) {
        watch_until_readable(&watch, -1);
        watch_finish(&watch);
        checkpoint_close(task, watch_saw_it_save(&watch));
        child_fini(&child);
    }
    pen_close(&pen);
    return status;
}

void command_run(struct task *task)
{
    tap_open(task->tap, task->paths->progress, task->account);
    struct launch launch = program_launch(task, &task->line->feed, task->spec->terminal);
    if (environment_check(task, launch.environment) < 0)
        return;

    struct workspace workspace;
    if (workspace_open(&workspace, task) == 0) {
        launch.folder_fd = workspace.fd;
        launch.arguments = expand_arguments(task);
        if (execute(task, &launch) == 0 && task->end.outcome != TRIGA__TASK_END__OUTCOME__EVICTED)
            workspace_collect(&workspace, task);
    }
    workspace_close(&workspace, task);
}
