#include "policies/shape.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/buffer.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

static const double max_amount = 1e6;
static const double longest_expected_s = 3600;

/* Any unknown word is a device type, so these slips would otherwise wait for ever for a "cpus". */
static const struct {
    const char *typed;
    const char *meant;
} slips[] = {
    {"cpus", "cpu"},   {"core", "cpu"},     {"cores", "cpu"},      {"gpus", "gpu"},
    {"cuda", "gpu"},   {"fpgas", "fpga"},   {"memory", "mem"},     {"ram", "mem"},
    {"cpumem", "mem"}, {"vram", "gpumem"},  {"gpu_mem", "gpumem"}, {"nodes", "node"},
    {"host", "node"},  {"labels", "label"},
};

struct parser {
    struct shape shape;
    bool names_cpu;
    bool names_sim;
    struct tg_error *err;
};

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

static int refuse_repeat(const char *key, struct tg_error *err)
{
    return tg_fail(err, EINVAL, "%s is given twice; for alternatives, repeat --on", key);
}

static int read_amount(const char *key, const char *value, uint32_t *milli, struct tg_error *err)
{
    double amount;
    if (*milli)
        return refuse_repeat(key, err);
    if (tg_parse_real(value, 0.001, max_amount, &amount, err) < 0)
        return tg_fail_within(err, "%s", key);
    *milli = (uint32_t)lround(amount * SHAPE_WHOLE);
    return 0;
}

static int read_size(const char *key, const char *value, uint64_t *bytes, struct tg_error *err)
{
    if (*bytes)
        return refuse_repeat(key, err);
    if (tg_parse_size(value ? value : "", bytes, err) < 0)
        return tg_fail_within(err, "%s", key);
    if (*bytes == 0)
        return tg_fail(err, EINVAL, "%s is zero; leave it out to set no limit", key);
    return 0;
}

static int read_time(const char *key, const char *value, uint32_t *microseconds,
                     struct tg_error *err)
{
    double seconds;
    if (*microseconds)
        return refuse_repeat(key, err);
    if (tg_parse_duration(value ? value : "", &seconds, err) < 0)
        return tg_fail_within(err, "%s", key);
    if (seconds > longest_expected_s)
        return tg_fail(err, EINVAL, "%s may be at most 1h; longer times are left to be learned",
                       key);
    *microseconds = (uint32_t)fmax(round(seconds * 1e6), 1);
    return 0;
}

static int read_flag(const char *key, const char *value, bool *flag, struct tg_error *err)
{
    *flag = !value || strcasecmp(value, "yes") == 0;
    if (!*flag && strcasecmp(value, "no") != 0)
        return tg_fail(err, EINVAL, "%s is yes or no, not '%s'", key, value);
    return 0;
}

static int read_name(const char *key, const char *value, char *name, size_t size,
                     struct tg_error *err)
{
    if (*name)
        return refuse_repeat(key, err);
    if (!value || !*value)
        return tg_fail(err, EINVAL, "%s needs a value, as in %s=NAME", key, key);
    if (strlen(value) >= size)
        return tg_fail(err, EINVAL, "%s is too long; there is room for %zu bytes", key, size - 1);
    memcpy(name, value, strlen(value) + 1);
    return 0;
}

static int read_label(struct parser *parser, const char *value)
{
    char *labels = parser->shape.labels;
    size_t used = strlen(labels);
    size_t room = TG_MAX(sizeof parser->shape.labels - used - 1, 1U);
    if (read_name("label", value, labels + used, room, parser->err) < 0)
        return -1;
    labels[strlen(labels)] = ',';
    return 0;
}

