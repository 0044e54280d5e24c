/* Preloaded, this hands what Linux would do for a Zynq's files to tests/e2e/zynq.py, which listens
 * at ROOT/kernel. It acts only on paths below a ROOT that is named mock-zynq. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define ROOT "/mock-zynq/"

/* The answer is the call's result, or less than zero for an errno. */
static int ask(const char *call, const char *path, const void *data, size_t size)
{
    int root_length = (int)(strstr(path, ROOT) - path + strlen(ROOT));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%.*skernel", root_length, path);
    char question[PATH_MAX];
    int length = snprintf(question, sizeof question, "%s %s %.*s", call, path + root_length,
                          (int)size, (const char *)data);

    int answer;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        send(fd, question, (size_t)length, 0) < 0 ||
        TEMP_FAILURE_RETRY(recv(fd, &answer, sizeof answer, 0)) != sizeof answer)
        abort();
    close(fd);
    errno = answer < 0 ? -answer : errno;
    return answer < 0 ? -1 : answer;
}

static bool is_below(int fd, const char *prefix, char path[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return strstr(path, prefix) != NULL;
}

int mkdir(const char *path, mode_t mode)
{
    return strstr(path, ROOT "sys/") ? ask("mkdir", path, "", 0) : mkdirat(AT_FDCWD, path, mode);
}

int rmdir(const char *path)
{
    return strstr(path, ROOT "sys/") ? ask("rmdir", path, "", 0)
                                     : unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    char path[PATH_MAX];
    if (!is_below(fd, ROOT, path))
        return syscall(SYS_write, fd, buf, n);
    return ask("write", path, buf, n) < 0 ? -1 : (ssize_t)n;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    char path[PATH_MAX];
    if (nbytes != sizeof(int) || !is_below(fd, ROOT "dev/", path))
        return syscall(SYS_read, fd, buf, nbytes);
    return ask("read", path, "", 0);
}

int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    char path[PATH_MAX];
    struct timespec limit = {timeout / 1000, timeout % 1000 * 1000000L};
    if (nfds != 1 || !is_below(fds->fd, ROOT "dev/", path))
        return ppoll(fds, nfds, timeout < 0 ? NULL : &limit, NULL);
    int ready = ask("poll", path, "", 0);
    fds->revents = ready > 0 ? POLLIN : 0;
    return ready;
}
