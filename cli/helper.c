#include "cli/helper.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "common/array.h"
#include "common/fs.h"
#include "common/text.h"

bool helper_is_installed(const char *program)
{
    char *path = tg_sibling_program(program);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* Returns its status as waitpid() gives it, or -1. */
static int run_into(char *const *argv, int output_fd, int error_fd, struct tg_error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, error_fd, STDERR_FILENO);
    pid_t pid;
    int code = posix_spawn(&pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (code != 0)
        return tg_fail(err, EIO, "cannot start %s: %s", argv[0], strerror(code));
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

static void read_back(int fd, struct tg_buffer *output)
{
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    if (pread(fd, tg_buffer_extend(output, size), size, 0) != (ssize_t)size)
        tg_buffer_truncate(output, 0);
}

/* The first line with the program's name, or else the first line. What comes before it, such as
 * the traceback of a user's environment, is shown. */
static char *find_complaint(const char *program, char *text)
{
    char *line = text;
    while (line && !(tg_text_starts_with(line, program) && strstr(line, ": ")))
        line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    if (!line)
        return text;
    while (text < line) {
        char *safe = tg_text_printable(strsep(&text, "\n"));
        fprintf(stderr, "%s\n", safe);
        free(safe);
    }
    return strstr(line, ": ") + 2;
}

static void explain_failure(const char *program, int status, int error_fd, struct tg_error *err)
{
    struct tg_buffer said = {0};
    read_back(error_fd, &said);
    if (said.size == 0 || !WIFEXITED(status)) {
        tg_error_set(err, EIO, "%s failed: %s", program,
                     WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no answer");
    } else {
        char *complaint = find_complaint(program, said.data);
        tg_error_set(err, WEXITSTATUS(status) == EXIT_REFUSED ? EINVAL : EIO, "%s",
                     strsep(&complaint, "\n"));
    }
    tg_buffer_fini(&said);
}

int helper_run(char *const *argv, struct tg_buffer *output, struct tg_error *err)
{
    int output_fd = memfd_create("output", MFD_CLOEXEC);
    int error_fd = memfd_create("error", MFD_CLOEXEC);
    int status = output_fd < 0 || error_fd < 0 ? tg_fail_errno(err, "cannot start %s", argv[0])
                                               : run_into(argv, output_fd, error_fd, err);
    if (status == 0)
        read_back(output_fd, output);
    else if (status > 0)
        explain_failure(basename(argv[0]), status, error_fd, err);
    close(output_fd);
    close(error_fd);
    return status == 0 ? 0 : -1;
}

json_t *helper_ask(char *const *argv, struct tg_error *err)
{
    struct tg_buffer output = {0};
    int status = helper_run(argv, &output, err);
    json_t *answer = status == 0 ? json_loads(tg_buffer_text(&output), 0, NULL) : NULL;
    if (status == 0 && !answer)
        tg_error_set(err, EIO, "%s failed: it gave no answer", basename(argv[0]));
    tg_buffer_fini(&output);
    return answer;
}

json_t *helper_ask_sibling(const char *program, const char *const *arguments, struct tg_error *err)
{
    TG_ARRAY(char *) argv = {0};
    TG_PUSH(&argv, tg_sibling_program(program));
    for (; *arguments; arguments++)
        TG_PUSH(&argv, (char *)*arguments);
    TG_PUSH(&argv, NULL);
    json_t *answer = helper_ask(argv.items, err);
    free(argv.items[0]);
    TG_ARRAY_FREE(&argv);
    return answer;
}
