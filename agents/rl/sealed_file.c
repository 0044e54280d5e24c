#include "agents/rl/sealed_file.h"

#include <errno.h>
#include <string.h>

#include "common/alloc.h"
#include "common/digest.h"
#include "common/fs.h"
#include "common/text.h"

#define VERSION "1 "

enum {
    DIGEST_LENGTH = sizeof(struct tg_digest) - 1
};

int sealed_file_write(const char *path, const char *kind, const void *body, size_t size,
                      struct tg_error *err)
{
    struct tg_buffer file = {0};
    tg_buffer_printf(&file, "triga-%s " VERSION "%s\n", kind, tg_digest_of(body, size).hex);
    tg_buffer_append(&file, body, size);
    int status = tg_replace_file(path, file.data, file.size, 0666, err);
    tg_buffer_fini(&file);
    return status;
}

static int unseal(struct tg_buffer *file, const char *kind, const char *magic, struct tg_error *err)
{
    const char *text = tg_buffer_text(file);
    if (!tg_text_starts_with(text, magic))
        return tg_fail(err, EINVAL, "not a %s that triga saved", kind);
    if (!tg_text_starts_with(text + strlen(magic), VERSION))
        return tg_fail(err, EINVAL, "the %s's format is newer than this program; upgrade triga",
                       kind);

    const char *digest = text + strlen(magic) + strlen(VERSION);
    size_t start = (size_t)(digest - text) + DIGEST_LENGTH + 1;
    if (file->size < start || text[start - 1] != '\n' ||
        memcmp(digest, tg_digest_of(text + start, file->size - start).hex, DIGEST_LENGTH) != 0)
        return tg_fail(err, EINVAL, "wrong checksum: the file was cut short, edited or damaged");
    tg_buffer_consume(file, start);
    return 0;
}

int sealed_file_read(const char *path, const char *kind, uint64_t limit_bytes,
                     struct tg_buffer *body, struct tg_error *err)
{
    if (tg_read_file(path, limit_bytes, body, err) < 0)
        return -1;
    char *magic = tg_format("triga-%s ", kind);
    int status = unseal(body, kind, magic, err);
    free(magic);
    return status < 0 ? tg_fail_within(err, "%s", path) : 0;
}