static int read_device_type(struct parser *parser, const char *word, size_t length)
{
    char *type = parser->shape.device_type;
    if (!isalpha((unsigned char)*word) || length >= SHAPE_TYPE_BYTES ||
        word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        return tg_fail(parser->err, EINVAL,
                       "'%s' is neither a device type nor one of cpu, mem, gpumem, model, node "
                       "and label; write a shape like cpu=4,mem=8G,gpu=1",
                       word);
    if (*type && (strlen(type) != length || strncmp(type, word, length) != 0))
        return tg_fail(parser->err, EINVAL,
                       "'%s' and '%s' name two types of device; for alternatives, repeat --on",
                       type, word);
    memcpy(type, word, length);
    return 0;
}

static int read_device(struct parser *parser, const char *key, const char *value)
{
    struct shape *shape = &parser->shape;
    for (size_t i = 0; i < TG_COUNT(slips); i++)
        if (strcmp(key, slips[i].typed) == 0)
            return tg_fail(parser->err, EINVAL, "'%s' is not a key; write %s", key, slips[i].meant);

    if (tg_text_ends_with(key, "mem")) {
        if (read_device_type(parser, key, strlen(key) - strlen("mem")) < 0)
            return -1;
        return read_size(key, value, &shape->device_memory_bytes, parser->err);
    }
    if (read_device_type(parser, key, strlen(key)) < 0 ||
        read_amount(key, value ? value : "1", &shape->device_milli, parser->err) < 0)
        return -1;
    if (shape->device_milli > SHAPE_WHOLE && shape->device_milli % SHAPE_WHOLE)
        return tg_fail(parser->err, EINVAL,
                       "%s=%s: ask for a fraction of one device, or for whole ones", key, value);
    return 0;
}

static int read_field(struct parser *parser, char *field)
{
    struct shape *shape = &parser->shape;
    struct tg_error *err = parser->err;
    char *key = trim(strsep(&field, "="));
    const char *value = field ? trim(field) : NULL;
    for (char *letter = key; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);

    if (strcmp(key, "cpu") == 0) {
        parser->names_cpu = true;
        return value ? read_amount(key, value, &shape->cpu_milli, err) : 0;
    }
    if (strcmp(key, "sim") == 0) {
        parser->names_sim = true;
        return read_flag(key, value, &shape->simulated, err);
    }
    if (strcmp(key, "mem") == 0)
        return read_size(key, value, &shape->memory_bytes, err);
    if (strcmp(key, "model") == 0)
        return read_name(key, value, shape->model, sizeof shape->model, err);
    if (strcmp(key, "node") == 0)
        return read_name(key, value, shape->node, sizeof shape->node, err);
    if (strcmp(key, "label") == 0)
        return read_label(parser, value);
    if (strcmp(key, "expect") == 0)
        return read_time(key, value, &shape->expected_us, err);
    if (strcmp(key, "span") == 0)
        return read_flag(key, value, &shape->span, err);
    return read_device(parser, key, value);
}

static int read_fields(struct parser *parser, char *text)
{
    if (!text[strspn(text, ", \t\r\n")])
        return tg_fail(parser->err, EINVAL, "the shape is empty; write one like cpu=4,mem=8G");
    while (text) {
        char *field = trim(strsep(&text, ","));
        if (*field && read_field(parser, field) < 0)
            return -1;
    }
    return 0;
}

int shape_parse(const char *text, struct shape *shape, struct tg_error *err)
{
    struct parser parser = {.err = err};
    char *copy = tg_strdup(text);
    int status = read_fields(&parser, copy);
    free(copy);
    if (status < 0)
        return -1;

    *shape = parser.shape;
    /* Whoever writes only model=a100 means a GPU. */
    if (*shape->model && !*shape->device_type && !parser.names_cpu) {
        memcpy(shape->device_type, "gpu", sizeof "gpu");
        shape->device_milli = SHAPE_WHOLE;
    }
    if (*shape->device_type && !parser.names_sim)
        shape->simulated = true;
    return 0;
}

/* The shortest form that reads back as the same number of bytes. */
static struct tg_short_text exact_size_text(uint64_t bytes)
{
    struct tg_short_text out;
    for (int power = 4; power > 0; power--) {
        double count = ldexp((double)bytes, -10 * power);
        uint64_t read_back;
        struct tg_error ignored;
        snprintf(out.text, sizeof out.text, "%g%c", count, "BKMGT"[power]);
        if (count >= 1 && tg_parse_size(out.text, &read_back, &ignored) == 0 && read_back == bytes)
            return out;
    }
    snprintf(out.text, sizeof out.text, "%" PRIu64 "B", bytes);
    return out;
}

struct shape_text shape_text(const struct shape *shape)
{
    struct tg_buffer fields = {0};
    const char *type = shape->device_type;
    if (shape->cpu_milli)
        tg_buffer_printf(&fields, ",cpu=%.10g", (double)shape->cpu_milli / SHAPE_WHOLE);
    else if (!*type)
        tg_buffer_printf(&fields, ",cpu");
    if (shape->memory_bytes)
        tg_buffer_printf(&fields, ",mem=%s", exact_size_text(shape->memory_bytes).text);
    if (shape->device_milli)
        tg_buffer_printf(&fields, ",%s=%.10g", type, (double)shape->device_milli / SHAPE_WHOLE);
    else if (*type && !shape->device_memory_bytes)
        tg_buffer_printf(&fields, ",%s=1", type);
    if (shape->device_memory_bytes)
        tg_buffer_printf(&fields, ",%smem=%s", type,
                         exact_size_text(shape->device_memory_bytes).text);
    if (*shape->model)
        tg_buffer_printf(&fields, ",model=%s", shape->model);
    if (*shape->node)
        tg_buffer_printf(&fields, ",node=%s", shape->node);
    for (const char *label = shape->labels; strchr(label, ','); label = strchr(label, ',') + 1)
        tg_buffer_printf(&fields, ",label=%.*s", (int)strcspn(label, ","), label);
    if (*type && !shape->simulated)
        tg_buffer_printf(&fields, ",sim=no");
    if (shape->span)
        tg_buffer_printf(&fields, ",span=yes");
    if (shape->expected_us)
        tg_buffer_printf(&fields, ",expect=%.10gms", shape->expected_us / 1e3);

    struct shape_text out;
    snprintf(out.text, sizeof out.text, "%s", tg_buffer_text(&fields) + 1);
    tg_buffer_fini(&fields);
    return out;
}

static const char *skip_punctuation(const char *text)
{
    while (*text && !isalnum((unsigned char)*text))
        text++;
    return text;
}

static bool starts_with_words(const char *model, const char *wanted)
{
    for (wanted = skip_punctuation(wanted); *wanted; wanted = skip_punctuation(wanted + 1)) {
        model = skip_punctuation(model);
        if (tolower((unsigned char)*model) != tolower((unsigned char)*wanted))
            return false;
        model++;
    }
    return !isalnum((unsigned char)*model);
}

bool shape_model_matches(const char *wanted, const char *model)
{
    if (!*wanted)
        return true;
    for (const char *word = model; *word; word++)
        if ((word == model || !isalnum((unsigned char)word[-1])) && starts_with_words(word, wanted))
            return true;
    return false;
}
