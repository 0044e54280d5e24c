#include "agents/node/shepherd/environment.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/devices/fpga/board_spec.h"
#include "agents/devices/onnx_runtime.h"
#include "agents/node/shepherd/checkpoint.h"
#include "agents/node/shepherd/conventions.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/folder.h"
#include "proto/tasks.h"

/* A task has these only with what they name, so they must not come from a job that submits jobs. */
static bool is_withheld(const char *assignment)
{
    return tg_text_starts_with(assignment, "TRIGA_DEVICES=") ||
           tg_text_starts_with(assignment, "TRIGA_CHECKPOINT_DIR=");
}

static void set_defaults(struct variables *variables, const struct task *task)
{
    const Triga__Assignment *assignment = task->assignment;
    variables_set(variables, "HOME=%s",
                  task->account ? task->account->home : bytes_text(assignment->home));
    variables_set(variables, "USER=%s", bytes_text(assignment->user));
    variables_set(variables, "OMP_NUM_THREADS=%" PRIu32, task_threads(task));
    variables_set(variables, "PYTHONUNBUFFERED=1");
    conventions_set_defaults(variables, task);
}

static void set_submitted(struct variables *variables, struct task *task)
{
    for (size_t i = 0; i < task->spec->n_environment; i++) {
        const char *text = bytes_text(task->spec->environment[i]);
        const char *equals = strchr(text, '=');
        if (equals && !is_withheld(text))
            variables_set(variables, "%.*s=%s", (int)(equals - text), text,
                          task_expand(task, bytes_of(equals + 1)));
    }
}

static const char *visible_gpus(const Triga__Assignment *assignment)
{
    const Triga__Containment *terms = assignment->containment;
    return terms && terms->gpus[0] ? terms->gpus : assignment->gpus;
}

static void set_devices(struct variables *variables, const Triga__Assignment *assignment)
{
    const Triga__Start *start = assignment->start;
    variables_set(variables, "TRIGA_DEVICE=%s", start->device_type);
    if (start->n_grants > 0)
        variables_set(variables, "TRIGA_DEVICES=%s", task_device_names(start, variables->arena));
    variables_set(variables, "CUDA_VISIBLE_DEVICES=%s", visible_gpus(assignment));
    variables_set(variables, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    if (assignment->board[0])
        variables_set(variables, BOARD_VARIABLE "=%s", assignment->board);
    if (assignment->onnx_library.len > 0 && start->spec->kind == TRIGA__JOB_SPEC__KIND__INFER)
        variables_set(variables, ONNX_RUNTIME_VARIABLE "=%s", bytes_text(assignment->onnx_library));
}

static void set_facts(struct variables *variables, const struct task *task)
{
    conventions_set_facts(variables, task);
    variables_set(variables, "TRIGA_JOB_ID=%" PRIu64, task->assignment->start->job);
    variables_set(variables, "TRIGA_INDEX=%" PRId64, tasks_index(task->spec, task->number));
    if (task->tap->path)
        variables_set(variables, "TRIGA_PROGRESS=%s", task->tap->path);
    if (checkpoint_is_wanted(task))
        variables_set(variables, "TRIGA_CHECKPOINT_DIR=%s", task->paths->checkpoint);
}

char **environment_build(struct task *task, const Triga__Terminal *terminal)
{
    struct variables variables = variables_create(&task->arena);
    set_defaults(&variables, task);
    set_submitted(&variables, task);
    set_facts(&variables, task);
    set_devices(&variables, task->assignment);
    if (terminal && terminal->type.len > 0)
        variables_set(&variables, "TERM=%s", bytes_text(terminal->type));
    return variables.list;
}

/* A venv's python is a link to the system's, so the folder can be there without it. */
static const char *find_missing_part(const char *folder, struct tg_arena *arena)
{
    struct stat info;
    if (stat(folder, &info) < 0 || !S_ISDIR(info.st_mode))
        return "is not on this node";
    const char *python = tg_arena_format(arena, "%s/bin/python", folder);
    if (lstat(python, &info) == 0 && eaccess(python, X_OK) < 0)
        return "was made from a Python that is not on this node";
    return NULL;
}

int environment_check(struct task *task, char *const *environment)
{
    static const char *const names[] = {"VIRTUAL_ENV", "CONDA_PREFIX"};
    for (size_t i = 0; i < TG_COUNT(names); i++) {
        const char *folder = variables_get(environment, names[i]);
        if (!folder || !folder[0])
            continue;
        account_enter(task->account);
        const char *missing = find_missing_part(folder, &task->arena);
        account_leave(task->account);
        if (!missing)
            continue;

        /* If even the submitter's host lacks it, there is no point in trying elsewhere. */
        Triga__TaskEnd__Outcome outcome = folder_is_from_this_host(task->spec->submitted_from)
                                              ? TRIGA__TASK_END__OUTCOME__FAILED
                                              : TRIGA__TASK_END__OUTCOME__NODE_FAULT;
        return task_fail(task, outcome, "missing_environment",
                         "the environment %s (%s) %s; install it there, choose another node with "
                         "--on node=NAME, or deactivate it before submitting",
                         folder, names[i], missing);
    }
    return 0;
}
