#include "agents/node/starting.h"

#include <inttypes.h>

#include "agents/node/cards.h"
#include "agents/node/following.h"
#include "agents/node/fpga_load.h"
#include "agents/node/journal.h"
#include "common/log.h"
#include "common/macros.h"

static bool is_skipped(const Triga__Start *start, uint32_t task)
{
    for (size_t i = 0; i < start->n_skip; i++)
        if (start->skip[i] == task)
            return true;
    return false;
}

static void end_unstarted(struct attempt *attempt)
{
    Triga__AttemptEnd end = TRIGA__ATTEMPT_END__INIT;
    outbox_add_end(&attempt->outbox, &end);
    attempt_announce(attempt);
}

/* The first task takes the blame, and the rest go back. Nothing ran, so no journal need say so. */
static void refuse(struct attempt *attempt, Triga__TaskEnd__Outcome outcome, const char *reason,
                   const struct tg_error *why)
{
    const Triga__Start *start = attempt->assignment->start;
    tg_log_warning("cannot start a task of job %" PRIu64 ": %s", start->job, why->message);
    Triga__TaskEnd end = TRIGA__TASK_END__INIT;
    end.attempt = attempt->id;
    end.task = start->first_task;
    end.outcome = outcome;
    end.reason = (char *)reason;
    end.message = bytes_of(why->message);
    end.exit_code = -1;
    while (is_skipped(start, end.task))
        end.task++;
    if (end.task - start->first_task < start->task_count)
        outbox_add_task(&attempt->outbox, &end, false);
    end_unstarted(attempt);
}

static void seclude_cards(struct attempt *attempt)
{
    const Triga__Assignment *assignment = attempt->assignment;
    if (!attempt->services->custody->powers.devices)
        return;
    char **granted =
        inventory_gpu_files(attempt->services->inventory, assignment->start, &attempt->arena);
    if (granted)
        cards_seclude(assignment->containment, granted, assignment->gpus, &attempt->arena);
}

static int hand_over(struct attempt *attempt, struct tg_error *err)
{
    Triga__Assignment *assignment = attempt->assignment;
    assignment->gpus =
        inventory_gpus(attempt->services->inventory, assignment->start, &attempt->arena, err);
    if (!assignment->gpus || attempt_make_files(attempt, err) < 0)
        return -1;
    seclude_cards(attempt);
    inventory_pin(attempt->services->inventory, assignment, &attempt->arena);
    struct shepherd *shepherd =
        crew_hire(attempt->services->crew, assignment, &following_handlers, attempt, err);
    if (!shepherd)
        return -1;

    assignment->shepherd = shepherd_mark(shepherd);
    if (journal_write_assignment(&attempt->journal, assignment, err) < 0) {
        shepherd_release(shepherd);
        return -1;
    }

    Triga__ShepherdOrder order = TRIGA__SHEPHERD_ORDER__INIT;
    order.attempt = attempt->id;
    order.body_case = TRIGA__SHEPHERD_ORDER__BODY_TAKE;
    order.take = (char *)attempt->paths.name;
    shepherd_send(shepherd, &order);
    attempt->shepherd = shepherd;
    return 0;
}

static void wait_for_fellows(struct attempt *attempt)
{
    struct tg_error err;
    if (meeting_begin(&attempt->meeting, attempt->assignment->start->member, &err) == 0)
        attempt_announce(attempt);
    else
        refuse(attempt, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "cannot_start", &err);
}

static void launch(struct attempt *attempt)
{
    Triga__Member *member = attempt->assignment->start->member;
    if (member && member->port == 0) {
        wait_for_fellows(attempt);
        return;
    }
    if (member && !member->host[0])
        member->host = meeting_daemon_host(attempt->services->server, &attempt->arena);
    struct tg_error err;
    if (hand_over(attempt, &err) == 0)
        return;
    if (inventory_disk_is_full(attempt->services->inventory))
        end_unstarted(attempt);
    else
        refuse(attempt, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "cannot_start", &err);
}

