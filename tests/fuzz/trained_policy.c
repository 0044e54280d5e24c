/* The file that `triga train` writes. */
#include "tests/fuzz/fuzz.h"

#include "agents/rl/policy_file.h"
#include "common/buffer.h"
#include "common/digest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    policy_destroy(policy_load(fuzz_file(data, size), &err));

    /* No mutation gets past the checksum, so the input also serves as the body of a sound file. */
    struct tg_buffer file = {0};
    tg_buffer_printf(&file, "triga-policy 1 %s\n", tg_digest_of(data, size).hex);
    tg_buffer_append(&file, data, size);
    policy_destroy(policy_load(fuzz_file((const uint8_t *)file.data, file.size), &err));
    tg_buffer_fini(&file);
    return 0;
}
