#include "common/config_file.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <yaml.h>

#include "common/fs.h"
#include "common/macros.h"

enum {
    MAX_FILE_BYTES = 64 * 1024,
    MAX_SETTINGS = 4096, /* Aliases could make very many of a small file. */
    MAX_KEY_BYTES = 64,
};

struct reader {
    const char *path;
    const tg_option_list *options;
    tg_setting_list *settings;
    struct tg_arena *arena;
    struct tg_error *err;
    yaml_document_t document;
    size_t *first_lines; /* where each option was given, or 0 */
};

static size_t line_of(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

/* Says where an error that has just been set is. */
static int locate(const struct reader *reader, const yaml_node_t *node)
{
    return tg_fail_within(reader->err, "%s, line %zu", reader->path, line_of(node));
}

#define refuse(reader, node, ...) \
    (tg_error_set((reader)->err, EINVAL, __VA_ARGS__), locate(reader, node))

static const yaml_node_t *node_at(struct reader *reader, int index)
{
    return yaml_document_get_node(&reader->document, index);
}

/* NULL for a list or a map. */
static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* Whether the node is one of the words, unquoted. NULL ends them. */
static bool is_among(const yaml_node_t *node, const char *const *words)
{
    if (!text_of(node) || node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return false;
    while (*words && strcasecmp(text_of(node), *words) != 0)
        words++;
    return *words != NULL;
}

static bool is_null(const yaml_node_t *node)
{
    return is_among(node, (const char *const[]){"", "~", "null", NULL});
}

static bool is_true(const yaml_node_t *node)
{
    return is_among(node, (const char *const[]){"true", "yes", "on", NULL});
}

static bool is_false(const yaml_node_t *node)
{
    return is_among(node, (const char *const[]){"false", "no", "off", NULL});
}

/* Keys */

/* The fewest letters to add, drop or change to make one word of the other. */
static size_t distance(const char *key, const char *name)
{
    size_t length = strlen(key);
    size_t row[MAX_KEY_BYTES];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (key[i - 1] != *name);
            diagonal = row[i];
            row[i] = TG_MIN(changed, TG_MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

/* Returns the option's index. */
static int find_option(const struct reader *reader, const yaml_node_t *node)
{
    if (!text_of(node))
        return refuse(reader, node, "expected a key and its value, as in 'key: value'");
    char key[MAX_KEY_BYTES];
    snprintf(key, sizeof key, "%s", text_of(node));
    for (char *at = key; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));

    const struct tg_option **options = reader->options->items;
    size_t nearest = 0;
    for (size_t i = 1; i < reader->options->count; i++)
        if (distance(key, options[i]->name) < distance(key, options[nearest]->name))
            nearest = i;
    if (strcmp(key, options[nearest]->name) != 0)
        return refuse(reader, node, "there is no key '%.*s'; the nearest is '%s'", MAX_KEY_BYTES,
                      text_of(node), options[nearest]->name);
    return (int)nearest;
}

/* Specs */

static int append_field(struct reader *reader, const yaml_node_pair_t *pair, struct tg_buffer *spec)
{
    const yaml_node_t *key = node_at(reader, pair->key);
    const yaml_node_t *value = node_at(reader, pair->value);
    if (!text_of(key) || !text_of(value) || strchr(text_of(value), ','))
        return refuse(reader, key, "each key here takes one value, without commas");
    const char *text = is_true(value) ? "yes" : is_false(value) ? "no" : text_of(value);
    tg_buffer_printf(spec, "%s=%s,", text_of(key), text);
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
        const char *key = text_of(node_at(reader, pair->key));
        const char *value = text_of(node_at(reader, pair->value));
        if (key && value && strcasecmp(key, "type") == 0) {
            tg_buffer_printf(spec, "%s:", value);
            return append_fields(reader, map, pair, spec);
        }
    }
    const char *type = end - first == 1 ? text_of(node_at(reader, first->key)) : NULL;
    const yaml_node_t *fields = type ? node_at(reader, first->value) : NULL;
    if (!fields || fields->type == YAML_SEQUENCE_NODE)
        return refuse(reader, map, "the map needs a 'type', as in {type: gpu, count: 2}");
    tg_buffer_printf(spec, "%s:%s", type, text_of(fields) ? text_of(fields) : "");
    return text_of(fields) ? 0 : append_fields(reader, fields, NULL, spec);
}

/* Values */

static int add(struct reader *reader, const struct tg_option *option, const yaml_node_t *node,
               const char *value)
{
    if (reader->settings->count >= MAX_SETTINGS)
        return refuse(reader, node, "a file may have at most %d values", MAX_SETTINGS);
    TG_PUSH(reader->settings,
            (struct tg_setting){option, value ? tg_arena_strdup(reader->arena, value) : NULL,
                                line_of(node)});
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
    if (is_true(node))
        return add(reader, option, node, NULL);
    return is_false(node)
               ? 0
               : refuse(reader, node, "%s is true or false, without quotes", option->name);
}

static int read_one(struct reader *reader, const struct tg_option *option, const yaml_node_t *node)
{
    if (!option->value)
        return read_flag(reader, option, node);
    if (node->type == YAML_MAPPING_NODE && strcmp(option->value, "SPEC") == 0)
        return read_spec(reader, option, node);
    if (!text_of(node) || is_null(node))
        return refuse(reader, node, "%s takes one value, as in '%s: %s'", option->name,
                      option->name, option->value);
    if (strlen(text_of(node)) != node->data.scalar.length)
        return refuse(reader, node, "the value of %s has a NUL in it", option->name);
    return add(reader, option, node, text_of(node));
}

static int read_value(struct reader *reader, const struct tg_option *option,
                      const yaml_node_t *node)
{
    if (tg_option_is_repeatable(option) && is_null(node))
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
    int index = find_option(reader, key);
    if (index < 0)
        return -1;
    const struct tg_option *option = reader->options->items[index];
    if (reader->first_lines[index])
        return refuse(reader, key, "%s was already given on line %zu%s", option->name,
                      reader->first_lines[index],
                      tg_option_is_repeatable(option) ? "; make it one list, as in [a, b]" : "");
    reader->first_lines[index] = line_of(key);
    return read_value(reader, option, node_at(reader, pair->value));
}

static int read_root(struct reader *reader, const yaml_node_t *root)
{
    if (is_null(root))
        return 0;
    if (root->type != YAML_MAPPING_NODE)
        return refuse(reader, root, "expected 'key: value', with a space after the colon");
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++)
        if (read_pair(reader, pair) < 0)
            return -1;
    return 0;
}

/* Documents */

static int refuse_syntax(const struct reader *reader, const yaml_parser_t *parser)
{
    if (parser->error == YAML_READER_ERROR)
        return tg_fail(reader->err, EINVAL, "%s, byte %zu: %s; save the file as UTF-8",
                       reader->path, parser->problem_offset + 1, parser->problem);
    /* A key that lacks its colon is noticed only on the next line. */
    bool in_token = parser->error == YAML_SCANNER_ERROR && parser->context;
    size_t line = (in_token ? parser->context_mark : parser->problem_mark).line + 1;
    return tg_fail(reader->err, EINVAL,
                   "%s, line %zu: %s; write 'key: value', and indent with spaces, not tabs",
                   reader->path, line, parser->problem ? parser->problem : "out of memory");
}

/* What follows a line of dashes counts like the rest, rather than be overlooked. */
static int read_documents(struct reader *reader, yaml_parser_t *parser)
{
    for (;;) {
        if (!yaml_parser_load(parser, &reader->document))
            return refuse_syntax(reader, parser);
        const yaml_node_t *root = yaml_document_get_root_node(&reader->document);
        int status = root ? read_root(reader, root) : 0;
        yaml_document_delete(&reader->document);
        if (!root || status < 0)
            return status;
    }
}

int tg_config_file_read(const char *path, const tg_option_list *options, tg_setting_list *settings,
                        struct tg_arena *arena, struct tg_error *err)
{
    struct tg_buffer text = {0};
    int status = tg_read_file(path, MAX_FILE_BYTES, &text, err);
    if (status == 0) {
        struct reader reader = {
            .path = path,
            .options = options,
            .settings = settings,
            .arena = arena,
            .err = err,
            .first_lines = tg_calloc(options->count, sizeof(size_t)),
        };
        yaml_parser_t parser;
        if (!yaml_parser_initialize(&parser))
            abort();
        yaml_parser_set_input_string(&parser, (const yaml_char_t *)tg_buffer_text(&text),
                                     text.size);
        status = read_documents(&reader, &parser);
        yaml_parser_delete(&parser);
        free(reader.first_lines);
    }
    tg_buffer_fini(&text);
    return status;
}
