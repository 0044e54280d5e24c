#include <inttypes.h>
#include <math.h>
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
        "runs, TIME is how long ago it started. Queued jobs come last, in the order in which they\n"
        "are expected to start; STARTS is an estimate. With --all, the order is that of the ids.",
};

struct row {
    const Triga__JobStatus *status;
    size_t position; /* in the line, from 1; 0 if it is not in it */
    double start_s;
};

struct listing {
    struct cli *cli;
    TG_ARRAY(struct row) rows; /* by id, until they are sorted */
};

static void add_job(void *context, const Triga__JobStatus *status)
{
    struct listing *listing = context;
    TG_PUSH(&listing->rows, (struct row){message_copy(&listing->cli->arena, status), 0, NAN});
}

static int compare_ids(const void *id, const void *row)
{
    uint64_t first = *(const uint64_t *)id;
    uint64_t second = ((const struct row *)row)->status->id;
    return (first > second) - (first < second);
}

static int add_positions(struct listing *listing, struct tg_error *err)
{
    Triga__ListJobs query = TRIGA__LIST_JOBS__INIT;
    query.after = INT64_MAX;
    query.with_line = true;
    const Triga__Reply *reply =
        remote_call(listing->cli, REMOTE_REQUEST(LIST_JOBS, .list_jobs = &query), err);
    for (size_t i = 0; reply && i < reply->jobs->n_line; i++) {
        const Triga__JobList__Place *place = reply->jobs->line[i];
        struct row *row = bsearch(&place->job, listing->rows.items, listing->rows.count,
                                  sizeof *row, compare_ids);
        if (row && !status_has_ended(row->status->state))
            *row = (struct row){row->status, i + 1, place->expected_start_s};
    }
    return reply ? 0 : -1;
}

static size_t rank_of(const struct row *row)
{
    if (row->status->state != TRIGA__STATE__QUEUED)
        return 0;
    return row->position ? row->position : SIZE_MAX;
}

static int compare_ranks(const void *a, const void *b)
{
    size_t first = rank_of(a);
    size_t second = rank_of(b);
    return first != second ? (first > second) - (first < second)
                           : compare_ids(&((const struct row *)a)->status->id, b);
}

static void add_row(struct table *table, const struct row *row)
{
    const Triga__JobStatus *status = row->status;
    struct tg_arena arena = {0};
    bool is_running = status->state == TRIGA__STATE__RUNNING;
    double time_s = is_running ? tg_wall_s() - status->started_at : status->runtime_s;

    table_add(table, "%" PRIu64, status->id);
    table_add(table, "%s", status->user);
    table_add(table, "%s", describe_state(status, &arena));
    table_add(table, "%u/%u", describe_tasks_ended(status), describe_task_total(status));
    table_add(table, "%s", describe_device(status, &arena));
    table_add(table, "%s", tg_duration_text(time_s).text);
    table_add(table, "%s", tg_duration_text(status->predicted_s).text);
    if (status->state == TRIGA__STATE__QUEUED && isfinite(row->start_s))
        table_add(table, "in %s", tg_duration_text(row->start_s).text);
    else
        table_add(table, "%s", "");
    table_add(table, "%s", describe_title(status, &arena));
    tg_arena_fini(&arena);
}

static void print_jobs(const struct listing *listing)
{
    struct table table = table_with_headings((const char *[]){
        "ID", "USER", "STATE", "TASKS", "DEVICE", "TIME", "PREDICTED", "STARTS", "NAME", NULL});
    TG_FOREACH (row, &listing->rows)
        add_row(&table, row);
    table_print(&table, terminal_columns(STDOUT_FILENO), stdout);
    table_fini(&table);
}

static int list_jobs(struct listing *listing, bool all, struct tg_error *err)
{
    if (remote_each_job(listing->cli, all, add_job, listing, err) < 0)
        return -1;
    if (listing->rows.count == 0)
        return 0;
    if (add_positions(listing, err) < 0)
        return -1;
    if (!all)
        qsort(listing->rows.items, listing->rows.count, sizeof *listing->rows.items, compare_ranks);
    return 0;
}

int command_jobs(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    bool all = false;
    if (cli_parse_bare(cli, &syntax, argc, argv, cli_set_flag, &all, err) < 0)
        return -1;
    struct listing listing = {.cli = cli};
    int status = list_jobs(&listing, all, err);
    if (status == 0 && cli->json) {
        cli->result = json_array();
        TG_FOREACH (row, &listing.rows)
            json_array_append_new(cli->result,
                                  describe_listed_json(row->status, row->position, row->start_s));
    } else if (status == 0) {
        print_jobs(&listing);
    }
    TG_ARRAY_FREE(&listing.rows);
    return status;
}
