#include <inttypes.h>
#include <math.h>

#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"
#include "proto/status.h"

enum {
    ALL = 1,
    WHOLE,
};

enum {
    MOST_SHOWN = 500 /* of those that run, and of those that wait */
};

static const struct tg_option options[] = {
    {ALL, "all", NULL, "also list the jobs that have ended", 'a'},
    {WHOLE, "whole", NULL, "do not stop at 500 running and 500 queued jobs", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga jobs [--all] [--whole]",
    .summary = "Lists the jobs that are queued or running.",
    .groups = {options},
    .details =
        "TASKS is ended/all. TIME and PREDICTED are sums over a job's tasks, but while a job\n"
        "runs, TIME is how long ago it started. Queued jobs come last, in the order in which they\n"
        "are expected to start; STARTS is an estimate. With --all, the order is that of the ids.\n"
        "--all and --json are always whole. A narrow terminal gets fewer columns.",
};

struct row {
    const Triga__JobStatus *status;
    size_t position; /* in the line, from 1; 0 if it is not in it */
    double start_s;
};

struct listing {
    struct cli *cli;
    bool all;
    bool whole;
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
    const char *least_missed = listing->all ? "STARTS" : "PREDICTED";
    const char *next = listing->all ? "PREDICTED" : "STARTS";
    table_show(&table,
               (const char *[]){least_missed, "TASKS", "USER", next, "TIME", "DEVICE", NULL});
}

/* One request, whose cost does not grow with the queue. */
static int list_front(struct listing *listing, struct tg_error *err)
{
    Triga__ShowOverview query = TRIGA__SHOW_OVERVIEW__INIT;
    query.most_jobs = MOST_SHOWN;
    const Triga__Reply *reply =
        remote_call(listing->cli, REMOTE_REQUEST(OVERVIEW, .overview = &query), err);
    if (!reply)
        return -1;
    const Triga__Overview *front = reply->overview;
    for (size_t i = 0; i < front->n_running; i++)
        TG_PUSH(&listing->rows, (struct row){front->running[i], 0, NAN});
    for (size_t i = 0; i < front->n_queued; i++) {
        double start_s = i < front->n_expected_start_s ? front->expected_start_s[i] : NAN;
        TG_PUSH(&listing->rows, (struct row){front->queued[i], 0, start_s});
    }
    print_jobs(listing);
    if (front->running_jobs > MOST_SHOWN || front->queued_jobs > MOST_SHOWN) {
        fflush(stdout);
        tg_complain("these are the first of %" PRIu64 " running and %" PRIu64
                    " queued jobs; --whole lists them all",
                    front->running_jobs, front->queued_jobs);
    }
    return 0;
}

static int list_jobs(struct listing *listing, struct tg_error *err)
{
    if (remote_each_job(listing->cli, listing->all, add_job, listing, err) < 0)
        return -1;
    if (listing->rows.count == 0)
        return 0;
    if (add_positions(listing, err) < 0)
        return -1;
    if (!listing->all)
        qsort(listing->rows.items, listing->rows.count, sizeof *listing->rows.items, compare_ranks);
    return 0;
}

static int list_whole(struct listing *listing, struct tg_error *err)
{
    struct cli *cli = listing->cli;
    if (list_jobs(listing, err) < 0)
        return -1;
    if (!cli->json) {
        print_jobs(listing);
        return 0;
    }
    cli->result = json_array();
    TG_FOREACH (row, &listing->rows)
        json_array_append_new(cli->result,
                              describe_listed_json(row->status, row->position, row->start_s));
    return 0;
}

static int take_option(void *context, int id, const char *value TG_UNUSED,
                       struct tg_error *err TG_UNUSED)
{
    struct listing *listing = context;
    listing->whole = true;
    listing->all |= id == ALL;
    return 0;
}

int command_jobs(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct listing listing = {.cli = cli};
    if (cli_parse_bare(cli, &syntax, argc, argv, take_option, &listing, err) < 0)
        return -1;
    int status = listing.whole || cli->json ? list_whole(&listing, err) : list_front(&listing, err);
    TG_ARRAY_FREE(&listing.rows);
    return status;
}
