#include "sim/commands.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/fs.h"

int command_take_output(const char *path, const char **output, struct tg_error *err)
{
    if (tg_check_output_path(path, err) < 0)
        return -1;

    char *folder = tg_format("%.*s.", (int)(basename(path) - path), path);
    int status = access(folder, W_OK) < 0 ? tg_fail_errno(err, "cannot write %s", path) : 0;
    free(folder);
    *output = path;
    return status;
}