static void finish_staging(struct errand *errand)
{
    struct attempt *attempt = TG_CONTAINER(errand, struct attempt, staging.errand);
    const struct staging *staging = &attempt->staging;
    const char *reason = staging->has_failed_to_load ? "design_not_loaded" : "staging_failed";
    if (staging->board)
        fpga_watch_notice_load(attempt->services->fpga, fpga_design_for(staging->spec));
    if (errand->cancelled) {
        end_unstarted(attempt);
    } else if (staging_is_hopeless(staging)) {
        refuse(attempt, TRIGA__TASK_END__OUTCOME__FAILED, reason, &staging->failure);
    } else if (staging->failure.code) {
        refuse(attempt, TRIGA__TASK_END__OUTCOME__NODE_FAULT, reason, &staging->failure);
    } else {
        attempt->assignment->stage_s = staging->seconds;
        attempt->assignment->start->task_count = staging->task_count;
        attempt->assignment->task_inputs = staging->task_files;
        attempt->assignment->n_task_inputs = staging->task_files ? staging->task_count : 0;
        launch(attempt);
    }
}

static void start_staging(struct attempt *attempt)
{
    /* Asked beforehand, because inputs that fill the disk by themselves are the job's fault. */
    const struct attempt_services *services = attempt->services;
    if (inventory_disk_is_full(services->inventory)) {
        end_unstarted(attempt);
        return;
    }
    staging_init(&attempt->staging, attempt->assignment->start, !attempt->assignment->other_account,
                 &attempt->paths, services->cache, services->manifests);
    attempt->staging.board = attempt->assignment->board[0] ? services->board : NULL;
    attempt->staging.errand.done = finish_staging;
    errand_start(services->errands, &attempt->staging.errand);
}

void starting_begin(struct attempt *attempt, const Triga__Start *start)
{
    Triga__Assignment *assignment = message_new(&attempt->arena, &triga__assignment__descriptor);
    assignment->start = message_copy(&attempt->arena, start);
    custody_impose(attempt->services->custody, assignment, &attempt->arena);
    assignment->shared_folders = attempt->services->shared_folders;
    assignment->onnx_library = bytes_of(attempt->services->onnx_library);
    if (fpga_is_granted(attempt->services->board, start))
        assignment->board = (char *)attempt->services->board->board;
    attempt_assign(attempt, assignment);

    /* The order may have crossed the news that the board is out of service. */
    if (assignment->board[0] && !fpga_watch_is_in_service(attempt->services->fpga))
        end_unstarted(attempt);
    else if (attempt_needs_staging(attempt))
        start_staging(attempt);
    else
        launch(attempt);
}

void starting_repeat(struct attempt *attempt, const Triga__Start *start)
{
    Triga__Start *first = attempt->assignment->start;
    if (!first->member || first->member->port || !start->member || !start->member->port)
        return;
    first->member = message_copy(&attempt->arena, start->member);
    if (attempt->meeting.is_waiting) {
        meeting_end(&attempt->meeting);
        launch(attempt);
    }
}

static void skip_task(struct attempt *attempt, uint32_t task)
{
    Triga__Start *start = attempt->assignment->start;
    uint32_t *skip = tg_arena_calloc(&attempt->arena, start->n_skip + 1, sizeof *skip);
    for (size_t i = 0; i < start->n_skip; i++)
        skip[i] = start->skip[i];
    skip[start->n_skip++] = task;
    start->skip = skip;
}

bool starting_is_under_way(const struct attempt *attempt)
{
    return attempt->staging.errand.runner || attempt->meeting.is_waiting;
}

void starting_stop(struct attempt *attempt, const Triga__Stop *stop)
{
    Triga__Start *start = attempt->assignment->start;
    if (stop->time_limit_s > 0) {
        start->spec->time_limit_s = stop->time_limit_s;
    } else if (attempt->meeting.is_waiting) {
        meeting_end(&attempt->meeting);
        end_unstarted(attempt);
    } else if (stop->one_task && start->task_count > 1) {
        skip_task(attempt, stop->task);
    } else {
        errand_cancel(&attempt->staging.errand);
    }
}
