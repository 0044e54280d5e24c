#include "cli/job_values.h"

#include "common/text.h"
#include "proto/message.h"

enum {
    MAX_SPENT_BYTES = 16 << 20,
    VALUE_COST_BYTES = 64,
    MAX_SETTINGS = 1024, /* of one job */
};

static const yaml_node_t *node_at(struct job_reader *reader, int index)
{
    return tg_yaml_node(&reader->yaml, index);
}

int job_values_spend(struct job_reader *reader, const yaml_node_t *node, size_t bytes)
{
    reader->spent_bytes += VALUE_COST_BYTES + bytes;
    if (reader->spent_bytes <= MAX_SPENT_BYTES)
        return 0;
    return tg_yaml_refuse(&reader->yaml, node,
                          "with its aliases and defaults written out, the file is over 16 MiB; "
                          "split it");
}

static int check_text(struct job_reader *reader, const yaml_node_t *node, const char *key)
{
    const char *text = tg_yaml_text(node);
    if (node->type == YAML_MAPPING_NODE)
        return tg_yaml_refuse(&reader->yaml, node,
                              "%s takes a value here, not a map; quote one that has ': ' in it or "
                              "starts with a brace",
                              key);
    if (!text)
        return tg_yaml_refuse(&reader->yaml, node, "%s takes one value here, not a list", key);
    if (!*text && tg_yaml_is_null(node))
        return tg_yaml_refuse(&reader->yaml, node, "%s lacks a value", key);
    if (strlen(text) != node->data.scalar.length)
        return tg_yaml_refuse(&reader->yaml, node, "the value of %s has a NUL in it", key);
    return job_values_spend(reader, node, node->data.scalar.length);
}

char *job_values_text(struct job_reader *reader, const yaml_node_t *node, const char *key)
{
    return check_text(reader, node, key) < 0 ? NULL
                                             : tg_arena_strdup(reader->arena, tg_yaml_text(node));
}

int job_values_flag(struct job_reader *reader, const yaml_node_t *node, const char *key)
{
    if (tg_yaml_is_true(node) || tg_yaml_is_false(node))
        return tg_yaml_is_true(node);
    return tg_yaml_refuse(&reader->yaml, node, "%s is true or false, without quotes", key);
}

/* A list is joined by commas, with those inside its items escaped. */
static int append_values(struct job_reader *reader, const yaml_node_t *node, const char *key,
                         struct tg_buffer *out)
{
    if (node->type != YAML_SEQUENCE_NODE) {
        if (check_text(reader, node, key) < 0)
            return -1;
        tg_buffer_printf(out, "%s", tg_yaml_text(node));
        return 0;
    }
    EACH_ITEM (item, node) {
        if (check_text(reader, node_at(reader, *item), key) < 0)
            return -1;
        tg_buffer_printf(out, "%s", item > node->data.sequence.items.start ? "," : "");
        for (const char *c = tg_yaml_text(node_at(reader, *item)); *c; c++)
            tg_buffer_append(out, *c == ',' ? "\\," : c, *c == ',' ? 2 : 1);
    }
    return 0;
}

static int append_pair(struct job_reader *reader, const struct tg_option *option,
                       const yaml_node_pair_t *pair, struct tg_buffer *out)
{
    const yaml_node_t *key = node_at(reader, pair->key);
    const yaml_node_t *value = node_at(reader, pair->value);
    if (check_text(reader, key, option->name) < 0)
        return -1;
    tg_buffer_printf(out, "%s", tg_yaml_text(key));
    if (tg_yaml_is_null(value))
        return 0; /* as in {gpu, mem: 8G}, or a variable that is passed on */
    if (!tg_text_ends_with(option->value, "VALUES") && check_text(reader, value, option->name) < 0)
        return -1;
    tg_buffer_printf(out, "=");
    return append_values(reader, value, option->name, out);
}

static int append_shape(struct job_reader *reader, const struct tg_option *option,
                        const yaml_node_t *map, struct tg_buffer *out)
{
    EACH_PAIR (pair, map) {
        tg_buffer_printf(out, "%s", out->size ? "," : "");
        if (append_pair(reader, option, pair, out) < 0)
            return -1;
    }
    return 0;
}

/* Takes the text, which may be NULL, and passes on the status of whatever wrote it. */
static int add_use(struct job_reader *reader, const struct tg_option *option,
                   const yaml_node_t *node, int status, struct tg_buffer *text,
                   struct job_settings *settings)
{
    struct tg_setting setting = {option, NULL, tg_yaml_line(node)};
    if (text) {
        setting.value = tg_arena_strdup(reader->arena, tg_buffer_text(text));
        tg_buffer_fini(text);
    }
    if (status == 0 && settings->n_items == MAX_SETTINGS)
        return tg_yaml_refuse(&reader->yaml, node, "a job may have at most %d values",
                              MAX_SETTINGS);
    MESSAGE_ADD(reader->arena, settings, items, setting);
    return status;
}

