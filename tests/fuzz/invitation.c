/* An invitation as it is pasted, and the credentials that it is traded for. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "proto/invitation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct invitation first;
    struct invitation again;
    char *text = FUZZ_TEXT(data, size);
    if (invitation_parse(text, &first, &err) == 0) {
        char *line = invitation_text(&first);
        FUZZ_REQUIRE(invitation_parse(line, &again, &err) == 0);
        FUZZ_REQUIRE(strcmp(first.secret.hex, again.secret.hex) == 0);
        free(line);
    }
    free(text);

    struct credentials credentials;
    if (credentials_load(fuzz_file(data, size), &credentials, &err) == 0)
        FUZZ_REQUIRE(tg_digest_is_valid(credentials.token.hex));
    return 0;
}
