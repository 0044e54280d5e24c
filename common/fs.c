#include "common/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/units.h"

enum {
    READ_BYTES = 64 * 1024
};

static int fail_too_large(const char *path, uint64_t limit_bytes, struct tg_error *err)
{
    return tg_fail(err, EFBIG, "%s is larger than the limit of %s", path,
                   tg_size_text(limit_bytes).text);
}

static int read_to_end(int fd, const char *path, uint64_t limit_bytes, struct tg_buffer *out,
                       struct tg_error *err)
{
    struct stat info;
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && (uint64_t)info.st_size > limit_bytes)
        return fail_too_large(path, limit_bytes, err);

    /* Pipes and the files of /proc state no size, so count as well. */
    for (uint64_t total = 0; total <= limit_bytes;) {
        size_t before = out->size;
        char *space = tg_buffer_extend(out, READ_BYTES);
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, space, READ_BYTES));
        tg_buffer_truncate(out, before + (got > 0 ? (size_t)got : 0));
        if (got < 0)
            return tg_fail_errno(err, "cannot read %s", path);
        if (got == 0)
            return 0;
        total += (uint64_t)got;
    }
    return fail_too_large(path, limit_bytes, err);
}

int tg_read_file(const char *path, uint64_t limit_bytes, struct tg_buffer *out,
                 struct tg_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open %s", path);
    int status = read_to_end(fd, path, limit_bytes, out, err);
    close(fd);
    return status;
}

int tg_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (wrote < 0)
            return -1;
        done += (size_t)wrote;
    }
    return 0;
}

static int write_file(const char *path, const void *data, size_t size, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    if (fd < 0)
        return -1;
    int status = tg_write_all(fd, data, size);
    return close(fd) < 0 ? -1 : status;
}

int tg_replace_file(const char *path, const void *data, size_t size, mode_t mode,
                    struct tg_error *err)
{
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return tg_fail(err, EINVAL, "%s is a folder, a device or a pipe; name a plain file", path);

    /* The draft's name does not grow from the file's, which may be as long as a name can be. */
    char *folder = tg_strdup(path);
    char *draft = tg_format("%s/.triga-%d.tmp", dirname(folder), (int)gettid());
    int status = 0;
    if (write_file(draft, data, size, mode) < 0 || rename(draft, path) < 0) {
        status = tg_fail_errno(err, "cannot write %s", path);
        unlink(draft);
    }
    free(draft);
    free(folder);
    return status;
}

int tg_check_output_path(const char *path, struct tg_error *err)
{
    struct stat old;
    if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return tg_fail(err, EINVAL, "%s is a folder, link or device; name a plain file", path);
    return 0;
}

int tg_sync_path(const char *path, struct tg_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open %s", path);
    int status = fsync(fd) < 0 ? tg_fail_errno(err, "cannot sync %s", path) : 0;
    close(fd);
    return status;
}

static bool make_folder(const char *path, mode_t mode)
{
    struct stat info;
    if (mkdir(path, mode) == 0)
        return true;
    return errno == EEXIST && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

int tg_make_folders(const char *path, mode_t mode, struct tg_error *err)
{
    if (make_folder(path, mode))
        return 0;
    if (errno == ENOENT && strchr(path, '/')) {
        if (tg_make_parent_folders(path, mode, err) < 0)
            return -1;
        if (make_folder(path, mode))
            return 0;
    }
    return tg_fail_errno(err, "cannot create the folder %s", path);
}

int tg_make_parent_folders(const char *path, mode_t mode, struct tg_error *err)
{
    char *copy = tg_strdup(path);
    int status = tg_make_folders(dirname(copy), mode, err);
    free(copy);
    return status;
}

int tg_remove_tree(const char *path, struct tg_error *err)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return tg_fail_errno(err, "cannot remove %s", path);

    int status = 0;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_path, 0700);
        else if (remove(entry->fts_path) < 0 && errno != ENOENT && status == 0)
            status = tg_fail_errno(err, "cannot remove %s", entry->fts_path);
    }
    fts_close(walk);
    return status;
}

bool tg_path_stays_inside(const char *path)
{
    if (path[0] == '\0' || path[0] == '/')
        return false;
    while (*path) {
        size_t length = strcspn(path, "/");
        if (length == 2 && path[0] == '.' && path[1] == '.')
            return false;
        path += length + (path[length] == '/');
    }
    return true;
}

char *tg_sibling_program(const char *name)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return tg_strdup(name);
    return tg_format("%s/%s", dirname(self), name);
}
