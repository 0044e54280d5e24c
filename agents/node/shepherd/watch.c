#include "agents/node/shepherd/watch.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "agents/node/shepherd/checkpoint.h"
#include "agents/node/shepherd/companion.h"
#include "agents/node/tree.h"
#include "common/clock.h"
#include "common/exit_code.h"
#include "common/macros.h"
#include "common/units.h"

static const double grace_s = 2;     /* between SIGTERM and SIGKILL */
static const double linger_s = 0.05; /* for the likes of `> >(tee log)` to finish by themselves */
static const double kill_again_s = 0.02;
static const double poll_every_s = 0.1;

void watch_begin(struct watch *watch, struct task *task, struct child *child, const struct pen *pen)
{
    double now_s = tg_monotonic_s();
    *watch = (struct watch){
        .task = task,
        .child = child,
        .pen = pen,
        .limit_bytes = pen->limits_memory ? 0 : task->assignment->start->memory_limit_bytes,
        .began_s = now_s,
        .poll_at_s = checkpoint_is_wanted(task) ? now_s : INFINITY,
    };
    meter_init(&watch->meter, watch->limit_bytes > 0);
}

/* INFINITY for none. The daemon may change it while the task runs. */
static double time_limit_s(const struct task *task)
{
    if (task->line->orders.time_limit_s > 0)
        return task->line->orders.time_limit_s;
    return task->spec->time_limit_s > 0 ? task->spec->time_limit_s : INFINITY;
}

static double deadline_s(const struct watch *watch)
{
    if (watch->is_in_grace)
        return watch->grace_ends_s;
    return watch->began_s + time_limit_s(watch->task) - watch->task->assignment->start->ran_s;
}

static bool wait_once(struct watch *watch, int fd, double until_s)
{
    const struct task *task = watch->task;
    struct pollfd fds[] = {
        {watch->child->pipes[0][0], POLLIN, 0},
        {watch->child->pipes[1][0], POLLIN, 0},
        {fd, POLLIN, 0},
        {tap_waiting_fd(task->tap, &until_s), POLLIN, 0},
    };
    line_wait(task->line, fds, TG_COUNT(fds), until_s);
    if (fds[0].revents || fds[1].revents)
        child_drain(watch->child, child_to_spool, task->spool);
    if (fds[3].revents)
        tap_read(task->tap, task->line, task->spool);
    return fds[2].revents != 0;
}

/* Every process gets the signal, since the one that matters is often behind a shell. */
static void begin_grace(struct watch *watch)
{
    const struct task *task = watch->task;
    spool_notice(task->spool, "evicted: it gets SIGUSR1, and %s to save its work",
                 tg_duration_text(task->spec->grace_s).text);
    watch->is_in_grace = true;
    watch->grace_ends_s = tg_monotonic_s() + task->spec->grace_s;
    tree_signal_descendants(SIGUSR1);
    tree_signal_descendants(SIGCONT);
}

static void poll_if_due(struct watch *watch)
{
    double now_s = tg_monotonic_s();
    if (now_s < watch->poll_at_s)
        return;
    checkpoint_poll(watch->task, now_s - watch->began_s);
    watch->poll_at_s = tg_monotonic_s() + poll_every_s;
}

static enum watch_verdict judge(struct watch *watch)
{
    const struct task *task = watch->task;
    meter_sample_if_due(&watch->meter);
    if (line_stops_task(task->line, task->number))
        return WATCH_STOPPED;
    if (watch->limit_bytes > 0 && watch->meter.peak_bytes > watch->limit_bytes)
        return WATCH_OUT_OF_MEMORY;
    if (tg_monotonic_s() >= deadline_s(watch))
        return watch->is_in_grace ? WATCH_EVICTED : WATCH_OUT_OF_TIME;
    if (!task->line->orders.evict || watch->is_in_grace)
        return WATCH_NO_OBJECTION;
    if (!checkpoint_is_wanted(task))
        return WATCH_EVICTED;
    begin_grace(watch);
    return WATCH_NO_OBJECTION;
}

bool watch_until_readable(struct watch *watch, int fd)
{
    for (bool any_left = true; watch->child->pid || (watch->is_in_grace && any_left);) {
        poll_if_due(watch);
        watch->verdict = judge(watch);
        if (watch->verdict != WATCH_NO_OBJECTION)
            return false;
        companion_receive_visitors(watch->task, watch->pen->cgroup);
        double until_s = fmin(deadline_s(watch), fmin(watch->meter.next_s, watch->poll_at_s));
        if (wait_once(watch, fd, until_s))
            return true;
        any_left = child_reap(watch->child);
    }
    watch->ended_in_grace = watch->is_in_grace;
    return false;
}

