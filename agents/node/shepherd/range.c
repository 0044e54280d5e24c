#include "agents/node/shepherd/range.h"

#include <fcntl.h>
#include <sched.h>

#include "agents/node/journal.h"
#include "agents/node/shepherd/checkpoint.h"
#include "agents/node/shepherd/command.h"
#include "agents/node/shepherd/hook.h"
#include "common/clock.h"
#include "common/log.h"

static const double batch_results_s = 0.15;   /* A range of the usual length makes one report. */
static const double batch_inference_s = 0.55; /* Each report also stores a pack of outputs. */
static const double input_delay_s = 0.003;    /* A very short task never asks for its input. */
static const double full_disk_pause_s = 0.25;

struct range {
    struct line *line;
    struct worker *worker;
    struct attempt_paths paths;
    struct records journal;
    struct spool spool;
    struct tap tap;
    const Triga__Assignment *assignment;
    const struct account *account; /* once it has been found, if it is another */
    double hand_back_at_s;
    Triga__AttemptEnd end;
    struct tg_arena arena;
};

/* Nothing may happen that the journal does not know of, so on a full disk this waits for room. */
static void record(struct range *range, Triga__JournalEntry *entry)
{
    struct tg_error err;
    entry->log_bytes = range->line->log_bytes;
    for (bool said = false; records_append(&range->journal, entry, &err) < 0; said = true) {
        if (!said)
            tg_log_warning("%s; trying until it works", err.message);
        line_wait(range->line, NULL, 0, tg_monotonic_s() + full_disk_pause_s);
    }
}

static void record_beginning(struct range *range, uint32_t task)
{
    Triga__JournalEntry entry = TRIGA__JOURNAL_ENTRY__INIT;
    entry.body_case = TRIGA__JOURNAL_ENTRY__BODY_TASK_BEGAN;
    entry.task_began = task;
    record(range, &entry);
}

static void record_end(struct range *range, struct task *task)
{
    Triga__JournalEntry entry = TRIGA__JOURNAL_ENTRY__INIT;
    entry.body_case = TRIGA__JOURNAL_ENTRY__BODY_TASK_END;
    entry.task_end = &task->end;
    entry.has_outputs = task->has_outputs;
    record(range, &entry);
    range->end.stage_s += task->stage_s;
    range->end.load_s += task->load_s;
    line_ring(range->line, worker_is_ahead(range->worker) ? batch_inference_s : batch_results_s);
}

/* Finds the account that is to run the task, and hands it the attempt's work folder. */
static int admit(struct range *range, struct task *task)
{
    const Triga__Assignment *assignment = range->assignment;
    struct tg_error err;
    if (assignment->other_account && !range->account) {
        range->account =
            account_find(bytes_text(assignment->user), assignment->allow_root, &range->arena, &err);
        if (!range->account)
            return task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "no_account", "%s",
                             err.message);
        if (account_give_folder(range->account, range->paths.work, &err) < 0)
            return task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "staging_failed", "%s",
                             err.message);
    }
    task->account = range->account;
    return 0;
}

/* One feed serves all the tasks of the range. */
static int open_feed(struct task *task)
{
    struct feed *feed = &task->line->feed;
    struct tg_error err;
    if (feed->read_fd >= 0 || !(task->spec->forward_input || task->spec->terminal))
        return 0;
    if (feed_open(feed, task->spec->terminal, &err) < 0)
        return task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "cannot_start", "%s",
                         err.message);
    line_ring(task->line, input_delay_s);
    return 0;
}

static void perform(struct range *range, struct task *task)
{
    if (admit(range, task) < 0)
        return;
    if (hook_before(task) == 0 && open_feed(task) == 0 && checkpoint_open(task) == 0) {
        if (task->spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND)
            command_run(task);
        else
            worker_run(range->worker, task);
    }
    hook_after(task);
}

