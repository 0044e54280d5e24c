/* folder.h - telling the submitter's folder from one that merely has the same path.
 *
 * A host is known by its name and its machine id together, since either alone is often cloned.
 * A folder on a network file system is also known by the server's export and its inode number,
 * which every client of that export sees alike. */
#pragma once

#include <stdbool.h>

#include "common/arena.h"
#include "proto/job.pb-c.h"

enum folder_verdict {
    FOLDER_SAME,      /* The path leads to that very folder. */
    FOLDER_MISSING,   /* It was on this host, and is gone. */
    FOLDER_ELSEWHERE, /* What has its path here, if anything does, is another folder. */
};

/* The current directory, in the arena; NULL if it has been deleted. */
Triga__Folder *folder_current(struct tg_arena *arena, struct tg_error *err);

/* Both accept NULL, which is from nowhere. folder_judge() blocks while a file server does. */
bool folder_is_from_this_host(const Triga__Folder *folder);
enum folder_verdict folder_judge(const Triga__Folder *folder);

/* True for a path on a file system that is known to be shared between hosts. */
bool folder_is_on_network(const char *path);
