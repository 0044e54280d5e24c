/* mirror.h - copying a file or a folder, keeping executable bits and empty folders. */
#pragma once

#include <stdbool.h>

#include "agents/node/account.h"

struct mirror {
    const struct account *account; /* whose rights it reads with */
    bool to_private;               /* The copy is written with the shepherd's rights instead. */
    bool may_link;     /* Nothing will change the originals, so a hard link will do for a copy. */
    const char *fence; /* No link is followed out of this folder, which has none in its path. */
    const char *avoid; /* a folder never to enter, or NULL */

    /* Called between files and within large ones. False ends the copy with ECANCELED. */
    bool (*go_on)(void *context);

    /* Told of what cannot be copied as a plain file or folder, such as a socket. */
    void (*left_out)(void *context, const char *path, const char *why);
    void *context;
};

/* Links are followed, except those to folders that are found below `from`. Files that exist
 * already at the destination stay as they are. Creates the parents of `to`. It is called, and
 * calls back, with the shepherd's own rights. */
int mirror_copy(const struct mirror *mirror, const char *from, const char *to,
                struct tg_error *err);

/* Where an open file really is, with no link in the path; in the arena. Empty if it is nowhere. */
char *mirror_locate(int fd, struct tg_arena *arena);
