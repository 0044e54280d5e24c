#include "agents/node/shepherd/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/fs.h"

enum {
    STEP_BYTES = 32 << 20
};

static int copy_contents(const struct mirror *mirror, int from_fd, int to_fd)
{
    if (ioctl(to_fd, FICLONE, from_fd) == 0)
        return 0;
    for (ssize_t sent; (sent = sendfile(to_fd, from_fd, NULL, STEP_BYTES)) != 0;) {
        if (sent < 0)
            return -1;
        if (!mirror->go_on(mirror->context)) {
            errno = ECANCELED;
            return -1;
        }
    }
    return 0;
}

static int copy_to(const struct mirror *mirror, int from_fd, const char *to, mode_t mode)
{
    int to_fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & S_IXUSR ? 0777 : 0666);
    if (to_fd < 0)
        return errno == EEXIST ? 0 : -1;
    int status = copy_contents(mirror, from_fd, to_fd);
    int cause = errno;
    close(to_fd);
    if (status < 0)
        unlink(to);
    errno = cause;
    return status;
}

static int copy_file(const struct mirror *mirror, const char *from, const char *to,
                     struct tg_error *err)
{
    struct stat info;
    if (stat(from, &info) < 0 || access(from, R_OK) < 0) {
        mirror->left_out(mirror->context, from, strerror(errno));
        return 0;
    }
    if (!S_ISREG(info.st_mode)) {
        mirror->left_out(mirror->context, from,
                         S_ISDIR(info.st_mode) ? "it is a link to a folder"
                                               : "it is neither a file nor a folder");
        return 0;
    }

    /* A file with other names, or behind a link, may be changed through them. */
    struct stat own;
    bool is_private = lstat(from, &own) == 0 && S_ISREG(own.st_mode) && own.st_nlink == 1;
    if (mirror->may_link && is_private && link(from, to) == 0)
        return 0;

    int fd = open(from, O_RDONLY | O_CLOEXEC);
    int status = fd < 0 ? -1 : copy_to(mirror, fd, to, info.st_mode);
    if (status < 0)
        tg_error_set_errno(err, "cannot copy %s", from);
    if (fd >= 0)
        close(fd);
    return status;
}

static bool is_avoided(const struct mirror *mirror, const struct stat *folder)
{
    struct stat avoided;
    return mirror->avoid && stat(mirror->avoid, &avoided) == 0 &&
           avoided.st_dev == folder->st_dev && avoided.st_ino == folder->st_ino;
}

static int copy_entry(const struct mirror *mirror, FTS *walk, FTSENT *entry, const char *to,
                      struct tg_error *err)
{
    if (!mirror->go_on(mirror->context))
        return tg_fail(err, ECANCELED, "the copy was interrupted");
    switch (entry->fts_info) {
    case FTS_DP:
        return 0;
    case FTS_D:
        if (is_avoided(mirror, entry->fts_statp))
            return fts_set(walk, entry, FTS_SKIP);
        return tg_make_folders(to, 0777, err);
    case FTS_DNR:
    case FTS_ERR:
        mirror->left_out(mirror->context, entry->fts_path, strerror(entry->fts_errno));
        return 0;
    default:
        return copy_file(mirror, entry->fts_path, to, err);
    }
}

int mirror_copy(const struct mirror *mirror, const char *from, const char *to, struct tg_error *err)
{
    if (tg_make_parent_folders(to, 0777, err) < 0)
        return -1;
    char *roots[] = {(char *)from, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return tg_fail_errno(err, "cannot read %s", from);

    int status = 0;
    for (FTSENT *entry; status == 0 && (entry = fts_read(walk));) {
        const char *below = entry->fts_path + strlen(from);
        char *copy = entry->fts_level == 0 ? tg_strdup(to) : tg_format("%s/%s", to, below);
        status = copy_entry(mirror, walk, entry, copy, err);
        free(copy);
    }
    fts_close(walk);
    return status;
}
