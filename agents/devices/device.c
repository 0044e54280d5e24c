#include "agents/devices/device.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "agents/devices/spec.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    DEFAULT_CHECK_EVERY_S = 30,
    DEFAULT_CHECK_TIMEOUT_S = 10,
    MAX_INDEX = 9999,
};

struct declaration {
    struct device device; /* Its `check` is borrowed. */
    int64_t count;
    int64_t first_index; /* -1 for the one after the highest so far */
};

static int parse_type(const char *text, struct device *device, struct tg_error *err)
{
    size_t length = strlen(text);
    bool is_word = length < sizeof device->type && isalpha((unsigned char)text[0]);
    for (size_t i = 0; is_word && i < length; i++) {
        is_word = isalnum((unsigned char)text[i]) || text[i] == '_' || text[i] == '-';
        device->type[i] = (char)tolower((unsigned char)text[i]);
    }
    if (!is_word)
        return tg_fail(err, EINVAL,
                       "'%s' is not a type of device; start with a short word and a colon, as in "
                       "gpu:model=v100",
                       text);
    if (strcmp(device->type, "cpu") == 0)
        return tg_fail(err, EINVAL, "CPUs are not declared as devices; use --cpus");
    return 0;
}

static int parse_model(const char *text, struct device *device, struct tg_error *err)
{
    if (!text[0] || strlen(text) >= sizeof device->model)
        return tg_fail(err, EINVAL, "a model has from 1 to %zu bytes", sizeof device->model - 1);
    snprintf(device->model, sizeof device->model, "%s", text);
    return 0;
}

static int parse_check(char *path, struct device *device, struct tg_error *err)
{
    device->check = path;
    if (access(path, X_OK) < 0)
        return tg_fail(err, EINVAL, "cannot run %s: %s", path, strerror(errno));
    return 0;
}

static int parse_simulated(const char *text, struct device *device, struct tg_error *err)
{
    device->simulated = !text[0] || strcasecmp(text, "yes") == 0;
    if (!device->simulated && strcasecmp(text, "no") != 0)
        return tg_fail(err, EINVAL, "'%s' is neither yes nor no", text);
    return 0;
}

static int parse_setting(void *context, const char *key, char *value, struct tg_error *err)
{
    struct declaration *declaration = context;
    struct device *device = &declaration->device;
    if (strcasecmp(key, "model") == 0)
        return parse_model(value, device, err);
    if (strcasecmp(key, "mem") == 0)
        return tg_parse_size(value, &device->memory_bytes, err);
    if (strcasecmp(key, "count") == 0)
        return tg_parse_integer(value, 1, DEVICE_MAX_COUNT, &declaration->count, err);
    if (strcasecmp(key, "index") == 0)
        return tg_parse_integer(value, 0, MAX_INDEX, &declaration->first_index, err);
    if (strcasecmp(key, "speed") == 0)
        return tg_parse_real(value, 0, 1e6, &device->speed, err);
    if (strcasecmp(key, "watts") == 0)
        return tg_parse_real(value, 0, 1e6, &device->watts, err);
    if (strcasecmp(key, "simulated") == 0)
        return parse_simulated(value, device, err);
    if (strcasecmp(key, "check") == 0)
        return parse_check(value, device, err);
    if (strcasecmp(key, "every") == 0)
        return tg_parse_period(value, &device->check_every_s, err);
    if (strcasecmp(key, "timeout") == 0)
        return tg_parse_period(value, &device->check_timeout_s, err);
    return tg_fail(err, EINVAL,
                   "no such key; use model, mem, count, index, speed, watts, simulated, check, "
                   "every or timeout");
}

static int parse(char *text, struct declaration *declaration, struct tg_error *err)
{
    if (parse_type(spec_take_word(&text), &declaration->device, err) < 0)
        return -1;
    return spec_take_keys(text, parse_setting, declaration, err);
}

static uint32_t next_index(const device_list *devices, const char *type)
{
    uint32_t next = 0;
    TG_FOREACH (device, devices)
        if (strcmp(device->type, type) == 0)
            next = TG_MAX(next, device->index + 1);
    return next;
}

static struct device numbered(struct device device, uint32_t index)
{
    device.index = index;
    snprintf(device.name, sizeof device.name, "%.*s%" PRIu32, DEVICE_TYPE_BYTES, device.type,
             index);
    return device;
}

static int add(device_list *devices, const struct declaration *declaration, struct tg_error *err)
{
    if (devices->count + (size_t)declaration->count > DEVICE_MAX_COUNT)
        return tg_fail(err, EINVAL, "a node may have at most %d devices", DEVICE_MAX_COUNT);
    uint32_t first = declaration->first_index >= 0 ? (uint32_t)declaration->first_index
                                                   : next_index(devices, declaration->device.type);
    for (uint32_t i = 0; i < declaration->count; i++) {
        struct device device = numbered(declaration->device, first + i);
        if (device_find(devices, device.name))
            return tg_fail(err, EINVAL, "%s is declared twice; give another index", device.name);
    }
    for (uint32_t i = 0; i < declaration->count; i++) {
        struct device device = numbered(declaration->device, first + i);
        device.check = device.check ? tg_strdup(device.check) : NULL;
        TG_PUSH(devices, device);
    }
    return 0;
}

int device_declare(device_list *devices, const char *text, struct tg_error *err)
{
    struct declaration declaration = {
        .device.check_every_s = DEFAULT_CHECK_EVERY_S,
        .device.check_timeout_s = DEFAULT_CHECK_TIMEOUT_S,
        .count = 1,
        .first_index = -1,
    };
    char *copy = tg_strdup(text);
    int status = parse(copy, &declaration, err);
    if (status == 0 && !declaration.device.model[0])
        memcpy(declaration.device.model, declaration.device.type, DEVICE_TYPE_BYTES);
    if (status == 0)
        status = add(devices, &declaration, err);
    free(copy);
    return status;
}

void device_list_fini(device_list *devices)
{
    TG_FOREACH (device, devices)
        free(device->check);
    TG_ARRAY_FREE(devices);
}

const struct device *device_find(const device_list *devices, const char *name)
{
    TG_FOREACH (device, devices)
        if (strcmp(device->name, name) == 0)
            return device;
    return NULL;
}