/* A shell that has no trap dies of the signal, and leaves the saving to the program that it ran. */
bool watch_saw_it_save(const struct watch *watch)
{
    const struct child *child = watch->child;
    bool died_of_it = WIFSIGNALED(child->status) && WTERMSIG(child->status) == SIGUSR1;
    return watch->ended_in_grace && (died_of_it ? child->last_status : child->status) == 0;
}

static bool all_die_within(struct watch *watch, double seconds)
{
    double until_s = tg_monotonic_s() + seconds;
    while (child_reap(watch->child)) {
        if (tg_monotonic_s() >= until_s)
            return false;
        wait_once(watch, -1, until_s);
    }
    return true;
}

static void end_descendants(struct watch *watch)
{
    if (watch->verdict == WATCH_NO_OBJECTION && all_die_within(watch, linger_s))
        return;
    if (watch->verdict != WATCH_OUT_OF_MEMORY) {
        tree_signal_descendants(SIGTERM);
        tree_signal_descendants(SIGCONT);
        if (all_die_within(watch, grace_s))
            return;
    }
    pen_kill(watch->pen);
    do
        tree_signal_descendants(SIGKILL);
    while (!all_die_within(watch, kill_again_s));
}

/* Without a cgroup to ask, this is a guess. A shell whose child was killed exits with the same
 * code. */
static bool fell_to_kernel(struct watch *watch, const struct cgroup_usage *usage)
{
    int exit_code = watch->task->end.exit_code;
    if (watch->pen->limits_memory)
        return exit_code != 0 && usage->oom_killed;
    return exit_code == 128 + SIGKILL && meter_saw_oom_kill(&watch->meter);
}

static void describe_status(struct watch *watch, const struct cgroup_usage *usage)
{
    const Triga__TaskEnd__Outcome failed = TRIGA__TASK_END__OUTCOME__FAILED;
    struct task *task = watch->task;
    int status = watch->child->status;

    if (fell_to_kernel(watch, usage))
        task_fail(task, failed, "out_of_memory",
                  "the kernel killed it when memory ran out, at a peak of %s; book what it needs "
                  "with --on mem=SIZE",
                  tg_size_text(task->end.peak_memory_bytes).text);
    else if (WIFSIGNALED(status))
        task_fail(task, failed, "signal", "it was killed by signal %d (%s)", WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        task_fail(task, failed, "nonzero_exit", "it exited with status %d", WEXITSTATUS(status));
}

static void describe(struct watch *watch, const struct cgroup_usage *usage)
{
    const Triga__TaskEnd__Outcome failed = TRIGA__TASK_END__OUTCOME__FAILED;
    struct task *task = watch->task;
    switch (watch->verdict) {
    case WATCH_NO_OBJECTION:
        describe_status(watch, usage);
        break;
    case WATCH_STOPPED:
        task_mark_stopped(task);
        break;
    case WATCH_EVICTED:
        task_fail(task, TRIGA__TASK_END__OUTCOME__EVICTED, "evicted", "it was told to give way");
        break;
    case WATCH_OUT_OF_TIME:
        task_fail(task, failed, "timeout", "it reached its time limit of %s; raise it with --time",
                  tg_duration_text(time_limit_s(task)).text);
        break;
    case WATCH_OUT_OF_MEMORY:
        task_fail(
            task, failed, "out_of_memory",
            "it passed its memory limit of %s, with a peak of %s; raise it with --on mem=SIZE",
            tg_size_text(task->assignment->start->memory_limit_bytes).text,
            tg_size_text(task->end.peak_memory_bytes).text);
        break;
    }
}

void watch_finish(struct watch *watch)
{
    if (watch->is_in_grace && watch->verdict == WATCH_NO_OBJECTION)
        watch->verdict = WATCH_EVICTED;
    end_descendants(watch);
    child_drain(watch->child, child_to_spool, watch->task->spool);

    Triga__TaskEnd *end = &watch->task->end;
    struct cgroup_usage usage = pen_usage(watch->pen);
    end->exit_code = tg_exit_code(watch->child->status);
    end->runtime_s = tg_monotonic_s() - watch->began_s;
    end->cpu_s = watch->pen->cgroup ? usage.cpu_s : watch->child->cpu_s;
    end->peak_memory_bytes = usage.peak_bytes > 0
                                 ? usage.peak_bytes
                                 : TG_MAX(watch->child->peak_bytes, watch->meter.peak_bytes);
    if (watch->verdict == WATCH_NO_OBJECTION && usage.reached_limit &&
        fell_to_kernel(watch, &usage))
        watch->verdict = WATCH_OUT_OF_MEMORY;
    describe(watch, &usage);
}
