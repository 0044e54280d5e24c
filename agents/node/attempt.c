#include "agents/node/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/node/account.h"
#include "agents/node/cards.h"
#include "agents/node/fpga_load.h"
#include "agents/node/journal.h"
#include "agents/node/relay.h"
#include "agents/node/state.h"
#include "agents/node/tree.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"

static struct attempt *attempt_of(struct errand *errand)
{
    return TG_CONTAINER(errand, struct attempt, errand);
}

static void run_errand(struct attempt *attempt, void (*run)(struct errand *errand),
                       void (*done)(struct errand *errand))
{
    attempt->errand.run = run;
    attempt->errand.done = done;
    errand_start(attempt->services->errands, &attempt->errand);
}

static void announce(struct attempt *attempt)
{
    outbox_advance(&attempt->outbox);
    attempt->services->has_news(attempt->services->context);
}

static struct attempt *allocate(const struct attempt_services *services, const char *name)
{
    struct attempt *attempt = TG_NEW(struct attempt);
    attempt->services = services;
    attempt->paths = layout_attempt(services->root, name, &attempt->arena);
    attempt->journal.fd = -1;
    attempt->outbox = (struct outbox){
        .paths = &attempt->paths,
        .errands = services->errands,
        .advanced = services->has_news,
        .context = services->context,
    };
    return attempt;
}

/* Staging ends by loading the board. */
static bool needs_staging(const Triga__Assignment *assignment)
{
    return staging_is_needed(assignment->start) ||
           (assignment->board[0] && fpga_design_for(assignment->start->spec));
}

static void assign(struct attempt *attempt, Triga__Assignment *assignment)
{
    attempt->assignment = assignment;
    attempt->id = assignment->start->attempt;
    attempt->outbox.attempt = attempt->id;
    attempt->has_work = needs_staging(assignment) || assignment->other_account ||
                        assignment->start->spec->grace_s > 0;
}

/* Following the journal */

static void let_go(struct attempt *attempt)
{
    relay_destroy(attempt->relay);
    attempt->relay = NULL;
    attempt->shepherd = NULL;
}

static void take_task_end(struct attempt *attempt, const Triga__TaskEnd *end, bool has_outputs)
{
    const Triga__Start *start = attempt->assignment->start;
    attempt->task_open = false;
    attempt->has_work |= has_outputs || end->scratch;
    outbox_add_task(&attempt->outbox, end, has_outputs);

    if (end->outcome == TRIGA__TASK_END__OUTCOME__DEVICE_FAULT &&
        fpga_is_granted(attempt->services->board, start))
        fpga_watch_blame(attempt->services->fpga, bytes_text(end->message));

    /* A command cannot say that its device is to blame, so any failure is reason to look. */
    if (end->outcome == TRIGA__TASK_END__OUTCOME__FAILED ||
        end->outcome == TRIGA__TASK_END__OUTCOME__DEVICE_FAULT)
        for (size_t i = 0; i < start->n_grants; i++)
            inventory_suspect(attempt->services->inventory, start->grants[i]->device);
}

static void take_entry(struct attempt *attempt, const Triga__JournalEntry *entry)
{
    outbox_note_log(&attempt->outbox, entry->log_bytes);
    if (entry->body_case == TRIGA__JOURNAL_ENTRY__BODY_TASK_BEGAN)
        attempt->task_open = true;
    else if (entry->body_case == TRIGA__JOURNAL_ENTRY__BODY_TASK_END)
        take_task_end(attempt, entry->task_end, entry->has_outputs);
    else if (entry->body_case == TRIGA__JOURNAL_ENTRY__BODY_SNAPSHOT)
        outbox_add_snapshot(&attempt->outbox, entry->snapshot);
    else if (entry->body_case == TRIGA__JOURNAL_ENTRY__BODY_ATTEMPT_END)
        outbox_add_end(&attempt->outbox, entry->attempt_end);
}

static void read_journal(struct attempt *attempt)
{
    struct tg_error err;
    int found = 1;
    while (found > 0 && !attempt->outbox.ended) {
        struct tg_arena arena = {0};
        void *entry;
        found = records_next(&attempt->journal, &arena, &triga__journal_entry__descriptor, &entry,
                             &err);
        if (found > 0)
            take_entry(attempt, entry);
        tg_arena_fini(&arena);
    }
    if (found < 0)
        tg_log_warning("%s: %s", attempt->paths.journal, err.message);
}

