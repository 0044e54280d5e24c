#include "daemon/server/running.h"

#include <math.h>

#include "proto/progress.h"

Triga__Progress *running_progress(const struct scheduler *scheduler,
                                  const struct core_attempt *attempt)
{
    const struct node *node = node_of_attempt(&scheduler->nodes, attempt);
    const struct node_progress *entry = node_find_progress(node, attempt->id);
    return entry ? entry->latest : NULL;
}

struct headway running_task_headway(const struct scheduler *scheduler,
                                    const struct core_attempt *attempt)
{
    return (struct headway){
        progress_share(running_progress(scheduler, attempt)),
        core_time_left(scheduler->core, scheduler_now(scheduler), attempt->id),
    };
}

/* Over a job's running attempts. */
struct sums {
    double count;
    double shares; /* of those that give one */
    double furthest;
    double left_s; /* NAN if any is unknown */
    double longest_s;
    double predicted_s;
};

static struct sums sum_attempts(const struct scheduler *scheduler, uint64_t job)
{
    struct sums sums = {.furthest = NAN, .longest_s = NAN};
    size_t count;
    struct core_open_attempt *open = core_job_attempts(scheduler->core, job, &count);
    for (size_t i = 0; i < count; i++) {
        if (open[i].remaining_count == 0)
            continue;
        struct headway task = running_task_headway(scheduler, open[i].attempt);
        sums.count++;
        sums.shares += fmax(task.share, 0);
        sums.furthest = fmax(sums.furthest, task.share);
        sums.left_s += task.left_s;
        sums.longest_s = fmax(sums.longest_s, task.left_s);
        sums.predicted_s += open[i].attempt->predicted_s;
    }
    free(open);
    return sums;
}

struct headway running_job_headway(const struct scheduler *scheduler, uint64_t job)
{
    uint32_t tasks[CORE_STATES];
    struct sums sums = sum_attempts(scheduler, job);
    if (sums.count == 0 || !core_job_tasks(scheduler->core, job, tasks))
        return (struct headway){NAN, NAN};
    double ended = (double)tasks[CORE_DONE] + tasks[CORE_FAILED] + tasks[CORE_CANCELLED];
    double all = ended + tasks[CORE_QUEUED] + tasks[CORE_RUNNING];

    /* The members of a gang share one piece of work, on which any of them may report. */
    struct core_gang gang;
    if (all == 1 || core_find_gang(scheduler->core, job, &gang))
        return (struct headway){sums.furthest, sums.longest_s};

    /* The tasks that wait are taken to get the slots that the job has now. */
    double waiting_s = tasks[CORE_QUEUED] ? tasks[CORE_QUEUED] * sums.predicted_s / sums.count : 0;
    double left_s = (sums.left_s + waiting_s) / sums.count;
    return (struct headway){
        (ended + sums.shares) / all,
        isnan(left_s) ? NAN : fmax(left_s, sums.longest_s),
    };
}

void running_take_progress(struct scheduler *scheduler, struct node *node,
                           const struct core_open_attempt *open, const Triga__Progress *progress)
{
    if (open->remaining_count == 0 || open->remaining[0].first != progress->task)
        return; /* It is not the task that runs. */
    const struct core_attempt *attempt = open->attempt;
    double now = scheduler_now(scheduler);
    news_add_points(&scheduler->news, attempt->job, progress, now);

    struct node_progress *entry = node_put_progress(node, attempt->id);
    tg_arena_fini(&entry->arena);
    entry->latest = progress_copy_latest(progress, &entry->arena);
    core_task_progressed(scheduler->core, now, attempt->id, progress_share(progress),
                         progress->may_end_early);
}
