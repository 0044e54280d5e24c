#include "proto/node_name.h"

#include <errno.h>
#include <string.h>

int node_name_check(const char *name, struct tg_error *err)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (length == 0 || length >= NODE_NAME_BYTES || name[length])
        return tg_fail(err, EINVAL,
                       "'%s' cannot name a node or a device; use up to %d letters, digits, dots, "
                       "dashes and underscores",
                       name, NODE_NAME_BYTES - 1);
    return 0;
}
