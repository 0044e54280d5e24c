/* change.c - `hold`, `release`, `retry` and `update`. */
#include <errno.h>
#include <strings.h>

#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/log.h"
#include "common/units.h"

enum {
    OPTION_ALL = 1,
    OPTION_PRIORITY,
    OPTION_TIME,
};

static const struct tg_option all_option[] = {
    {OPTION_ALL, "all", NULL, "every job of yours that it applies to; for an admin, everybody's",
     0},
    {0},
};

static const struct tg_option update_options[] = {
    {OPTION_PRIORITY, "priority", "N", "higher runs first", 0},
    {OPTION_TIME, "time", "DURATION", "the limit on each task, running ones too, or none", 0},
    {0},
};

#define RANGES "An ID may be a range such as 10-25, which passes over jobs that are not yours."

static const struct verb {
    struct tg_syntax syntax;
    const char *key; /* of the JSON */
    const char *done;
    const char *needless; /* said of a job that it did not change */
} verbs[] = {
    [TRIGA__CHANGE_JOBS__ACTION__HOLD] =
        {{.usage = "triga hold ID... | --all",
          .summary = "Keeps jobs from starting any task until they are released.",
          .details = "Tasks that are running go on.\n" RANGES,
          .groups = {all_option}},
         "held",
         "Held",
         "was held already, or has ended"},
    [TRIGA__CHANGE_JOBS__ACTION__RELEASE] =
        {{.usage = "triga release ID... | --all",
          .summary = "Lets held jobs run.",
          .details = "Both `triga hold` and `triga restore` hold jobs.\n" RANGES,
          .groups = {all_option}},
         "released",
         "Released",
         "was not held"},
    [TRIGA__CHANGE_JOBS__ACTION__RETRY] =
        {{.usage = "triga retry ID...",
          .summary = "Runs the failed tasks of jobs again, or with ID.INDEX one of them.",
          .details = "The job keeps its id, and its other tasks their results.\n" RANGES},
         "retried",
         NULL,
         "has no failed task whose attempt is over"},
    [TRIGA__CHANGE_JOBS__ACTION__UPDATE] =
        {{.usage = "triga update ID... [--priority N] [--time DURATION]",
          .summary = "Changes the priority or the time limit of jobs that have not ended.",
          .details = RANGES,
          .groups = {update_options}},
         "updated",
         "Updated",
         "has ended"},
};

struct change {
    struct cli *cli;
    const struct verb *verb;
    Triga__ChangeJobs request;
    bool all;
    uint64_t tasks;
    int exit_status;
};

static int take_time(Triga__ChangeJobs *request, const char *value, struct tg_error *err)
{
    request->new_time_limit_case = TRIGA__CHANGE_JOBS__NEW_TIME_LIMIT_TIME_LIMIT_S;
    request->time_limit_s = 0;
    return strcasecmp(value, "none") == 0 ? 0
                                          : cli_parse_duration(value, &request->time_limit_s, err);
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct change *change = context;
    if (id == OPTION_ALL)
        return cli_set_flag(&change->all, id, value, err);
    if (id == OPTION_TIME)
        return take_time(&change->request, value, err);
    int64_t priority;
    if (tg_parse_integer(value, -INT32_MAX, INT32_MAX, &priority, err) < 0)
        return -1;
    change->request.new_priority_case = TRIGA__CHANGE_JOBS__NEW_PRIORITY_PRIORITY;
    change->request.priority = (int32_t)priority;
    return 0;
}

static void take_page(struct change *change, const Triga__JobsChanged *page)
{
    json_t *changed = json_object_get(change->cli->result, change->verb->key);
    for (size_t i = 0; i < page->n_jobs; i++)
        json_array_append_new(changed, json_integer((json_int_t)page->jobs[i]));
    for (size_t i = 0; i < page->n_refusals; i++) {
        tg_complain("%s", page->refusals[i]);
        change->exit_status = EXIT_FAILURE;
    }
    change->tasks += page->tasks;
}

