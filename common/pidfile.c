#include "common/pidfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* A POSIX record lock: children do not inherit it, and it can be looked at without taking it. */
static const struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

static pid_t holder_of(int fd)
{
    struct flock lock = whole_file;
    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

int tg_pidfile_claim(const char *path, struct tg_error *err)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0)
        return tg_fail_errno(err, "cannot create %s", path);
    if (fcntl(fd, F_SETLK, &whole_file) < 0)
        tg_error_set(err, EEXIST, "process %d is running already, and holds %s", (int)holder_of(fd),
                     path);
    else if (ftruncate(fd, 0) < 0 || dprintf(fd, "%d\n", (int)getpid()) < 0)
        tg_error_set_errno(err, "cannot write %s", path);
    else
        return 0;
    close(fd);
    return -1;
}

pid_t tg_pidfile_holder(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    pid_t pid = holder_of(fd);
    close(fd);
    return pid;
}
