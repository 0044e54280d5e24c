/* fs.h - whole files and folders. Every call blocks. Errors name the path. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/buffer.h"
#include "common/error.h"

/* Appends the file to `out`. A file over the limit fails with EFBIG. */
int tg_read_file(const char *path, uint64_t limit_bytes, struct tg_buffer *out,
                 struct tg_error *err);

/* Readers see the old contents or the new, never a part. Does not sync. The umask applies.
 * Refuses to take the place of such a thing as /dev/null, which root could. A link is replaced,
 * and never written through. */
int tg_replace_file(const char *path, const void *data, size_t size, mode_t mode,
                    struct tg_error *err);

/* For a file that the user names as an output. They would expect a link to be followed, so one is
 * refused, like anything else that is there and is not a plain file. */
int tg_check_output_path(const char *path, struct tg_error *err);

/* Sets errno on failure, like write(). */
int tg_write_all(int fd, const void *data, size_t size);

/* Makes a file's contents, or a folder's entries, survive a power cut. */
int tg_sync_path(const char *path, struct tg_error *err);

int tg_make_folders(const char *path, mode_t mode, struct tg_error *err); /* as mkdir -p */
int tg_make_parent_folders(const char *path, mode_t mode, struct tg_error *err);

/* As rm -rf, read-only folders included. Follows no links. A missing path is no error. */
int tg_remove_tree(const char *path, struct tg_error *err);

/* True if the path is relative and has no ".." part, so that it names something inside the
 * folder that it starts from, links aside. */
bool tg_path_stays_inside(const char *path);

/* The path of a program in the same folder as this one, for the caller to free. */
char *tg_sibling_program(const char *name);
