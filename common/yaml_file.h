/* yaml_file.h - what the readers of YAML files share: loading, plain words, keys that forgive their
 * case, and errors that give the line. A program that uses it links libyaml. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <yaml.h>

#include "common/error.h"

/* Set `path` and `err`. */
struct tg_yaml {
    const char *path;
    struct tg_error *err;
    yaml_document_t document;
};

/* Visits the root of each document. What follows a line of dashes is not overlooked. */
int tg_yaml_read(struct tg_yaml *yaml, uint64_t limit_bytes,
                 int (*visit)(void *context, const yaml_node_t *root), void *context);

const yaml_node_t *tg_yaml_node(struct tg_yaml *yaml, int index);
size_t tg_yaml_line(const yaml_node_t *node);
const char *tg_yaml_text(const yaml_node_t *node); /* NULL for a list or a map */

/* Unquoted words, in any case. */
bool tg_yaml_is_null(const yaml_node_t *node);
bool tg_yaml_is_true(const yaml_node_t *node);
bool tg_yaml_is_false(const yaml_node_t *node);

/* The index of the name that the key spells, in any case and with _ for -. Otherwise it fails, and
 * suggests the nearest. */
int tg_yaml_find_key(const struct tg_yaml *yaml, const yaml_node_t *key, const char *const *names,
                     size_t count);

/* Says where an error that has just been set is. */
void tg_yaml_locate(const struct tg_yaml *yaml, const yaml_node_t *node);

#define tg_yaml_refuse(yaml, node, ...) \
    (tg_error_set((yaml)->err, EINVAL, __VA_ARGS__), tg_yaml_locate(yaml, node), -1)
