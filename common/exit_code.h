/* exit_code.h - how a process ended, as a shell gives it. */
#pragma once

#include <sys/wait.h>

/* `status` is from wait(). */
static inline int tg_exit_code(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