static int add_one(struct job_reader *reader, const struct tg_option *option,
                   const yaml_node_t *node, struct job_settings *settings)
{
    struct tg_buffer text = {0};
    bool is_map = node->type == YAML_MAPPING_NODE;
    if (is_map && strchr(option->value, '=')) {
        EACH_PAIR (pair, node) {
            int status = append_pair(reader, option, pair, &text);
            if (add_use(reader, option, node_at(reader, pair->key), status, &text, settings) < 0)
                return -1;
        }
        return 0;
    }
    if (strcmp(option->value, "INDICES") != 0 && !(is_map && strcmp(option->value, "SHAPE") == 0) &&
        check_text(reader, node, option->name) < 0)
        return -1;
    int status = is_map && strcmp(option->value, "SHAPE") == 0
                     ? append_shape(reader, option, node, &text)
                     : append_values(reader, node, option->name, &text);
    return add_use(reader, option, node, status, &text, settings);
}

int job_values_add(struct job_reader *reader, const struct tg_option *option,
                   const yaml_node_t *node, struct job_settings *settings)
{
    if (tg_yaml_is_null(node) && *tg_yaml_text(node))
        return 0; /* `null` clears a default, while a blank is more likely a slip. */
    if (!option->value) {
        int flag = job_values_flag(reader, node, option->name);
        return flag <= 0 ? flag : add_use(reader, option, node, 0, NULL, settings);
    }
    if (!tg_option_is_repeatable(option) || node->type != YAML_SEQUENCE_NODE)
        return add_one(reader, option, node, settings);
    EACH_ITEM (item, node)
        if (add_one(reader, option, node_at(reader, *item), settings) < 0)
            return -1;
    return 0;
}

int job_values_command(struct job_reader *reader, const yaml_node_t *node, size_t *count,
                       ProtobufCBinaryData **argv)
{
    bool is_list = node->type == YAML_SEQUENCE_NODE;
    *count =
        is_list ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start) : 3;
    *argv = tg_arena_calloc(reader->arena, *count + 1, sizeof **argv);
    if (!is_list) {
        (*argv)[0] = bytes_of("/bin/sh");
        (*argv)[1] = bytes_of("-ec");
    }
    for (size_t i = is_list ? 0 : 2; i < *count; i++) {
        const yaml_node_t *word =
            is_list ? node_at(reader, node->data.sequence.items.start[i]) : node;
        const char *text = job_values_text(reader, word, "command");
        if (!text)
            return -1;
        (*argv)[i] = bytes_of(text);
    }
    if (*count == 0 || (*argv)[is_list ? 0 : 2].len == 0 || tg_yaml_is_null(node))
        return tg_yaml_refuse(&reader->yaml, node, "the command is empty");
    return 0;
}

struct words {
    size_t n_items;
    ProtobufCBinaryData *items;
};

static int add_listed_words(struct job_reader *reader, const yaml_node_t *list, const char *key,
                            struct words *words)
{
    EACH_ITEM (item, list) {
        const char *word = job_values_text(reader, node_at(reader, *item), key);
        if (!word)
            return -1;
        MESSAGE_ADD(reader->arena, words, items, bytes_of(word));
    }
    return 0;
}

static int add_cut_words(struct job_reader *reader, const yaml_node_t *node, const char *key,
                         struct words *words)
{
    char *text = job_values_text(reader, node, key);
    if (!text)
        return -1;
    if (strpbrk(text, "'\"\\*"))
        return tg_yaml_refuse(
            &reader->yaml, node,
            "no shell reads %s, so quotes and * mean nothing; write its arguments as a list", key);
    for (const char *word; (word = strsep(&text, " \t\n"));)
        if (*word)
            MESSAGE_ADD(reader->arena, words, items, bytes_of(word));
    return 0;
}

int job_values_words(struct job_reader *reader, const yaml_node_t *node, const char *key,
                     size_t *count, ProtobufCBinaryData **words)
{
    struct words found = {0};
    int status = node->type == YAML_SEQUENCE_NODE ? add_listed_words(reader, node, key, &found)
                                                  : add_cut_words(reader, node, key, &found);
    if (status == 0 && found.n_items == 0)
        return tg_yaml_refuse(&reader->yaml, node, "%s lacks its arguments", key);
    *count = found.n_items;
    *words = found.items;
    return status;
}