static void take_status(struct attempt *attempt, const Triga__ShepherdStatus *status)
{
    outbox_note_log(&attempt->outbox, status->log_bytes);
    if (status->progress)
        tidings_take(&attempt->tidings, status->progress);
    if (status->wants_input && !attempt->relay)
        attempt->relay = relay_create(attempt->services->errands, attempt->id, attempt->shepherd);
    if (status->wants_input)
        relay_want(attempt->relay, status->input_offset);
}

static void heard(void *context, const Triga__ShepherdStatus *status)
{
    struct attempt *attempt = context;
    read_journal(attempt);
    if (attempt->outbox.ended) {
        struct shepherd *shepherd = attempt->shepherd;
        let_go(attempt);
        outbox_advance(&attempt->outbox);
        shepherd_release(shepherd);
    } else if (status->attempt == attempt->id) {
        take_status(attempt, status);
    }
    announce(attempt);
}

/* After the shepherd's death */

static void sweep(struct errand *errand)
{
    const Triga__Assignment *assignment = attempt_of(errand)->assignment;
    struct tg_arena arena = {0};
    if (assignment->containment)
        cgroup_destroy(
            cgroup_for_task(assignment->containment->subtree, assignment->shepherd, &arena));
    tg_arena_fini(&arena);
    tree_kill_marked(assignment->shepherd);
    unlink(attempt_of(errand)->paths.progress);
}

static void finish_sweeping(struct errand *errand)
{
    struct attempt *attempt = attempt_of(errand);
    read_journal(attempt);
    if (!attempt->outbox.ended) {
        struct stat log;
        if (stat(attempt->paths.log, &log) == 0)
            outbox_note_log(&attempt->outbox, (uint64_t)log.st_size);

        /* An earlier agent may have died before its shepherd heard of the attempt. */
        Triga__AttemptEnd end = TRIGA__ATTEMPT_END__INIT;
        end.lost = attempt->task_open || !attempt->adopted;
        if (end.lost)
            tg_log_warning("attempt %" PRIu64 " is lost: its shepherd died", attempt->id);
        attempt->has_work = true;
        outbox_add_end(&attempt->outbox, &end);
    }
    announce(attempt);
}

static void lost(void *context)
{
    let_go(context);
    run_errand(context, sweep, finish_sweeping);
}

static const struct shepherd_handlers handlers = {heard, lost};

/* Starting */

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
    announce(attempt);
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

static int open_journal(struct attempt *attempt, struct tg_error *err)
{
    return records_open(&attempt->journal, attempt->paths.journal, O_RDWR | O_CREAT | O_EXCL, err);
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
    if (!assignment->gpus || (attempt->journal.fd < 0 && open_journal(attempt, err) < 0))
        return -1;
    seclude_cards(attempt);
    inventory_pin(attempt->services->inventory, assignment, &attempt->arena);
    struct shepherd *shepherd =
        crew_hire(attempt->services->crew, assignment, &handlers, attempt, err);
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
        announce(attempt);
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

struct attempt *attempt_create(const struct attempt_services *services)
{
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64, state_random());
    struct attempt *attempt = allocate(services, name);
    struct tg_error tried_again_later;
    open_journal(attempt, &tried_again_later);
    return attempt;
}

void attempt_start(struct attempt *attempt, const Triga__Start *start)
{
    Triga__Assignment *assignment = message_new(&attempt->arena, &triga__assignment__descriptor);
    assignment->start = message_copy(&attempt->arena, start);
    custody_impose(attempt->services->custody, assignment, &attempt->arena);
    assignment->shared_folders = attempt->services->shared_folders;
    assignment->onnx_library = bytes_of(attempt->services->onnx_library);
    if (fpga_is_granted(attempt->services->board, start))
        assignment->board = (char *)attempt->services->board->board;
    assign(attempt, assignment);

    /* The order may have crossed the news that the board is out of service. */
    if (assignment->board[0] && !fpga_watch_is_in_service(attempt->services->fpga))
        end_unstarted(attempt);
    else if (needs_staging(assignment))
        start_staging(attempt);
    else
        launch(attempt);
}

