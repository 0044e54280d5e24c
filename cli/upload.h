/* upload.h - files on their way to the daemon's store, and the manifest that lists them.
 * Everything lives in the cli's arena, and strings that are passed in are borrowed. */
#pragma once

#include <sys/stat.h>

#include "cli/cli.h"
#include "proto/transfer.h"

struct upload {
    struct cli *cli;
    Triga__Manifest manifest;
    size_t n_items;
    struct transfer_item *items;
};

void upload_init(struct upload *upload, struct cli *cli);

/* Fills in `info`, and fails unless the path leads to an ordinary file. */
int upload_check_regular(const char *source, struct stat *info, struct tg_error *err);

/* Reads the file at `source`, which the manifest will call `name`. If it cannot be read, nothing
 * is added and the error's code is EINVAL. */
Triga__File *upload_add_file(struct upload *upload, const char *source, const char *name,
                             struct tg_error *err);

/* The same, for a file that many jobs use unchanged: its digest is kept in a memo. */
Triga__File *upload_add_familiar_file(struct upload *upload, const char *source, const char *name,
                                      struct tg_error *err);

void upload_add_empty_folder(struct upload *upload, const char *name);

/* Stores the files and the manifest, and returns the manifest's digest. */
char *upload_store(struct upload *upload, struct tg_error *err);
