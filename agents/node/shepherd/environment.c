#include "agents/node/shepherd/environment.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/devices/fpga/board_spec.h"
#include "agents/devices/onnx_runtime.h"
#include "agents/node/shepherd/conventions.h"
#include "common/macros.h"
#include "proto/folder.h"
#include "proto/tasks.h"

enum {
    ADDED_VARIABLES = 15
};

/* The place of the variable that `text` names or assigns; the final NULL if there is none. */
static size_t place_of(char *const *environment, const char *text)
{
    size_t length = strcspn(text, "=");
    size_t i = 0;
    while (environment[i] &&
           (strncmp(environment[i], text, length) != 0 || environment[i][length] != '='))
        i++;
    return i;
}

static void put(char **environment, char *assignment)
{
    environment[place_of(environment, assignment)] = assignment;
}

static void put_all(char **environment, char *const *assignments)
{
    for (; *assignments; assignments++)
        put(environment, *assignments);
}

static void put_submitted(struct task *task, char **environment)
{
    for (size_t i = 0; i < task->spec->n_environment; i++) {
        const char *text = bytes_text(task->spec->environment[i]);
        const char *equals = strchr(text, '=');
        if (equals)
            put(environment, tg_arena_format(&task->arena, "%.*s=%s", (int)(equals - text), text,
                                             task_expand(task, bytes_of(equals + 1))));
    }
}

static char *granted_devices(const Triga__Start *start, struct tg_arena *arena)
{
    char *text = "TRIGA_DEVICES=";
    for (size_t i = 0; i < start->n_grants; i++)
        text = tg_arena_format(arena, "%s%s%s", text, i ? "," : "", start->grants[i]->device);
    return text;
}

static const char *visible_gpus(const Triga__Assignment *assignment)
{
    const Triga__Containment *terms = assignment->containment;
    return terms && terms->gpus[0] ? terms->gpus : assignment->gpus;
}

char **environment_build(struct task *task, const Triga__Terminal *terminal)
{
    const Triga__Assignment *assignment = task->assignment;
    struct tg_arena *arena = &task->arena;
    char **environment = tg_arena_calloc(
        arena, task->spec->n_environment + ADDED_VARIABLES + CONVENTIONS_MOST + 1, sizeof(char *));

    const char *home = task->account ? task->account->home : bytes_text(assignment->home);
    put(environment, tg_arena_format(arena, "HOME=%s", home));
    put(environment, tg_arena_format(arena, "USER=%s", bytes_text(assignment->user)));
    put(environment, tg_arena_format(arena, "OMP_NUM_THREADS=%" PRIu32, task_threads(task)));
    put(environment, "PYTHONUNBUFFERED=1");
    put_all(environment, conventions_defaults(task));

    put_submitted(task, environment);

    put_all(environment, conventions_facts(task));
    if (terminal && terminal->type.len > 0)
        put(environment, tg_arena_format(arena, "TERM=%s", bytes_text(terminal->type)));
    int64_t index = tasks_index(task->spec, task->number);
    put(environment, tg_arena_format(arena, "TRIGA_JOB_ID=%" PRIu64, assignment->start->job));
    put(environment, tg_arena_format(arena, "TRIGA_INDEX=%" PRId64, index));
    put(environment, tg_arena_format(arena, "TRIGA_DEVICE=%s", assignment->start->device_type));
    if (assignment->start->n_grants > 0)
        put(environment, granted_devices(assignment->start, arena));
    put(environment, tg_arena_format(arena, "CUDA_VISIBLE_DEVICES=%s", visible_gpus(assignment)));
    if (assignment->board[0])
        put(environment, tg_arena_format(arena, BOARD_VARIABLE "=%s", assignment->board));
    put(environment, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    if (assignment->onnx_library.len > 0 && task->spec->kind == TRIGA__JOB_SPEC__KIND__INFER)
        put(environment, tg_arena_format(arena, ONNX_RUNTIME_VARIABLE "=%s",
                                         bytes_text(assignment->onnx_library)));
    if (task->tap->path)
        put(environment, tg_arena_format(arena, "TRIGA_PROGRESS=%s", task->tap->path));
    if (task->spec->grace_s > 0)
        put(environment,
            tg_arena_format(arena, "TRIGA_CHECKPOINT_DIR=%s", task->paths->checkpoint));
    return environment;
}

const char *environment_get(char *const *environment, const char *name)
{
    const char *assignment = environment[place_of(environment, name)];
    return assignment ? assignment + strlen(name) + 1 : NULL;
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
        const char *folder = environment_get(environment, names[i]);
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
