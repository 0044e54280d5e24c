/* labels.h - the names of a model's classes, from UTF-8 text.
 *
 * Either there is a name for each class, one to a line, or every line starts with the number of its
 * class ("0 cat", "0: cat", "0,cat") and classes may be left out. A byte order mark, any kind of
 * line end, spaces around a name and spare blank lines make no difference. A list of the wrong
 * length is refused, because it would name every class wrongly without anyone noticing. */
#pragma once

#include "common/arena.h"

enum {
    INFER_LABELS_LIMIT_BYTES = 16 << 20
};

/* A zeroed list is empty. */
struct infer_labels {
    const char **names;
    size_t count;
    struct tg_arena arena;
};

/* On failure the list is empty. The error does not name the file. */
int infer_labels_parse(struct infer_labels *labels, const char *text, size_t size,
                       size_t class_count, struct tg_error *err);
void infer_labels_fini(struct infer_labels *labels);

/* NULL if the class has no name. */
const char *infer_label(const struct infer_labels *labels, size_t class_index);