void attempt_repeat(struct attempt *attempt, const Triga__Start *start)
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

static void free_attempt(struct errand *errand)
{
    struct attempt *attempt = attempt_of(errand);
    records_close(&attempt->journal);
    staging_fini(&attempt->staging);
    outbox_fini(&attempt->outbox);
    tidings_fini(&attempt->tidings);
    tg_arena_fini(&attempt->arena);
    free(attempt);
}

int attempt_recover(const struct attempt_services *services, const char *name,
                    struct attempt **result, struct tg_error *err)
{
    struct attempt *attempt = allocate(services, name);
    *result = NULL;
    Triga__Assignment *assignment = NULL;
    if (records_open(&attempt->journal, attempt->paths.journal, O_RDONLY, err) == 0)
        assignment = journal_read_assignment(&attempt->journal, &attempt->arena, err);
    if (!assignment && err->code == ENODATA) {
        attempt_destroy(attempt);
        return 0;
    }
    if (!assignment) {
        tg_error_prefix(err, "%s", attempt->paths.journal);
        free_attempt(&attempt->errand);
        return -1;
    }

    assign(attempt, assignment);
    attempt->adopted = true;
    read_journal(attempt);
    if (!attempt->outbox.ended) {
        attempt->shepherd = crew_adopt(services->crew, attempt->assignment, &handlers, attempt);
        if (!attempt->shepherd)
            lost(attempt);
    }
    outbox_advance(&attempt->outbox);
    *result = attempt;
    return 0;
}

/* Stopping and ending */

static void skip_task(struct attempt *attempt, uint32_t task)
{
    Triga__Start *start = attempt->assignment->start;
    uint32_t *skip = tg_arena_calloc(&attempt->arena, start->n_skip + 1, sizeof *skip);
    for (size_t i = 0; i < start->n_skip; i++)
        skip[i] = start->skip[i];
    skip[start->n_skip++] = task;
    start->skip = skip;
}

void attempt_stop(struct attempt *attempt, const Triga__Stop *stop)
{
    bool is_staging = attempt->staging.errand.runner != NULL;
    bool is_early = is_staging || attempt->meeting.is_waiting;
    if (is_early && stop->time_limit_s > 0) {
        attempt->assignment->start->spec->time_limit_s = stop->time_limit_s;
    } else if (is_staging && stop->one_task && attempt->assignment->start->task_count > 1) {
        skip_task(attempt, stop->task);
    } else if (is_staging) {
        errand_cancel(&attempt->staging.errand);
    } else if (attempt->meeting.is_waiting) {
        meeting_end(&attempt->meeting);
        end_unstarted(attempt);
    } else if (attempt->shepherd) {
        Triga__ShepherdOrder order = TRIGA__SHEPHERD_ORDER__INIT;
        order.attempt = attempt->id;
        order.body_case = TRIGA__SHEPHERD_ORDER__BODY_STOP;
        order.stop = (Triga__Stop *)stop;
        shepherd_send(attempt->shepherd, &order);
    }
}

void attempt_fill(struct attempt *attempt, Triga__Report *report, size_t *room_bytes,
                  struct tg_arena *arena)
{
    outbox_fill(&attempt->outbox, report, room_bytes, arena);
    meeting_fill(&attempt->meeting, attempt->id, attempt->services->gang_address, report, arena);
    if (!attempt->outbox.ended)
        tidings_fill(&attempt->tidings, attempt->id, report, room_bytes, arena);
}

static void clear_up(struct errand *errand)
{
    struct attempt *attempt = attempt_of(errand);
    struct tg_error err;
    unlink(attempt->paths.log);
    if (tg_remove_tree(attempt->paths.outputs, &err) < 0 ||
        account_remove_folder(attempt->paths.work, &err) < 0)
        tg_log_warning("%s", err.message);
    cache_trim(attempt->services->cache);
}

void attempt_destroy(struct attempt *attempt)
{
    unlink(attempt->paths.journal);
    if (attempt->has_work || attempt->outbox.log_bytes > 0)
        run_errand(attempt, clear_up, free_attempt);
    else
        free_attempt(&attempt->errand);
}
