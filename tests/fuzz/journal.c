/* A shepherd's journal, as the next agent finds it. */
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

#include "agents/node/journal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct tg_arena arena = {0};
    struct records journal;
    FUZZ_REQUIRE(records_open(&journal, fuzz_file(data, size), O_RDONLY, &err) == 0);
    const Triga__Assignment *assignment = journal_read_assignment(&journal, &arena, &err);
    FUZZ_REQUIRE(!assignment || assignment->start->spec);
    void *entry;
    while (records_next(&journal, &arena, &triga__journal_entry__descriptor, &entry, &err) > 0)
        FUZZ_REQUIRE(journal.offset <= size);
    records_close(&journal);
    tg_arena_fini(&arena);
    return 0;
}
