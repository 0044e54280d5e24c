#include "agents/node/following.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "agents/node/relay.h"
#include "agents/node/tree.h"
#include "common/log.h"
#include "common/macros.h"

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
    attempt_announce(attempt);
}

static void sweep(struct errand *errand)
{
    const Triga__Assignment *assignment = TG_CONTAINER(errand, struct attempt, errand)->assignment;
    struct tg_arena arena = {0};
    if (assignment->containment)
        cgroup_destroy(
            cgroup_for_task(assignment->containment->subtree, assignment->shepherd, &arena));
    tg_arena_fini(&arena);
    tree_kill_marked(assignment->shepherd);
}

static void finish_sweeping(struct errand *errand)
{
    struct attempt *attempt = TG_CONTAINER(errand, struct attempt, errand);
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
    attempt_announce(attempt);
}

static void lost(void *context)
{
    struct attempt *attempt = context;
    let_go(attempt);
    attempt->errand = (struct errand){.run = sweep, .done = finish_sweeping};
    errand_start(attempt->services->errands, &attempt->errand);
}

const struct shepherd_handlers following_handlers = {heard, lost};

void following_adopt(struct attempt *attempt)
{
    attempt->adopted = true;
    read_journal(attempt);
    if (!attempt->outbox.ended) {
        attempt->shepherd =
            crew_adopt(attempt->services->crew, attempt->assignment, &following_handlers, attempt);
        if (!attempt->shepherd)
            lost(attempt);
    }
    outbox_advance(&attempt->outbox);
}

void following_stop(struct attempt *attempt, const Triga__Stop *stop)
{
    if (!attempt->shepherd)
        return;
    Triga__ShepherdOrder order = TRIGA__SHEPHERD_ORDER__INIT;
    order.attempt = attempt->id;
    order.body_case = TRIGA__SHEPHERD_ORDER__BODY_STOP;
    order.stop = (Triga__Stop *)stop;
    shepherd_send(attempt->shepherd, &order);
}
