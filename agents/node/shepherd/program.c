#include "agents/node/shepherd/program.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/node/shepherd/environment.h"
#include "agents/node/shepherd/variables.h"

enum {
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127,
};

static const char default_path[] = "/usr/local/bin:/usr/bin:/bin";

static bool is_file(int folder_fd, const char *path)
{
    struct stat info;
    return fstatat(folder_fd, path, &info, 0) == 0 && !S_ISDIR(info.st_mode);
}

/* As a shell does: the first match that is executable, or else the first match, or NULL. */
static const char *search(const char *name, const char *path, int folder_fd, struct tg_arena *arena)
{
    const char *first = NULL;
    for (const char *rest = path;; rest++) {
        int length = (int)strcspn(rest, ":");
        const char *file = length ? tg_arena_format(arena, "%.*s/%s", length, rest, name) : name;
        if (is_file(folder_fd, file)) {
            if (faccessat(folder_fd, file, X_OK, AT_EACCESS) == 0)
                return file;
            first = first ? first : file;
        }
        rest += length;
        if (!*rest)
            return first;
    }
}

static int refuse(struct task *task, int exit_code, const char *program, const char *why)
{
    task->end.exit_code = exit_code;
    bool lacks_files = exit_code == EXIT_NOT_FOUND && task->end.scratch;
    return task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "cannot_start", "cannot run %s: %s%s",
                     program, why,
                     lacks_files ? "; its scratch folder holds only what --input names" : "");
}

static void explain_failure(struct task *task, const struct launch *launch,
                            const struct tg_error *err)
{
    const char *program = launch->program;
    if (err->code == EAGAIN || err->code == ENOMEM || err->code == EMFILE || err->code == ENFILE)
        task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "cannot_start", "%s", err->message);
    else if (err->code == ENOENT && is_file(launch->folder_fd, program))
        refuse(task, EXIT_NOT_RUNNABLE, program,
               "its interpreter is missing; check its #! line, also for a Windows line ending");
    else if (err->code == ENOEXEC)
        refuse(task, EXIT_NOT_RUNNABLE, program,
               "it is not a program for this machine; a script needs a #! line");
    else if (err->code == ENOENT || err->code == ENOTDIR)
        refuse(task, EXIT_NOT_FOUND, program, strerror(err->code));
    else
        refuse(task, EXIT_NOT_RUNNABLE, program, strerror(err->code));
}

struct launch program_launch(struct task *task, const struct feed *feed,
                             const Triga__Terminal *terminal)
{
    return (struct launch){
        .environment = environment_build(task, terminal),
        .account = task->account,
        .umask = task->spec->file_mask_case ? task->spec->umask : 022,
        .input_fd = feed->read_fd,
        .screen_fd = feed->is_terminal ? feed->write_fd : 0,
        .extra_fd = -1,
    };
}

int program_start(struct task *task, struct launch *launch, struct child *child)
{
    const char *name = launch->arguments[0] ? launch->arguments[0] : "";
    const char *path = variables_get(launch->environment, "PATH");
    account_enter(task->account);
    launch->program = strchr(name, '/') ? name
                                        : search(name, path ? path : default_path,
                                                 launch->folder_fd, &task->arena);
    account_leave(task->account);
    if (!launch->program)
        return refuse(task, EXIT_NOT_FOUND, name, "command not found in the job's PATH");

    struct tg_error err;
    if (child_start(child, launch, &err) == 0)
        return 0;
    account_enter(task->account);
    explain_failure(task, launch, &err);
    account_leave(task->account);
    return -1;
}
