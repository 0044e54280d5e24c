/* sysfs.h - the kernel's attribute files, each of which holds one short value. */
#pragma once

#include <glob.h>
#include <stdint.h>

#include "common/error.h"

/* Returned by value. It is "" if the attribute cannot be read, and ends before any newline. */
struct sysfs_text {
    char text[96];
};

struct sysfs_text sysfs_text(const char *folder, const char *name);

/* In decimal, or in hexadecimal after 0x. */
int sysfs_number(const char *folder, const char *name, uint64_t *value, struct tg_error *err);

int sysfs_write(const char *folder, const char *name, struct tg_error *err, const char *format, ...)
    TG_PRINTF(4, 5);

/* The folders below the root that match the pattern, for the caller to pass to globfree(). */
glob_t sysfs_folders(const char *root, const char *pattern);

/* The first of those whose attribute `name` matches the other pattern; NULL if there is none. The
 * caller frees it. */
char *sysfs_find(const char *root, const char *pattern, const char *name,
                 const char *value_pattern);
