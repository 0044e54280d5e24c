#include <criterion/criterion.h>
#include <errno.h>

#include "proto/frame.h"
#include "proto/job.pb-c.h"

static struct tg_arena arena;
static struct tg_buffer bytes;
static struct tg_error err;

static void release(void)
{
    tg_arena_fini(&arena);
    tg_buffer_fini(&bytes);
}

TestSuite(frame, .fini = release, .timeout = 30);

Test(frame, a_message_is_found_only_when_all_of_it_is_there)
{
    Triga__JobSpec spec = TRIGA__JOB_SPEC__INIT;
    spec.name = bytes_of("caf\xe9");
    frame_append(&bytes, &spec);

    size_t offset = 0;
    void *message = NULL;
    for (struct tg_buffer part = {bytes.data, 0, 0}; part.size < bytes.size; part.size++)
        cr_assert_eq(frame_next(&part, &offset, &arena, spec.base.descriptor, &message, &err), 0);
    cr_assert_eq(frame_next(&bytes, &offset, &arena, spec.base.descriptor, &message, &err), 1);
    cr_assert_eq(offset, bytes.size);
    cr_assert_str_eq(bytes_text(((Triga__JobSpec *)message)->name), "caf\xe9");
}

Test(frame, an_oversized_frame_is_refused_from_its_header)
{
    cr_assert_eq(frame_length("\x01\0\0\0\1\0\0\0\0", FRAME_HEADER_BYTES, &err), -1);
    cr_assert_eq(err.code, EMSGSIZE);
}

Test(frame, a_flood_of_empty_submessages_is_refused)
{
    for (int i = 0; i < 500000; i++)
        tg_buffer_append(&bytes, "\x0a\x00", 2);
    cr_assert_null(
        message_unpack(&arena, &triga__manifest__descriptor, bytes.data, bytes.size, &err));
    cr_assert_lt(arena.total_bytes, 64 << 20);
}
