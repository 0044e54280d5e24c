#include "proto/secret.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/macros.h"

int secret_fill(TG_UNUSED void *unused, unsigned char *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(getrandom(out + done, size - done, 0));
        if (got < 0)
            abort();
        done += (size_t)got;
    }
    return 0;
}

struct tg_digest secret_create(void)
{
    unsigned char bits[32];
    secret_fill(NULL, bits, sizeof bits);
    return tg_digest_of(bits, sizeof bits);
}

struct tg_digest secret_digest(const char *secret)
{
    return tg_digest_of(secret, strlen(secret));
}
