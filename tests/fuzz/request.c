/* Frames from a peer, and the checks of a job that one describes. */
#include "tests/fuzz/fuzz.h"

#include "daemon/server/spec.h"
#include "proto/frame.h"
#include "proto/tasks.h"
#include "proto/triga.pb-c.h"

static void use_task(const Triga__JobSpec *spec, uint32_t task, struct tg_arena *arena)
{
    uint32_t found;
    FUZZ_REQUIRE(tasks_find_label(spec, tasks_label(spec, task), &found) && found == task);
    for (size_t i = 0; i < spec->n_argv; i++)
        tasks_expand(spec, task, bytes_text(spec->argv[i]), arena);
}

static void use_spec(Triga__JobSpec *spec, struct tg_arena *arena)
{
    struct tg_error err;
    uint32_t task_count;
    if (spec_check(spec, &task_count, arena, &err) < 0)
        return;
    FUZZ_REQUIRE(task_count > 0 && spec->n_on > 0);
    use_task(spec, 0, arena);
    use_task(spec, task_count - 1, arena);
    spec_summary(spec, arena);
    spec_hide_values(spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct tg_arena arena = {0};
    struct tg_buffer in = {0};
    tg_buffer_append(&in, data, size);
    size_t offset = 0;
    void *framed;
    while (frame_next(&in, &offset, &arena, &triga__request__descriptor, &framed, &err) > 0)
        FUZZ_REQUIRE(offset <= size);

    /* Few mutations keep a frame's length right, so the input also serves as a bare message. */
    Triga__Request *request = message_unpack(&arena, &triga__request__descriptor, data, size, &err);
    if (request && request->body_case == TRIGA__REQUEST__BODY_SUBMIT)
        use_spec(request->submit, &arena);
    tg_buffer_fini(&in);
    tg_arena_fini(&arena);
    return 0;
}
