#include "common/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <string.h>
#include <unistd.h>

/* Nettle uses the processor's SHA instructions, and mbedTLS 2 does not. Every input of a job is
 * hashed at least twice. */
static struct tg_digest finish(struct sha256_ctx *context)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(context, sizeof bytes, bytes);
    struct tg_digest digest = {0};
    base16_encode_update(digest.hex, sizeof bytes, bytes);
    return digest;
}

struct tg_digest tg_digest_of(const void *data, size_t size)
{
    struct sha256_ctx context;
    sha256_init(&context);
    if (size > 0)
        sha256_update(&context, size, data);
    return finish(&context);
}

int tg_digest_file(const char *path, struct tg_digest *digest, uint64_t *size_bytes,
                   struct tg_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open %s", path);

    struct sha256_ctx context;
    sha256_init(&context);
    unsigned char block[64 * 1024];
    ssize_t got;
    *size_bytes = 0;
    while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0) {
        sha256_update(&context, (size_t)got, block);
        *size_bytes += (uint64_t)got;
    }
    int status = got < 0 ? tg_fail_errno(err, "cannot read %s", path) : 0;
    *digest = finish(&context);
    close(fd);
    return status;
}

bool tg_digest_is_valid(const char *hex)
{
    return strspn(hex, "0123456789abcdef") == 64 && hex[64] == '\0';
}
