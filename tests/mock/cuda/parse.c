/* Reads PTX a statement at a time. The module's copy of the text is cut up in place. */
#include <ctype.h>
#include <stdio.h>
#include <uthash.h>

#include "common/macros.h"
#include "tests/mock/cuda/ptx.h"

#define BLANKS " \t\n"
#define AS_NAME(name) #name,

static const char *const op_names[] = {PTX_OPS(AS_NAME) NULL};
static const char *const flag_names[] = {PTX_FLAGS(AS_NAME) NULL};
static const char *const special_names[] = {
    "%tid.x",   "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z", "%ctaid.x",
    "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "_",       NULL,
};

/* A register's place, or a label's instruction. */
struct symbol {
    UT_hash_handle hh;
    int value;
    char name[];
};

struct parser {
    struct cuda_module *module;
    struct cuda_function *function;
    struct symbol *symbols;
};

static int index_of(const char *const *names, const char *word)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], word) == 0)
            return i;
    return -1;
}

static const struct symbol *find(const struct parser *parser, const char *name)
{
    struct symbol *symbol;
    HASH_FIND_STR(parser->symbols, name, symbol);
    return symbol;
}

static int define(struct parser *parser, const char *name, int value)
{
    struct symbol *symbol = tg_calloc(1, sizeof *symbol + strlen(name) + 1);
    memcpy(symbol->name, name, strlen(name) + 1);
    symbol->value = value;
    HASH_ADD_STR(parser->symbols, name, symbol);
    return value;
}

static int define_constant(struct parser *parser, const char *name, uint64_t value)
{
    struct cuda_function *function = parser->function;
    TG_PUSH(&function->constants, (struct ptx_constant){function->register_count, value});
    return define(parser, name, function->register_count++);
}

static int place_of(struct parser *parser, const char *word)
{
    const struct symbol *symbol = find(parser, word);
    if (symbol)
        return symbol->value;
    if (strncmp(word, "0f", 2) == 0 || strncmp(word, "0d", 2) == 0)
        return define_constant(parser, word, strtoull(word + 2, NULL, 16));
    if (isdigit(*word) || *word == '-')
        return define_constant(parser, word, strtoull(word, NULL, 0));
    return define(parser, word, parser->function->register_count++);
}

static bool parse_type(const char *word, struct ptx_type *type)
{
    if (strcmp(word, "pred") == 0)
        *type = (struct ptx_type){'b', 1};
    else if (strchr("busf", *word) && isdigit(word[1]))
        *type = (struct ptx_type){*word, (uint8_t)strtol(word + 1, NULL, 10)};
    else
        return false;
    return type->kind != 'f' || type->bits >= 32;
}

static bool parse_opcode(struct ptx_instruction *in, char *opcode)
{
    int op = index_of(op_names, strsep(&opcode, "."));
    in->op = (enum ptx_op)op;
    size_t types = 0;
    for (const char *word; (word = strsep(&opcode, "."));) {
        int flag = index_of(flag_names, word);
        if (flag >= 0)
            in->flags |= UINT64_C(1) << flag;
        else if (types == TG_COUNT(in->types) || !parse_type(word, &in->types[types++]))
            return false;
    }
    return op >= 0;
}

static bool parse_words(struct parser *parser, struct ptx_instruction *in, char *text)
{
    char *rest;
    char *word = strtok_r(text, BLANKS, &rest);
    if (*word == '@') {
        in->is_negated = word[1] == '!';
        in->guard = place_of(parser, word + 1 + in->is_negated);
        word = strtok_r(NULL, BLANKS, &rest);
    }
    if (!parse_opcode(in, word))
        return false;
    in->has_list_first = rest[strspn(rest, BLANKS)] == '{';
    while (in->op != OP_bra && (word = strtok_r(NULL, BLANKS ",{}[]", &rest))) {
        const char *base = strsep(&word, "+");
        if (in->operand_count == MOST_OPERANDS || strchr(base, '|'))
            return false;
        if (word)
            in->offset = strtoll(word, NULL, 0);
        in->operands[in->operand_count++] = place_of(parser, base);
    }
    return true;
}

static bool parse_instruction(struct parser *parser, const char *text)
{
    struct ptx_instruction in = {.text = text};
    char copy[512];
    snprintf(copy, sizeof copy, "%s", text);
    if (!parse_words(parser, &in, copy) || (HAS(&in, m16n8k32) && parser->module->target < 80))
        return ptx_fault("unknown instruction: %s", text);
    TG_PUSH(&parser->function->code, in);
    return true;
}

