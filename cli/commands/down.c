#include "cli/commands/commands.h"
#include "cli/interrupt.h"
#include "cli/local.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/macros.h"

enum {
    COUNT_PATIENCE_S = 3
};

static const struct tg_option options[] = {
    {1, "cancel", NULL, "first cancel the jobs that are queued or running", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga down [--cancel]",
    .summary = "Stops the local daemon and agent.",
    .groups = {options},
    .details = "Running jobs go on, and queued jobs are kept: the next 'triga up' takes both up.",
};

struct unfinished {
    TG_ARRAY(uint64_t) jobs;
    size_t running;
};

static void note_job(void *context, const Triga__JobStatus *status)
{
    struct unfinished *unfinished = context;
    TG_PUSH(&unfinished->jobs, status->id);
    unfinished->running += status->state == TRIGA__STATE__RUNNING;
}

/* Jobs outlive the services, which are needed to stop them. */
static int revive(const struct local *local, struct tg_error *err)
{
    json_t *recalled = local_recall_options(local);
    json_t *started = json_array();
    int status = recalled ? local_start(local, recalled, started, err) : 0;
    json_decref(started);
    json_decref(recalled);
    return status;
}

/* The newest first, so that cancelling one job does not start the next. */
static int cancel_each(struct cli *cli, const struct unfinished *unfinished, struct tg_error *err)
{
    for (size_t i = unfinished->jobs.count; i-- > 0;)
        if (!remote_cancel(cli, target_of_job(unfinished->jobs.items[i]), err))
            return -1;
    double deadline_s = tg_monotonic_s() + CANCEL_PATIENCE_S;
    TG_FOREACH (job, &unfinished->jobs)
        if (!remote_wait(cli, target_of_job(*job), deadline_s - tg_monotonic_s(), &cli->arena, err))
            return -1;
    return 0;
}

static int cancel_all(const struct local *local, struct unfinished *unfinished,
                      struct tg_error *err)
{
    if (revive(local, err) < 0)
        return -1;
    if (!service_pid(local->daemon))
        return 0;
    if (remote_each_job(local->cli, false, note_job, unfinished, err) < 0)
        return -1;
    return cancel_each(local->cli, unfinished, err);
}

/* Only for the message, so a daemon that hangs must not hold up its own end. */
static void count_jobs(struct cli *cli, struct unfinished *unfinished)
{
    struct tg_error unused;
    interrupt_after(cli, COUNT_PATIENCE_S);
    remote_each_job(cli, false, note_job, unfinished, &unused);
    interrupt_clear();
}

static int stop_services(const struct local *local, json_t *stopped, struct tg_error *err)
{
    const struct service services[] = {local->agent, local->daemon};
    for (size_t i = 0; i < TG_COUNT(services); i++) {
        int was_running = service_stop(services[i], err);
        if (was_running < 0)
            return -1;
        if (was_running)
            json_array_append_new(stopped, json_string(services[i].program));
    }
    return 0;
}

static void describe(const struct local *local, json_t *stopped, size_t cancelled, size_t running,
                     size_t queued)
{
    const char *folder = local->daemon.folder;
    local->cli->result = json_pack("{s:o, s:O, s:I, s:I, s:I}", "folder", tg_json_text(folder),
                                   "stopped", stopped, "cancelled", (json_int_t)cancelled,
                                   "running", (json_int_t)running, "queued", (json_int_t)queued);
    if (local->cli->json)
        return;
    if (cancelled > 0)
        terminal_say("Cancelled %zu job%s.", cancelled, plural(cancelled));
    if (json_array_size(stopped) > 0)
        terminal_say("Stopped the cluster in %s.", folder);
    else
        terminal_say("No cluster is running in %s.", folder);
    if (running + queued > 0)
        terminal_say("Jobs go on: %zu running, %zu queued. 'triga up' adopts them, and "
                     "'triga down --cancel' ends them.",
                     running, queued);
}

int command_down(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    bool cancel = false;
    struct local local;
    if (cli_parse_bare(cli, &syntax, argc, argv, cli_set_flag, &cancel, err) < 0 ||
        local_open(&local, cli, false, err) < 0)
        return -1;

    struct unfinished cancelled = {0};
    struct unfinished left = {0};
    int status = 0;
    if (cancel)
        status = cancel_all(&local, &cancelled, err);
    else
        count_jobs(cli, &left);

    json_t *stopped = json_array();
    if (stop_services(&local, stopped, err) < 0)
        status = -1;
    if (status == 0)
        describe(&local, stopped, cancelled.jobs.count, left.running,
                 left.jobs.count - left.running);
    json_decref(stopped);
    TG_ARRAY_FREE(&cancelled.jobs);
    TG_ARRAY_FREE(&left.jobs);
    local_close(&local);
    return status;
}
