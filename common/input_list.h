/* input_list.h - the files that a list of arguments names, and where each one's results go.
 *
 * Arguments keep their order. A file is always taken. A folder is searched at every depth, in the
 * byte order of names and through links, for .npy, .jpg, .jpeg, .png and .bmp files in any letter
 * case; other files are skipped, as is everything whose name starts with a dot.
 *
 * An input's stem is its path below the argument that named it, less a final ".npy". Where that
 * would make stems clash, as for cats/1.jpg and dogs/1.jpg, all start instead from the deepest
 * folder that holds every argument. One that still clashes gets "~2", "~3" and so on.
 *
 * Invariant: no two results share a path, and each path is relative, with no ".." in it. */
#pragma once

#include "common/array.h"
#include "common/error.h"

struct tg_input {
    char *path; /* starts with the argument as typed, so it also serves as the name to show */
    char *stem;
};

struct tg_input_list {
    TG_ARRAY(struct tg_input) inputs;
    size_t results_per_input;
    size_t skipped_count; /* files of other types */
};

/* Each input will have `results_per_input` result files. Fails with EINVAL, leaving the list empty,
 * if an argument is missing, a folder cannot be read, or no input is found. */
int tg_input_list_init(struct tg_input_list *list, char *const *arguments, size_t argument_count,
                       size_t results_per_input, struct tg_error *err);
void tg_input_list_fini(struct tg_input_list *list);

/* Fails with EINVAL if a result written under `folder` would replace one of the inputs. */
int tg_input_list_check_folder(const struct tg_input_list *list, const char *folder,
                               struct tg_error *err);

/* "STEM.npy" for result 0, then "STEM.1.npy" and so on; for the caller to free. */
char *tg_input_result_name(const char *stem, size_t index);
