/* memo.h - answers that depend only on some words and files, kept between runs in the user's cache
 * folder. Reading and hashing a model takes longer than running it on a photo.
 *
 * A file counts as unchanged while its inode, size and times are. At most 256 answers are kept,
 * and a memo that cannot be read or written only costs time. */
#pragma once

#include <stdbool.h>

#include "common/arena.h"
#include "common/buffer.h"
#include "common/json.h"

/* Zeroed, it depends on nothing yet. */
struct memo {
    struct tg_buffer grounds;
    bool is_unsafe; /* A file could change unnoticed. */
    struct tg_arena arena;
};

void memo_add_word(struct memo *memo, const char *word);
void memo_add_file(struct memo *memo, const char *path);

json_t *memo_recall(struct memo *memo); /* a new value, or NULL */
void memo_keep(struct memo *memo, json_t *answer);

void memo_fini(struct memo *memo);
