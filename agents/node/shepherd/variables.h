/* variables.h - the environment of a program that is about to start. */
#pragma once

#include "common/arena.h"

struct variables {
    char **list; /* in the arena; it ends with NULL, and no name comes twice */
    struct tg_arena *arena;
};

struct variables variables_create(struct tg_arena *arena);

/* The text is NAME=VALUE, and replaces any earlier value. */
void variables_set(struct variables *variables, const char *format, ...) TG_PRINTF(2, 3);

const char *variables_get(char *const *list, const char *name); /* NULL if it is unset */
