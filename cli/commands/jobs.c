#include <inttypes.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "common/clock.h"
#include "common/units.h"
#include "proto/status.h"

static const struct tg_option options[] = {
    {1, "all", NULL, "also list the jobs that have ended", 'a'},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga jobs [--all]",
    .summary = "Lists the jobs that are queued or running.",
    .groups = {options},
    .details =
        "TASKS is ended/all. TIME and PREDICTED are sums over a job's tasks, but while a job\n"
        "runs, TIME is how long ago it started.",
};

static void add_json(void *jobs, const Triga__JobStatus *status)
{
    json_array_append_new(jobs, describe_status_json(status));
}

static void add_row(void *table, const Triga__JobStatus *status)
{
    struct tg_arena arena = {0};
    bool is_running = status->state == TRIGA__STATE__RUNNING;
    double time_s = is_running ? tg_wall_s() - status->started_at : status->runtime_s;
    bool needs_kind = status->kind != TRIGA__JOB_SPEC__KIND__COMMAND && status->name.len > 0;

    table_add(table, "%" PRIu64, status->id);
    table_add(table, "%s", status->user);
    table_add(table, "%s", describe_state(status, &arena));
    table_add(table, "%u/%u", describe_tasks_ended(status), describe_task_total(status));
    table_add(table, "%s", describe_device(status, &arena));
    table_add(table, "%s", tg_duration_text(time_s).text);
    table_add(table, "%s", tg_duration_text(status->predicted_s).text);
    table_add(table, "%s%s%s", needs_kind ? status_kind_name(status->kind) : "",
              needs_kind ? " " : "", bytes_text(status->name.len ? status->name : status->command));
    tg_arena_fini(&arena);
}

int command_jobs(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    bool all = false;
    if (cli_parse_bare(cli, &syntax, argc, argv, cli_set_flag, &all, err) < 0)
        return -1;
    if (cli->json) {
        cli->result = json_array();
        return remote_each_job(cli, all, add_json, cli->result, err);
    }

    struct table table = table_with_headings((const char *[]){
        "ID", "USER", "STATE", "TASKS", "DEVICE", "TIME", "PREDICTED", "NAME", NULL});
    int status = remote_each_job(cli, all, add_row, &table, err);
    if (status == 0)
        table_print(&table, terminal_columns(STDOUT_FILENO), stdout);
    table_fini(&table);
    return status;
}
