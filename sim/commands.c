#include "sim/commands.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"

int command_take_output(const char *path, const char **output, struct tg_error *err)
{
    /* The new file takes the old one's name, which must not happen to a link or a device. */
    struct stat existing;
    if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return tg_fail(err, EINVAL, "%s is a folder, link or device; name a plain file", path);

    char *folder = tg_format("%.*s.", (int)(basename(path) - path), path);
    int status = access(folder, W_OK) < 0 ? tg_fail_errno(err, "cannot write %s", path) : 0;
    free(folder);
    *output = path;
    return status;
}
