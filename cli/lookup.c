/* lookup.c - proto/lookup.h for a statically linked program. getent(1) comes with the C library,
 * and knows all that the system does: /etc/hosts, DNS, mDNS and directories. */
#include "proto/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GETENT "/usr/bin/getent"

/* Returns an errno value. */
static int start_getent(const char *name, int output_fd, pid_t *pid)
{
    char *argv[] = {GETENT, "--no-idn", "ahosts", (char *)name, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    int result = posix_spawn(pid, GETENT, &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

/* Each address has a line for each kind of socket: "192.0.2.1   STREAM head". */
static void read_addresses(FILE *lines, struct lookup *found)
{
    char line[512];
    while (found->count < LOOKUP_MAX_ADDRESSES && fgets(line, sizeof line, lines))
        if (strstr(line, " STREAM"))
            snprintf(found->addresses[found->count++], INET6_ADDRSTRLEN, "%.*s",
                     (int)strcspn(line, " "), line);
}

int lookup_host(const char *name, struct lookup *found, struct tg_error *err)
{
    *found = (struct lookup){0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return tg_fail_errno(err, "cannot look up %s", name);
    pid_t pid;
    int result = start_getent(name, ends[1], &pid);
    close(ends[1]);
    FILE *lines = fdopen(ends[0], "r");
    if (!lines)
        abort(); /* out of memory */
    read_addresses(lines, found);
    fclose(lines);
    if (result != 0)
        return tg_fail(err, EHOSTUNREACH, "cannot run " GETENT " to look up %s: %s", name,
                       strerror(result));
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return found->count > 0 ? 0 : tg_fail(err, EHOSTUNREACH, "cannot find the host %s", name);
}
