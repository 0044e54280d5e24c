#include "sim/commands.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"

int command_take_output(const char *path, const char **output, struct tg_error *err)
{
    struct stat existing;
    if (stat(path, &existing) == 0 && S_ISDIR(existing.st_mode))
        return tg_fail(err, EINVAL, "%s is a folder; name a file", path);

    char *folder = tg_format("%.*s.", (int)(basename(path) - path), path);
    int status = access(folder, W_OK) < 0 ? tg_fail_errno(err, "cannot write %s", path) : 0;
    free(folder);
    *output = path;
    return status;
}
