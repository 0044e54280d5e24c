/* why.c - gathers what each part of the daemon has to say about a job. */
#include "daemon/server/handlers/handlers.h"

#include <math.h>

#include "daemon/server/handlers/evictions.h"
#include "daemon/server/handlers/gang_notes.h"
#include "daemon/server/handlers/node_notes.h"
#include "daemon/server/handlers/option_notes.h"
#include "daemon/server/handlers/wait_notes.h"
#include "daemon/server/slurm/slurm.h"
#include "proto/status.h"

/* The status beside it gives the state and the reason. */
static void describe_run(const Triga__JobStatus *status, struct tg_buffer *text)
{
    const char *verb = status_has_ended(status->state) ? "ran" : "runs";
    if (isnan(status->started_at))
        tg_buffer_printf(text, "It never started");
    else if (status->node[0])
        tg_buffer_printf(text, "It %s on node %s", verb, status->node);
    else
        tg_buffer_printf(text, "It %s on several nodes", verb);
    if (status->message.len > 0)
        tg_buffer_printf(text, ": %s", bytes_text(status->message));
    tg_buffer_printf(text, ".");
}

/* Otherwise a reason for waiting would stand beside the state "running". */
static void describe_rest(const Triga__JobStatus *status, struct tg_buffer *text)
{
    uint32_t queued = status->tasks->queued;
    if (status->state == TRIGA__STATE__RUNNING)
        tg_buffer_printf(text, "%u of its tasks %s waiting. ", queued, queued == 1 ? "is" : "are");
}

int handle_why(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    struct target target;
    if (target_find(scheduler, call, call->request->why, &target, err) < 0)
        return -1;
    Triga__Explanation *explanation = CALL_REPLY(call, EXPLANATION, explanation, explanation);
    explanation->status = target_status(scheduler, call, &target);

    struct core_why *why = tg_arena_calloc(&call->arena, 1, sizeof *why);
    if (!status_has_ended(explanation->status->state))
        core_why(scheduler->core, scheduler_now(scheduler), target.job.id, why);

    struct tg_buffer text = {0};
    if (why->reason && explanation->status->tasks->queued > 0) {
        describe_rest(explanation->status, &text);
        wait_notes_add(scheduler, why, &text);
        option_notes_add_present(scheduler, call, &target, why, explanation);
    } else if (explanation->status->state != TRIGA__STATE__QUEUED) {
        describe_run(explanation->status, &text);
        option_notes_add_past(scheduler, call, &target, explanation, &text);
    }
    gang_notes_explain(scheduler, target.job.id, &text);
    evictions_explain(scheduler, &target, &text);
    struct core_waiting waiting;
    if (core_find_waiting(scheduler->core, scheduler_now(scheduler), target.job.id, &waiting)) {
        node_notes_add(&text, scheduler, &waiting);
        slurm_explain(scheduler->slurm, &waiting, &text);
    }
    explanation->text = tg_arena_strdup(&call->arena, tg_buffer_text(&text));
    tg_buffer_fini(&text);
    return CALL_DONE;
}
