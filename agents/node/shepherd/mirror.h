/* mirror.h - copying a file or a folder, keeping executable bits and empty folders. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

struct mirror {
    bool may_link;     /* Nothing will change the originals, so a hard link will do for a copy. */
    const char *avoid; /* a folder never to enter, or NULL */

    /* Called between files and within large ones. False ends the copy with ECANCELED. */
    bool (*go_on)(void *context);

    /* Told of what cannot be copied as a plain file or folder, such as a socket. */
    void (*left_out)(void *context, const char *path, const char *why);
    void *context;
};

/* Links are followed, except those to folders that are found below `from`. Files that exist
 * already at the destination stay as they are. Creates the parents of `to`. */
int mirror_copy(const struct mirror *mirror, const char *from, const char *to,
                struct tg_error *err);
