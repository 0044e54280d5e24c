#include "agents/devices/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/fs.h"

struct sysfs_text sysfs_text(const char *folder, const char *name)
{
    struct sysfs_text value = {""};
    char *path = tg_format("%s/%s", folder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return value;
    if (read(fd, value.text, sizeof value.text - 1) > 0)
        value.text[strcspn(value.text, "\n")] = '\0';
    close(fd);
    return value;
}

int sysfs_number(const char *folder, const char *name, uint64_t *value, struct tg_error *err)
{
    struct sysfs_text number = sysfs_text(folder, name);
    char *end;
    *value = strtoull(number.text, &end, 0);
    if (end == number.text || *end)
        return tg_fail(err, EIO, "cannot read a number from %s/%s", folder, name);
    return 0;
}

int sysfs_write(const char *folder, const char *name, struct tg_error *err, const char *format, ...)
{
    char value[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);

    char *path = tg_format("%s/%s", folder, name);
    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    int status = 0;
    if (fd < 0 || tg_write_all(fd, value, strlen(value)) < 0)
        status = tg_fail_errno(err, "cannot write %s to %s", value, path);
    if (fd >= 0)
        close(fd);
    free(path);
    return status;
}

glob_t sysfs_folders(const char *root, const char *pattern)
{
    glob_t folders = {0};
    char *whole = tg_format("%s%s", root, pattern);
    glob(whole, GLOB_ONLYDIR, NULL, &folders);
    free(whole);
    return folders;
}

char *sysfs_find(const char *root, const char *pattern, const char *name, const char *value_pattern)
{
    char *found = NULL;
    glob_t folders = sysfs_folders(root, pattern);
    for (size_t i = 0; !found && i < folders.gl_pathc; i++)
        if (fnmatch(value_pattern, sysfs_text(folders.gl_pathv[i], name).text, 0) == 0)
            found = tg_strdup(folders.gl_pathv[i]);
    globfree(&folders);
    return found;
}