/* Such as ".param .align 8 .b8 name[96]". It follows the `*end` bytes that its space has so far. */
static size_t parse_variable(struct parser *parser, char *text, size_t *end)
{
    size_t alignment = 0;
    struct ptx_type type = {'b', 8};
    char *word;
    char *rest;
    for (word = strtok_r(text, BLANKS, &rest); *word == '.'; word = strtok_r(NULL, BLANKS, &rest)) {
        if (strcmp(word, ".align") == 0)
            alignment = strtoul(strtok_r(NULL, BLANKS, &rest), NULL, 10);
        else
            parse_type(word + 1, &type);
    }
    const char *name = strsep(&word, "[");
    alignment = TG_MAX(alignment, TG_MAX(type.bits / 8U, 1U));
    size_t start = (*end + alignment - 1) / alignment * alignment;
    *end = start + type.bits / 8U * (word ? strtoul(word, NULL, 10) : 1);
    define_constant(parser, name, start);
    return start;
}

static bool parse_statement(struct parser *parser, char *text)
{
    text += strspn(text, BLANKS "{}");
    for (char *colon; (colon = strchr(text, ':'));
         text = colon + 1 + strspn(colon + 1, BLANKS "{}")) {
        *colon = '\0';
        define(parser, text, (int)parser->function->code.count);
    }
    if (!*text || strncmp(text, ".reg", 4) == 0 || strncmp(text, ".pragma", 7) == 0)
        return true;
    if (strncmp(text, ".extern .shared", 15) == 0) {
        parse_variable(parser, text, &(size_t){DYNAMIC_SHARED});
        return true;
    }
    if (strncmp(text, ".shared", 7) != 0)
        return parse_instruction(parser, text);
    parse_variable(parser, text, &parser->function->shared_bytes);
    return parser->function->shared_bytes <= SHARED_BYTES || ptx_fault("too much shared memory");
}

/* Shared variables that the module declares before its kernels belong to each of them. */
static bool parse_preamble(struct parser *parser)
{
    char *copy = strdup(parser->module->text);
    bool ok = true;
    for (char *rest = copy, *line; ok && (line = strsep(&rest, "\n"));)
        if (strstr(line, ".shared"))
            ok = parse_statement(parser, strsep(&line, ";"));
    free(copy);
    return ok;
}

static bool parse_parameters(struct parser *parser, char *list)
{
    struct cuda_function *function = parser->function;
    for (char *text; (text = strsep(&list, ",")) && strchr(text, '.');) {
        int i = function->parameter_count++;
        if (i == MOST_PARAMETERS)
            return ptx_fault("too many parameters");
        function->parameter_starts[i] = parse_variable(parser, text, &function->parameter_bytes);
        function->parameter_sizes[i] = function->parameter_bytes - function->parameter_starts[i];
    }
    return function->parameter_bytes <= PARAMETER_BYTES || ptx_fault("too large parameters");
}

static bool resolve_branches(struct parser *parser)
{
    TG_FOREACH (in, &parser->function->code) {
        if (in->op != OP_bra)
            continue;
        const char *name = in->text + strlen(in->text);
        while (!isspace(name[-1]))
            name--;
        const struct symbol *label = find(parser, name);
        if (!label)
            return ptx_fault("there is no label %s", name);
        in->offset = label->value;
    }
    return true;
}

static void forget_symbols(struct parser *parser)
{
    struct symbol *symbol = parser->symbols;
    HASH_CLEAR(hh, parser->symbols);
    for (struct symbol *next; symbol; symbol = next) {
        next = symbol->hh.next;
        free(symbol);
    }
}

/* `text` is "name(parameters) directives { statements }". */
static bool parse_entry(struct cuda_module *module, char *text)
{
    TG_PUSH(&module->functions, (struct cuda_function){.name = strsep(&text, "(")});
    struct cuda_function *function = &module->functions.items[module->functions.count - 1];
    struct parser parser = {module, function, NULL};
    for (int i = 0; special_names[i]; i++)
        define(&parser, special_names[i], function->register_count++);

    bool ok = parse_parameters(&parser, strsep(&text, ")")) && parse_preamble(&parser);
    const char *bound = strstr(strsep(&text, "{"), ".maxntid");
    function->most_threads =
        bound ? (unsigned)strtoul(bound + strlen(".maxntid"), NULL, 10) : MOST_WARPS * WARP;
    while (ok && text)
        ok = parse_statement(&parser, strsep(&text, ";"));
    ok = ok && parse_instruction(&parser, "ret") && resolve_branches(&parser);
    forget_symbols(&parser);
    return ok;
}

bool ptx_parse(struct cuda_module *module, const char *text)
{
    static const char entry[] = ".visible .entry ";
    module->image = strdup(text);
    module->text = strdup(text);
    for (char *comment = module->text; (comment = strstr(comment, "//"));)
        memset(comment, ' ', strcspn(comment, "\n"));
    const char *target = strstr(module->text, ".target sm_");
    if (!target)
        return ptx_fault("this is no PTX");
    module->target = (int)strtol(target + strlen(".target sm_"), NULL, 10);

    for (char *next = strstr(module->text, entry); next;) {
        char *start = next + strlen(entry);
        *next = '\0';
        next = strstr(start, entry);
        if (next)
            *next = '\0';
        if (!parse_entry(module, start))
            return false;
    }
    return true;
}