/* Returns false if the rest of the range would fare no better here. */
static bool run_task(struct range *range, uint32_t number)
{
    struct task task = {
        .assignment = range->assignment,
        .spec = range->assignment->start->spec,
        .paths = &range->paths,
        .line = range->line,
        .spool = &range->spool,
        .tap = &range->tap,
        .journal = &range->journal,
        .number = number,
        .hand_back_at_s = range->hand_back_at_s,
        .end = TRIGA__TASK_END__INIT,
    };
    task.end.attempt = range->end.attempt;
    task.end.task = number;
    task.end.exit_code = -1;

    record_beginning(range, number);
    spool_begin_task(&range->spool, number);
    range->line->gauges.task = number;
    perform(range, &task);
    tap_finish_task(&range->tap, range->line, &range->spool);
    task.end.progress = gauges_sum_up(&range->line->gauges, &task.arena);
    gauges_fini(&range->line->gauges);

    /* The task will run again, and the end of that run is the one that is kept. */
    if (task.end.outcome == TRIGA__TASK_END__OUTCOME__DEVICE_FAULT)
        spool_notice(&range->spool, "its device failed: %s", bytes_text(task.end.message));
    spool_end_task(&range->spool);
    record_end(range, &task);
    tg_arena_fini(&task.arena);
    return task.end.outcome != TRIGA__TASK_END__OUTCOME__NODE_FAULT &&
           task.end.outcome != TRIGA__TASK_END__OUTCOME__DEVICE_FAULT;
}

static void run_tasks(struct range *range)
{
    const Triga__Start *start = range->assignment->start;
    struct line *line = range->line;
    for (size_t i = 0; i < start->n_skip; i++)
        TG_PUSH(&line->orders.stopped_tasks, start->skip[i]);

    range->hand_back_at_s = tg_monotonic_s() + start->hand_back_s;
    for (uint32_t i = 0; i < start->task_count && !line->orders.stop && !line->orders.evict; i++) {
        uint32_t task = start->first_task + i;
        if (line_stops_task(line, task))
            continue;
        if (!run_task(range, task))
            return;
        if (tg_monotonic_s() >= range->hand_back_at_s && !worker_is_ahead(range->worker))
            return;
    }
}

static int read_assignment(struct range *range, struct tg_error *err)
{
    if (records_open(&range->journal, range->paths.journal, O_RDWR, err) < 0)
        return -1;
    range->assignment = journal_read_assignment(&range->journal, &range->arena, err);
    return range->assignment ? 0 : tg_fail_within(err, "%s", range->paths.journal);
}

/* The shepherd pins itself, so that all it starts inherits that. Pinning only helps, so if it fails
 * the tasks run anywhere. */
static bool pin(const Triga__Assignment *assignment, cpu_set_t *before)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (size_t i = 0; i < assignment->n_cpus; i++)
        CPU_SET(assignment->cpus[i], &cpus);
    return assignment->n_cpus > 0 && sched_getaffinity(0, sizeof *before, before) == 0 &&
           sched_setaffinity(0, sizeof cpus, &cpus) == 0;
}

static void run(struct range *range)
{
    struct line *line = range->line;
    const Triga__Start *start = range->assignment->start;
    line->journal_fd = range->journal.fd;
    range->end.attempt = start->attempt;
    range->end.stage_s = range->assignment->stage_s;

    if (!worker_suits(range->worker, range->assignment))
        worker_dismiss(range->worker);
    spool_init(&range->spool, range->paths.log, start->log_limit_bytes, line);
    cpu_set_t unpinned;
    bool is_pinned = pin(range->assignment, &unpinned);
    run_tasks(range);
    if (is_pinned)
        sched_setaffinity(0, sizeof unpinned, &unpinned);
    tap_close(&range->tap);
    spool_fini(&range->spool);
    if (line->orders.was_visited || !worker_suits(range->worker, range->assignment))
        worker_dismiss(range->worker);

    Triga__JournalEntry entry = TRIGA__JOURNAL_ENTRY__INIT;
    entry.body_case = TRIGA__JOURNAL_ENTRY__BODY_ATTEMPT_END;
    entry.attempt_end = &range->end;
    record(range, &entry);
}

int range_run(const char *root, struct line *line, struct worker *worker, struct tg_error *err)
{
    struct range range = {
        .line = line, .worker = worker, .tap = TAP_CLOSED, .end = TRIGA__ATTEMPT_END__INIT};
    range.paths = layout_attempt(root, line->orders.name, &range.arena);
    int status = read_assignment(&range, err);
    if (status == 0)
        run(&range);
    line_end_attempt(line);
    records_close(&range.journal);
    tg_arena_fini(&range.arena);
    return status;
}
