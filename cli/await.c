#include "cli/await.h"

#include <math.h>

#include "cli/describe.h"
#include "cli/progress.h"
#include "cli/remote.h"

static const double look_again_s = 0.2;

const Triga__JobStatus *await_settled(struct cli *cli, Triga__Target target, await_watcher *watch,
                                      void *context, struct tg_error *err)
{
    double timeout_s = watch || progress_is_visible() ? look_again_s : INFINITY;
    const Triga__JobStatus *settled = NULL;
    for (bool has_failed = false; !settled && !has_failed;) {
        struct tg_arena arena = {0};
        const Triga__JobStatus *status = remote_wait(cli, target, timeout_s, &arena, err);
        if (!status || (watch && watch(context, status, err) < 0))
            has_failed = true;
        else if (status->settled)
            settled = message_copy(&cli->arena, status);
        else
            describe_progress(status);
        tg_arena_fini(&arena);
    }
    progress_clear();
    return settled;
}
