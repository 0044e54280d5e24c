#include "common/yaml_file.h"

#include <ctype.h>
#include <strings.h>

#include "common/fs.h"
#include "common/text.h"

enum {
    MAX_KEY_BYTES = 64,

    /* libyaml's time grows with the square of each. */
    MAX_DEPTH = 32,
    MAX_ANCHORS = 1000,
};

const yaml_node_t *tg_yaml_node(struct tg_yaml *yaml, int index)
{
    return yaml_document_get_node(&yaml->document, index);
}

size_t tg_yaml_line(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

void tg_yaml_locate(const struct tg_yaml *yaml, const yaml_node_t *node)
{
    tg_error_prefix(yaml->err, "%s, line %zu", yaml->path, tg_yaml_line(node));
}

const char *tg_yaml_text(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* NULL ends the words. */
static bool is_among(const yaml_node_t *node, const char *const *words)
{
    if (!tg_yaml_text(node) || node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return false;
    while (*words && strcasecmp(tg_yaml_text(node), *words) != 0)
        words++;
    return *words != NULL;
}

bool tg_yaml_is_null(const yaml_node_t *node)
{
    return is_among(node, (const char *const[]){"", "~", "null", NULL});
}

bool tg_yaml_is_true(const yaml_node_t *node)
{
    return is_among(node, (const char *const[]){"true", "yes", "on", NULL});
}

bool tg_yaml_is_false(const yaml_node_t *node)
{
    return is_among(node, (const char *const[]){"false", "no", "off", NULL});
}

int tg_yaml_find_key(const struct tg_yaml *yaml, const yaml_node_t *key, const char *const *names,
                     size_t count)
{
    if (!tg_yaml_text(key))
        return tg_yaml_refuse(yaml, key, "expected a key and its value, as in 'key: value'");
    char word[MAX_KEY_BYTES];
    snprintf(word, sizeof word, "%s", tg_yaml_text(key));
    for (char *at = word; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));

    for (size_t i = 0; i < count; i++)
        if (strcmp(word, names[i]) == 0)
            return (int)i;
    return tg_yaml_refuse(yaml, key, "there is no key '%.*s'; the nearest is '%s'", MAX_KEY_BYTES,
                          tg_yaml_text(key), names[tg_text_nearest(word, names, count)]);
}

static int refuse_syntax(const struct tg_yaml *yaml, const yaml_parser_t *parser)
{
    if (parser->error == YAML_READER_ERROR)
        return tg_fail(yaml->err, EINVAL, "%s, byte %zu: %s; save the file as UTF-8", yaml->path,
                       parser->problem_offset + 1, parser->problem);
    /* A key that lacks its colon is noticed only on the next line. */
    bool in_token = parser->error == YAML_SCANNER_ERROR && parser->context;
    size_t line = (in_token ? parser->context_mark : parser->problem_mark).line + 1;
    return tg_fail(yaml->err, EINVAL,
                   "%s, line %zu: %s; write 'key: value', indent with spaces, not tabs, and quote "
                   "a value that has ': ' or a brace in it",
                   yaml->path, line, parser->problem ? parser->problem : "out of memory");
}

static void open_parser(yaml_parser_t *parser, const struct tg_buffer *text)
{
    if (!yaml_parser_initialize(parser))
        abort();
    yaml_parser_set_input_string(parser, (const yaml_char_t *)tg_buffer_text(text), text->size);
}

/* Mistakes in the syntax are left for the loader to find. */
static int check_effort(const struct tg_yaml *yaml, const struct tg_buffer *text)
{
    yaml_parser_t parser;
    open_parser(&parser, text);
    int depth = 0;
    int anchors = 0;
    yaml_token_t token;
    size_t line = 0;
    while (depth <= MAX_DEPTH && anchors <= MAX_ANCHORS && yaml_parser_scan(&parser, &token) &&
           token.type != YAML_NO_TOKEN) {
        depth += token.type == YAML_FLOW_SEQUENCE_START_TOKEN ||
                 token.type == YAML_FLOW_MAPPING_START_TOKEN;
        depth -= depth > 0 && (token.type == YAML_FLOW_SEQUENCE_END_TOKEN ||
                               token.type == YAML_FLOW_MAPPING_END_TOKEN);
        anchors += token.type == YAML_ANCHOR_TOKEN;
        line = token.start_mark.line + 1;
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&parser);
    if (depth <= MAX_DEPTH && anchors <= MAX_ANCHORS)
        return 0;
    return tg_fail(yaml->err, EINVAL,
                   "%s, line %zu: a file may have at most %d anchors, and brackets %d deep",
                   yaml->path, line, MAX_ANCHORS, MAX_DEPTH);
}

static int read_documents(struct tg_yaml *yaml, yaml_parser_t *parser,
                          int (*visit)(void *context, const yaml_node_t *root), void *context)
{
    for (;;) {
        if (!yaml_parser_load(parser, &yaml->document))
            return refuse_syntax(yaml, parser);
        const yaml_node_t *root = yaml_document_get_root_node(&yaml->document);
        int status = root && !tg_yaml_is_null(root) ? visit(context, root) : 0;
        yaml_document_delete(&yaml->document);
        if (!root || status < 0)
            return status;
    }
}

int tg_yaml_read(struct tg_yaml *yaml, uint64_t limit_bytes,
                 int (*visit)(void *context, const yaml_node_t *root), void *context)
{
    struct tg_buffer text = {0};
    int status = tg_read_file(yaml->path, limit_bytes, &text, yaml->err);
    if (status == 0)
        status = check_effort(yaml, &text);
    if (status == 0) {
        yaml_parser_t parser;
        open_parser(&parser, &text);
        status = read_documents(yaml, &parser, visit, context);
        yaml_parser_delete(&parser);
    }
    tg_buffer_fini(&text);
    return status;
}
