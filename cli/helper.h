/* helper.h - asking another of triga's programs to do what this one has no library for. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"
#include "common/json.h"

bool helper_is_installed(const char *program); /* beside this one */

/* Runs argv[0], which is a path, and fills an empty buffer with what it prints. If it fails, the
 * error is its first line of complaint, with the code EINVAL if it refused its input. */
int helper_run(char *const *argv, struct tg_buffer *output, struct tg_error *err);

/* The same for a program that prints JSON. */
json_t *helper_ask(char *const *argv, struct tg_error *err);

/* The same for a program beside this one. The arguments end with NULL. */
json_t *helper_ask_sibling(const char *program, const char *const *arguments, struct tg_error *err);