static int change_range(struct change *change, struct target_range range, struct tg_error *err)
{
    Triga__ChangeJobs request = change->request;
    request.first = &range.first;
    request.last = range.last;
    for (;;) {
        const Triga__Reply *reply =
            remote_call(change->cli, REMOTE_REQUEST(CHANGE_JOBS, .change_jobs = &request), err);
        if (!reply)
            return -1;
        take_page(change, reply->jobs_changed);
        if (!range.last && reply->jobs_changed->n_jobs == 0)
            tg_complain("job %s %s", target_text(range.first).text, change->verb->needless);
        if (!reply->jobs_changed->next)
            return 0;
        range.first.job = reply->jobs_changed->next;
    }
}

/* One id that is refused does not keep the others from being changed. */
static int change_named(struct change *change, int count, char **ids, struct tg_error *err)
{
    struct target_range *ranges =
        tg_arena_calloc(&change->cli->arena, (size_t)count, sizeof *ranges);
    for (int i = 0; i < count; i++)
        if (target_parse_range(ids[i], &ranges[i], err) < 0)
            return -1;
    for (int i = 0; i < count; i++) {
        if (change_range(change, ranges[i], err) == 0)
            continue;
        if (count == 1 || (err->code != ENOENT && err->code != EACCES && err->code != EINVAL))
            return -1;
        tg_complain("%s", err->message);
        change->exit_status = err->code == EACCES ? EXIT_FAILURE : EXIT_REFUSED;
    }
    return 0;
}

static void describe(const struct change *change)
{
    json_t *result = change->cli->result;
    size_t count = json_array_size(json_object_get(result, change->verb->key));
    bool is_retry = change->request.action == TRIGA__CHANGE_JOBS__ACTION__RETRY;
    if (is_retry)
        json_object_set_new(result, "tasks", json_integer((json_int_t)change->tasks));
    if (change->cli->json)
        return;
    if (is_retry)
        terminal_say("Queued %zu task%s of %zu job%s again.", (size_t)change->tasks,
                     plural(change->tasks), count, plural(count));
    else
        terminal_say("%s %zu job%s.", change->verb->done, count, plural(count));
}

static int change_jobs(struct cli *cli, Triga__ChangeJobs__Action action, int argc, char **argv,
                       struct tg_error *err)
{
    struct change change = {
        .cli = cli, .verb = &verbs[action], .request = TRIGA__CHANGE_JOBS__INIT};
    const char *usage = change.verb->syntax.usage;
    change.request.action = action;
    int first = cli_parse(cli, &change.verb->syntax, argc, argv, take_option, &change, err);
    if (first < 0)
        return -1;
    if (!change.all && first == argc)
        return cli_refuse_no_id(&change.verb->syntax, err);
    if (change.all && first < argc)
        return tg_fail(err, EINVAL, "give either ids or --all; the usage is: %s", usage);
    if (action == TRIGA__CHANGE_JOBS__ACTION__UPDATE && !change.request.new_priority_case &&
        !change.request.new_time_limit_case)
        return tg_fail(err, EINVAL, "say what to change; the usage is: %s", usage);

    cli->result = json_pack("{s:[]}", change.verb->key);
    struct target_range all = {target_of_job(1), INT64_MAX};
    if ((change.all ? change_range(&change, all, err)
                    : change_named(&change, argc - first, argv + first, err)) < 0)
        return -1;
    describe(&change);
    return change.exit_status;
}

int command_hold(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    return change_jobs(cli, TRIGA__CHANGE_JOBS__ACTION__HOLD, argc, argv, err);
}

int command_release(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    return change_jobs(cli, TRIGA__CHANGE_JOBS__ACTION__RELEASE, argc, argv, err);
}

int command_retry(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    return change_jobs(cli, TRIGA__CHANGE_JOBS__ACTION__RETRY, argc, argv, err);
}

int command_update(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    return change_jobs(cli, TRIGA__CHANGE_JOBS__ACTION__UPDATE, argc, argv, err);
}
