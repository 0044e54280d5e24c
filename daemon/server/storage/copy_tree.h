/* copy_tree.h - copying the daemon's files while it may be writing them. */
#pragma once

#include <stdint.h>

#include "common/error.h"

struct copy_totals {
    uint64_t files;
    uint64_t bytes;
};

/* Copies a file, or a folder with its folders and regular files, less partial uploads. What is
 * missing, or goes meanwhile, is no error. Follows no links, and does not sync. */
int copy_tree(const char *from, const char *to, struct copy_totals *totals, struct tg_error *err);

/* If root runs this, the tree gets the owner and the group of `model`. */
int copy_tree_give(const char *path, const char *model, struct tg_error *err);
