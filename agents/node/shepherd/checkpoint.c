#include "agents/node/shepherd/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "agents/node/shepherd/mirror.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/units.h"

static const char marker_name[] = ".publish";

/* A checkpoint that lacks a file is worse than the one before it. */
struct copy {
    struct task *task;
    struct tg_error gap;
};

static bool is_worth_finishing(void *context)
{
    struct copy *copy = context;
    line_wait(copy->task->line, NULL, 0, 0);
    return !copy->gap.code && !line_stops_task(copy->task->line, copy->task->number);
}

static void note_gap(void *context, const char *path, const char *why)
{
    struct copy *copy = context;
    if (!copy->gap.code)
        tg_error_set(&copy->gap, EIO, "cannot copy %s: %s", basename(path), why);
}

static int copy_whole(struct task *task, struct mirror mirror, const char *from, const char *to,
                      struct tg_error *err)
{
    struct copy copy = {.task = task};
    mirror.account = task->account;
    mirror.go_on = is_worth_finishing;
    mirror.left_out = note_gap;
    mirror.context = &copy;
    int status = mirror_copy(&mirror, from, to, err);
    if (copy.gap.code)
        *err = copy.gap;
    return copy.gap.code ? -1 : status;
}

int checkpoint_open(struct task *task)
{
    if (!checkpoint_is_wanted(task))
        return 0;
    const struct attempt_paths *paths = task->paths;
    const Triga__Start *start = task->assignment->start;
    double began_s = tg_monotonic_s();
    struct tg_error err;
    account_enter(task->account);
    int status = tg_make_folders(paths->work, 0700, &err);
    if (status == 0)
        status = tg_make_folders(paths->checkpoint, 0777, &err);
    account_leave(task->account);
    if (status == 0 && start->checkpoint[0])
        status = copy_whole(task, (struct mirror){0}, paths->restored, paths->checkpoint, &err);
    task->stage_s += tg_monotonic_s() - began_s;

    if (status < 0 && err.code == ECANCELED)
        task_mark_stopped(task);
    else if (status < 0)
        task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "staging_failed", "%s", err.message);
    else if (start->checkpoint[0])
        spool_notice(task->spool, "resuming from a checkpoint, after %s of running",
                     tg_duration_text(start->ran_s).text);
    return status;
}

/* Unless the agent has claimed it. */
static void discard(const struct task *task, uint32_t number, struct tg_arena *arena)
{
    struct tg_error left_for_the_agent;
    const char *stale = layout_snapshot(task->paths, "stale", number, arena);
    if (rename(layout_snapshot(task->paths, "snapshot", number, arena), stale) == 0)
        tg_remove_tree(stale, &left_for_the_agent);
}

static int take_snapshot(struct task *task, uint32_t number, bool is_last, struct tg_arena *arena,
                         struct tg_error *err)
{
    const char *folder = task->paths->checkpoint;
    const char *copy = layout_snapshot(task->paths, "snapshot", number, arena);
    account_enter(task->account);
    int fd = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    account_leave(task->account);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open its folder");
    struct mirror mirror = {
        .to_private = true, .may_link = is_last, .fence = mirror_locate(fd, arena)};
    close(fd);
    if (tg_make_folders(copy, 0777, err) < 0 || copy_whole(task, mirror, folder, copy, err) < 0)
        return -1;
    unlink(tg_arena_format(arena, "%s/%s", copy, marker_name));
    return 0;
}

static void publish(struct task *task, double run_s, bool is_last)
{
    struct tg_arena arena = {0};
    struct tg_error err;
    Triga__Snapshot snapshot = TRIGA__SNAPSHOT__INIT;
    snapshot.number = task->snapshots + 1;
    snapshot.task = task->number;
    snapshot.run_s = run_s;
    Triga__JournalEntry entry = TRIGA__JOURNAL_ENTRY__INIT;
    entry.body_case = TRIGA__JOURNAL_ENTRY__BODY_SNAPSHOT;
    entry.snapshot = &snapshot;

    if (take_snapshot(task, snapshot.number, is_last, &arena, &err) < 0 ||
        records_append(task->journal, &entry, &err) < 0) {
        if (err.code != ECANCELED)
            spool_notice(task->spool, "its checkpoint was not kept: %s", err.message);
        discard(task, snapshot.number, &arena);
    } else {
        discard(task, task->snapshots++, &arena);
        line_ring(task->line, 0);
    }
    tg_arena_fini(&arena);
}

/* With the task's rights, since the path is the task's to change. */
static bool try_marker(struct task *task, int (*act)(const char *path))
{
    char *path = tg_format("%s/%s", task->paths->checkpoint, marker_name);
    account_enter(task->account);
    bool worked = act(path) == 0;
    account_leave(task->account);
    free(path);
    return worked;
}

static int look_for(const char *path)
{
    return eaccess(path, F_OK);
}

void checkpoint_poll(struct task *task, double run_s)
{
    if (!checkpoint_is_wanted(task) || task->marker_is_stuck || !try_marker(task, look_for))
        return;
    publish(task, run_s, false);
    task->marker_is_stuck = !try_marker(task, remove) && errno != ENOENT;
}

void checkpoint_close(struct task *task, bool is_whole)
{
    Triga__TaskEnd__Outcome outcome = task->end.outcome;
    if (!checkpoint_is_wanted(task) || outcome == TRIGA__TASK_END__OUTCOME__SUCCEEDED ||
        outcome == TRIGA__TASK_END__OUTCOME__STOPPED)
        return;
    if (is_whole || try_marker(task, look_for))
        publish(task, task->end.runtime_s, true);
    else if (outcome == TRIGA__TASK_END__OUTCOME__EVICTED)
        spool_notice(task->spool,
                     "it did not exit with status 0 within its grace period of %s, so its "
                     "checkpoint folder was not kept as it stood",
                     tg_duration_text(task->spec->grace_s).text);
}
