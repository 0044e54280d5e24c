/* job_values.h - the values of a job file: YAML's lists and maps, as the text that options take. */
#pragma once

#include "cli/job_file.h"
#include "common/yaml_file.h"

struct job_reader {
    struct tg_yaml yaml;
    struct tg_arena *arena;
    size_t spent_bytes; /* Aliases could make a great deal of a small file. */
};

/* Counts some work against the file's limit. */
int job_values_spend(struct job_reader *reader, const yaml_node_t *node, size_t bytes);

/* A copy of one value. NULL, with an error about `key`, for a list, a map or nothing. */
char *job_values_text(struct job_reader *reader, const yaml_node_t *node, const char *key);

/* 1 or 0; -1 with an error. */
int job_values_flag(struct job_reader *reader, const yaml_node_t *node, const char *key);

/* Adds each use of the option that the node stands for. */
int job_values_add(struct job_reader *reader, const struct tg_option *option,
                   const yaml_node_t *node, struct job_settings *settings);

/* A list is the arguments, and a text is for the shell. */
int job_values_command(struct job_reader *reader, const yaml_node_t *node, size_t *count,
                       ProtobufCBinaryData **argv);

/* A list is the words, and a text is cut at blanks. There is at least one. */
int job_values_words(struct job_reader *reader, const yaml_node_t *node, const char *key,
                     size_t *count, ProtobufCBinaryData **words);

#define EACH_ITEM(item, list)                                                \
    for (const yaml_node_item_t *(item) = (list)->data.sequence.items.start; \
         (item) < (list)->data.sequence.items.top; (item)++)
#define EACH_PAIR(pair, map)                                               \
    for (const yaml_node_pair_t *(pair) = (map)->data.mapping.pairs.start; \
         (pair) < (map)->data.mapping.pairs.top; (pair)++)
