#include "common/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <mbedtls/md.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The generic interface is the one that mbedTLS 2 and 3 have in common. */
static mbedtls_md_context_t start(void)
{
    mbedtls_md_context_t context;
    mbedtls_md_init(&context);
    if (mbedtls_md_setup(&context, mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), 0) != 0)
        abort(); /* out of memory */
    mbedtls_md_starts(&context);
    return context;
}

static struct tg_digest finish(mbedtls_md_context_t *context)
{
    unsigned char bytes[32];
    mbedtls_md_finish(context, bytes);
    mbedtls_md_free(context);

    struct tg_digest digest;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(digest.hex + 2 * i, 3, "%02x", bytes[i]);
    return digest;
}

struct tg_digest tg_digest_of(const void *data, size_t size)
{
    mbedtls_md_context_t context = start();
    mbedtls_md_update(&context, data, size);
    return finish(&context);
}

int tg_digest_file(const char *path, struct tg_digest *digest, uint64_t *size_bytes,
                   struct tg_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open %s", path);

    mbedtls_md_context_t context = start();
    unsigned char block[64 * 1024];
    ssize_t got;
    *size_bytes = 0;
    while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0) {
        mbedtls_md_update(&context, block, (size_t)got);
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
