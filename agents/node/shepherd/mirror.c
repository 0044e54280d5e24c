#include "agents/node/shepherd/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/text.h"

enum {
    STEP_BYTES = 32 << 20
};

/* Something to be copied. It is held by a descriptor, so that what was judged is what is read,
 * however its path changes meanwhile. */
struct original {
    const char *path;
    int fd; /* O_PATH */
    struct stat info;
    bool is_behind_link;
};

struct fd_path {
    char text[32];
};

static struct fd_path path_of(int fd)
{
    struct fd_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

char *mirror_locate(int fd, struct tg_arena *arena)
{
    char path[PATH_MAX];
    ssize_t length = readlink(path_of(fd).text, path, sizeof path);
    return tg_arena_memdup(arena, path, length > 0 ? (size_t)length : 0);
}

static const struct account *writer(const struct mirror *mirror)
{
    return mirror->to_private ? NULL : mirror->account;
}

static int copy_contents(const struct mirror *mirror, int from_fd, int to_fd)
{
    for (bool is_first = true;; is_first = false) {
        account_enter(mirror->account);
        bool cloned = is_first && ioctl(to_fd, FICLONE, from_fd) == 0;
        ssize_t sent = cloned ? 0 : sendfile(to_fd, from_fd, NULL, STEP_BYTES);
        account_leave(mirror->account);
        if (sent <= 0)
            return (int)sent;
        if (!mirror->go_on(mirror->context)) {
            errno = ECANCELED;
            return -1;
        }
    }
}

static int copy_to(const struct mirror *mirror, int from_fd, const char *to, mode_t mode)
{
    account_enter(writer(mirror));
    int to_fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & S_IXUSR ? 0777 : 0666);
    account_leave(writer(mirror));
    if (to_fd < 0)
        return errno == EEXIST ? 0 : -1;
    int status = copy_contents(mirror, from_fd, to_fd);
    int cause = errno;
    close(to_fd);
    if (status < 0) {
        account_enter(writer(mirror));
        unlink(to);
        account_leave(writer(mirror));
    }
    errno = cause;
    return status;
}

/* A file with other names, or behind a link, may be changed through them. */
static bool link_to(const struct mirror *mirror, const struct original *file, const char *to)
{
    if (!mirror->may_link || file->is_behind_link || file->info.st_nlink != 1)
        return false;
    account_enter(writer(mirror));
    bool linked = linkat(AT_FDCWD, path_of(file->fd).text, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0;
    account_leave(writer(mirror));
    return linked;
}

static int copy_file(const struct mirror *mirror, const struct original *file, const char *to,
                     struct tg_error *err)
{
    account_enter(mirror->account);
    int fd = open(path_of(file->fd).text, O_RDONLY | O_CLOEXEC);
    account_leave(mirror->account);
    if (fd < 0) {
        mirror->left_out(mirror->context, file->path, strerror(errno));
        return 0;
    }
    int status = link_to(mirror, file, to) ? 0 : copy_to(mirror, fd, to, file->info.st_mode);
    if (status < 0)
        tg_error_set_errno(err, "cannot copy %s", file->path);
    close(fd);
    return status;
}

static int make_folders(const struct mirror *mirror, const char *to,
                        int (*make)(const char *path, mode_t mode, struct tg_error *err),
                        struct tg_error *err)
{
    account_enter(writer(mirror));
    int status = make(to, 0777, err);
    account_leave(writer(mirror));
    return status;
}

static bool is_fenced_in(const struct mirror *mirror, int fd)
{
    if (!mirror->fence || strcmp(mirror->fence, "/") == 0)
        return true;
    struct tg_arena arena = {0};
    const char *path = mirror_locate(fd, &arena);
    size_t length = strlen(mirror->fence);
    bool inside = length > 0 && tg_text_starts_with(path, mirror->fence) &&
                  (path[length] == '/' || path[length] == '\0');
    tg_arena_fini(&arena);
    return inside;
}

static bool is_avoided(const struct mirror *mirror, const struct stat *folder)
{
    struct stat avoided;
    return mirror->avoid && stat(mirror->avoid, &avoided) == 0 &&
           avoided.st_dev == folder->st_dev && avoided.st_ino == folder->st_ino;
}

/* Returns why it cannot be copied, or NULL. */
static const char *take_hold(const struct mirror *mirror, const FTSENT *entry,
                             struct original *original)
{
    struct stat own;
    account_enter(mirror->account);
    *original = (struct original){entry->fts_path, .fd = open(entry->fts_path, O_PATH | O_CLOEXEC)};
    bool found = original->fd >= 0 && fstat(original->fd, &original->info) == 0 &&
                 lstat(entry->fts_path, &own) == 0;
    account_leave(mirror->account);
    if (!found)
        return strerror(errno);
    original->is_behind_link = S_ISLNK(own.st_mode);
    if (!is_fenced_in(mirror, original->fd))
        return "a link leads out of the job's folder";
    if (S_ISDIR(original->info.st_mode))
        return entry->fts_info == FTS_D ? NULL : "it is a link to a folder";
    return S_ISREG(original->info.st_mode) ? NULL : "it is neither a file nor a folder";
}

static int copy_entry(const struct mirror *mirror, FTS *walk, FTSENT *entry, const char *to,
                      struct tg_error *err)
{
    if (!mirror->go_on(mirror->context))
        return tg_fail(err, ECANCELED, "the copy was interrupted");
    if (entry->fts_info == FTS_DP)
        return 0;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
        mirror->left_out(mirror->context, entry->fts_path, strerror(entry->fts_errno));
        return 0;
    }

    struct original original;
    const char *objection = take_hold(mirror, entry, &original);
    if (objection)
        mirror->left_out(mirror->context, entry->fts_path, objection);
    int status;
    if (objection || is_avoided(mirror, &original.info))
        status = fts_set(walk, entry, FTS_SKIP);
    else if (S_ISDIR(original.info.st_mode))
        status = make_folders(mirror, to, tg_make_folders, err);
    else if (entry->fts_level == 0 && make_folders(mirror, to, tg_make_parent_folders, err) < 0)
        status = -1;
    else
        status = copy_file(mirror, &original, to, err);
    if (original.fd >= 0)
        close(original.fd);
    return status;
}

static FTSENT *next_entry(const struct mirror *mirror, FTS *walk)
{
    account_enter(mirror->account);
    FTSENT *entry = fts_read(walk);
    account_leave(mirror->account);
    return entry;
}

int mirror_copy(const struct mirror *mirror, const char *from, const char *to, struct tg_error *err)
{
    char *roots[] = {(char *)from, NULL};
    account_enter(mirror->account);
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    account_leave(mirror->account);
    if (!walk)
        return tg_fail_errno(err, "cannot read %s", from);

    int status = 0;
    for (FTSENT *entry; status == 0 && (entry = next_entry(mirror, walk));) {
        const char *below = entry->fts_path + strlen(from);
        char *copy = entry->fts_level == 0 ? tg_strdup(to) : tg_format("%s/%s", to, below);
        status = copy_entry(mirror, walk, entry, copy, err);
        free(copy);
    }
    fts_close(walk);
    return status;
}
