/* Each field is its name and a NUL, its size in 8 bytes, and its data. */
#include "agents/rl/checkpoint.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "agents/rl/sealed_file.h"
#include "common/alloc.h"
#include "common/units.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they lie");

#define MAX_FILE_BYTES (8 * TG_GIB)

static const char kind[] = "checkpoint";

void checkpoint_fini(struct checkpoint *checkpoint)
{
    tg_buffer_fini(&checkpoint->fields);
}

int checkpoint_read(struct checkpoint *checkpoint, const char *path, struct tg_error *err)
{
    checkpoint->is_loading = true;
    return sealed_file_read(path, kind, MAX_FILE_BYTES, &checkpoint->fields, err);
}

int checkpoint_status(const struct checkpoint *checkpoint, struct tg_error *err)
{
    if (checkpoint->failure.code == 0)
        return 0;
    *err = checkpoint->failure;
    return -1;
}

int checkpoint_write(const struct checkpoint *checkpoint, const char *path, struct tg_error *err)
{
    if (checkpoint_status(checkpoint, err) < 0)
        return -1;
    return sealed_file_write(path, kind, checkpoint->fields.data, checkpoint->fields.size, err);
}

static void put(struct checkpoint *checkpoint, const char *part, const char *name, const void *data,
                uint64_t size)
{
    tg_buffer_printf(&checkpoint->fields, "%s.%s", part, name);
    tg_buffer_append(&checkpoint->fields, "", 1);
    tg_buffer_append(&checkpoint->fields, &size, sizeof size);
    tg_buffer_append(&checkpoint->fields, data, (size_t)size);
}

static const char *search(const struct tg_buffer *fields, const char *key, uint64_t *size)
{
    for (size_t at = 0; at < fields->size; at += (size_t)*size) {
        const char *name = fields->data + at;
        at += strlen(name) + 1 + sizeof *size;
        if (at > fields->size)
            break;
        memcpy(size, fields->data + at - sizeof *size, sizeof *size);
        if (*size > fields->size - at)
            break;
        if (strcmp(name, key) == 0)
            return fields->data + at;
    }
    return NULL;
}

/* NULL if the checkpoint has failed, now or before. */
static const char *find(struct checkpoint *checkpoint, const char *part, const char *name,
                        uint64_t *size)
{
    if (checkpoint->failure.code != 0)
        return NULL;
    char *key = tg_format("%s.%s", part, name);
    const char *data = search(&checkpoint->fields, key, size);
    if (!data)
        tg_error_set(&checkpoint->failure, EINVAL, "it lacks the field %s", key);
    free(key);
    return data;
}

void checkpoint_field(struct checkpoint *checkpoint, const char *part, const char *name, void *data,
                      size_t size)
{
    if (!checkpoint->is_loading) {
        put(checkpoint, part, name, data, size);
        return;
    }
    uint64_t stored_size = 0;
    const char *stored = find(checkpoint, part, name, &stored_size);
    if (stored && stored_size == size)
        memcpy(data, stored, size);
    else if (stored)
        tg_error_set(&checkpoint->failure, EINVAL,
                     "its field %s.%s has another size; has the environment changed?", part, name);
}

void checkpoint_floats(struct checkpoint *checkpoint, const char *part, const char *name,
                       float *values, size_t count)
{
    checkpoint_field(checkpoint, part, name, values, count * sizeof *values);
}

void checkpoint_buffer(struct checkpoint *checkpoint, const char *part, const char *name,
                       struct tg_buffer *buffer)
{
    if (!checkpoint->is_loading) {
        put(checkpoint, part, name, tg_buffer_text(buffer), buffer->size);
        return;
    }
    uint64_t size = 0;
    const char *stored = find(checkpoint, part, name, &size);
    if (stored) {
        tg_buffer_fini(buffer);
        tg_buffer_append(buffer, stored, (size_t)size);
    }
}
