/* ignore.h - the rules of .trigaignore files, which are written like those of .gitignore.
 *
 * A rule with a slash before its end is anchored to its file's folder; any other matches a name at
 * any depth. A final slash matches only folders, "**" any number of folders, and "!" takes a path
 * back. The last rule that matches decides. Paths here are relative, with single slashes. */
#pragma once

#include <stdbool.h>

#include "common/arena.h"
#include "common/array.h"

#define IGNORE_FILE_NAME ".trigaignore"

/* A zeroed list is empty. Lowering `rules.count` drops the latest rules. */
struct ignore_list {
    TG_ARRAY(struct ignore_rule *) rules;
    struct tg_arena arena;
};

void ignore_fini(struct ignore_list *list);

/* The rules will apply to the paths below `base`, which may be "". */
void ignore_add_text(struct ignore_list *list, const char *base, const char *text);

/* The same for the .trigaignore in `folder`, if it has one. */
int ignore_add_folder(struct ignore_list *list, const char *base, const char *folder,
                      struct tg_error *err);

bool ignore_matches(const struct ignore_list *list, const char *path, bool is_folder);
