#include "common/config_file.h"

#include <strings.h>

#include "common/buffer.h"
#include "common/yaml_file.h"

enum {
    MAX_FILE_BYTES = 64 * 1024,
    MAX_SETTINGS = 4096, /* Aliases could make very many of a small file. */
};

struct reader {
    struct tg_yaml yaml;
    const tg_option_list *options;
    const char **keys; /* their names */
    tg_setting_list *settings;
    struct tg_arena *arena;
    size_t *first_lines; /* where each option was given, or 0 */
};

#define refuse(reader, ...) tg_yaml_refuse(&(reader)->yaml, __VA_ARGS__)

static const yaml_node_t *node_at(struct reader *reader, int index)
{
    return tg_yaml_node(&reader->yaml, index);
}

/* Specs */

static int append_field(struct reader *reader, const yaml_node_pair_t *pair, struct tg_buffer *spec)
{
    const yaml_node_t *key = node_at(reader, pair->key);
    const yaml_node_t *value = node_at(reader, pair->value);
    if (!tg_yaml_text(key) || !tg_yaml_text(value) || strchr(tg_yaml_text(value), ','))
        return refuse(reader, key, "each key here takes one value, without commas");
    const char *text = tg_yaml_is_true(value)    ? "yes"
                       : tg_yaml_is_false(value) ? "no"
                                                 : tg_yaml_text(value);
    tg_buffer_printf(spec, "%s=%s,", tg_yaml_text(key), text);
    return spec->size > MAX_FILE_BYTES ? refuse(reader, key, "the value is too long") : 0;
}

/* Appends each pair but `skipped`. */
static int append_fields(struct reader *reader, const yaml_node_t *map,
                         const yaml_node_pair_t *skipped, struct tg_buffer *spec)
{
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++)
        if (pair != skipped && append_field(reader, pair, spec) < 0)
            return -1;
    tg_buffer_truncate(spec, spec->size - 1); /* the last comma, or a colon that leads nowhere */
    return 0;
}

static int write_spec(struct reader *reader, const yaml_node_t *map, struct tg_buffer *spec)
{
    const yaml_node_pair_t *first = map->data.mapping.pairs.start;
    const yaml_node_pair_t *end = map->data.mapping.pairs.top;
    for (const yaml_node_pair_t *pair = first; pair < end; pair++) {
        const char *key = tg_yaml_text(node_at(reader, pair->key));
        const char *value = tg_yaml_text(node_at(reader, pair->value));
        if (key && value && strcasecmp(key, "type") == 0) {
            tg_buffer_printf(spec, "%s:", value);
            return append_fields(reader, map, pair, spec);
        }
    }
    const char *type = end - first == 1 ? tg_yaml_text(node_at(reader, first->key)) : NULL;
    const yaml_node_t *fields = type ? node_at(reader, first->value) : NULL;
    if (!fields || fields->type == YAML_SEQUENCE_NODE)
        return refuse(reader, map, "the map needs a 'type', as in {type: gpu, count: 2}");
    tg_buffer_printf(spec, "%s:%s", type, tg_yaml_text(fields) ? tg_yaml_text(fields) : "");
    return tg_yaml_text(fields) ? 0 : append_fields(reader, fields, NULL, spec);
}

/* Values */

static int add(struct reader *reader, const struct tg_option *option, const yaml_node_t *node,
               const char *value)
{
    if (reader->settings->count >= MAX_SETTINGS)
        return refuse(reader, node, "a file may have at most %d values", MAX_SETTINGS);
    TG_PUSH(reader->settings,
            (struct tg_setting){option, value ? tg_arena_strdup(reader->arena, value) : NULL,
                                tg_yaml_line(node)});
    return 0;
}

static int read_spec(struct reader *reader, const struct tg_option *option, const yaml_node_t *map)
{
    struct tg_buffer spec = {0};
    int status = write_spec(reader, map, &spec);
    if (status == 0)
        status = add(reader, option, map, spec.data);
    tg_buffer_fini(&spec);
    return status;
}

static int read_flag(struct reader *reader, const struct tg_option *option, const yaml_node_t *node)
{
    if (tg_yaml_is_true(node))
        return add(reader, option, node, NULL);
    return tg_yaml_is_false(node)
               ? 0
               : refuse(reader, node, "%s is true or false, without quotes", option->name);
}

static int read_one(struct reader *reader, const struct tg_option *option, const yaml_node_t *node)
{
    if (!option->value)
        return read_flag(reader, option, node);
    if (node->type == YAML_MAPPING_NODE && strcmp(option->value, "SPEC") == 0)
        return read_spec(reader, option, node);
    if (!tg_yaml_text(node) || tg_yaml_is_null(node))
        return refuse(reader, node, "%s takes one value, as in '%s: %s'", option->name,
                      option->name, option->value);
    if (strlen(tg_yaml_text(node)) != node->data.scalar.length)
        return refuse(reader, node, "the value of %s has a NUL in it", option->name);
    return add(reader, option, node, tg_yaml_text(node));
}

static int read_value(struct reader *reader, const struct tg_option *option,
                      const yaml_node_t *node)
{
    if (tg_option_is_repeatable(option) && tg_yaml_is_null(node))
        return 0; /* a list whose items are all commented out */
    if (!tg_option_is_repeatable(option) || node->type != YAML_SEQUENCE_NODE)
        return read_one(reader, option, node);
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        if (read_one(reader, option, node_at(reader, *item)) < 0)
            return -1;
    return 0;
}

static int read_pair(struct reader *reader, const yaml_node_pair_t *pair)
{
    const yaml_node_t *key = node_at(reader, pair->key);
    int index = tg_yaml_find_key(&reader->yaml, key, reader->keys, reader->options->count);
    if (index < 0)
        return -1;
    const struct tg_option *option = reader->options->items[index];
    if (reader->first_lines[index])
        return refuse(reader, key, "%s was already given on line %zu%s", option->name,
                      reader->first_lines[index],
                      tg_option_is_repeatable(option) ? "; make it one list, as in [a, b]" : "");
    reader->first_lines[index] = tg_yaml_line(key);
    return read_value(reader, option, node_at(reader, pair->value));
}

static int read_root(void *context, const yaml_node_t *root)
{
    struct reader *reader = context;
    if (root->type != YAML_MAPPING_NODE)
        return refuse(reader, root, "expected 'key: value', with a space after the colon");
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++)
        if (read_pair(reader, pair) < 0)
            return -1;
    return 0;
}

int tg_config_file_read(const char *path, const tg_option_list *options, tg_setting_list *settings,
                        struct tg_arena *arena, struct tg_error *err)
{
    struct reader reader = {
        .yaml = {.path = path, .err = err},
        .options = options,
        .keys = tg_calloc(options->count, sizeof *reader.keys),
        .settings = settings,
        .arena = arena,
        .first_lines = tg_calloc(options->count, sizeof(size_t)),
    };
    for (size_t i = 0; i < options->count; i++)
        reader.keys[i] = options->items[i]->name;
    int status = tg_yaml_read(&reader.yaml, MAX_FILE_BYTES, read_root, &reader);
    free(reader.keys);
    free(reader.first_lines);
    return status;
}
