#include <errno.h>
#include <inttypes.h>

#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/log.h"

static const struct tg_option options[] = {
    {1, "all", NULL, "every held job of yours; for an admin, everybody's", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga release ID... | --all",
    .summary = "Lets held jobs run.",
    .details = "`triga restore` holds the jobs that were unfinished when the backup was taken.",
    .groups = {options},
};

/* Adds their ids to the cli's result. */
static const Triga__Released *release(struct cli *cli, uint64_t job, bool all, struct tg_error *err)
{
    Triga__Release request = TRIGA__RELEASE__INIT;
    request.job = job;
    request.all = all;
    const Triga__Reply *reply = remote_call(cli, REMOTE_REQUEST(RELEASE, .release = &request), err);
    if (!reply)
        return NULL;
    for (size_t i = 0; i < reply->released->n_jobs; i++)
        json_array_append_new(json_object_get(cli->result, "released"),
                              json_integer((json_int_t)reply->released->jobs[i]));
    return reply->released;
}

static int release_all(struct cli *cli, struct tg_error *err)
{
    uint64_t after = 0;
    do {
        const Triga__Released *page = release(cli, after, true, err);
        if (!page)
            return -1;
        after = page->resume_after;
    } while (after);
    return 0;
}

static int release_named(struct cli *cli, const char *id, struct tg_error *err)
{
    Triga__Target target;
    if (target_parse(id, &target, err) < 0)
        return -1;
    if (target.one_task)
        return tg_fail(err, EINVAL, "a job is held as a whole; release %" PRIu64, target.job);
    const Triga__Released *released = release(cli, target.job, false, err);
    if (released && released->n_jobs == 0)
        tg_complain("job %" PRIu64 " was not held", target.job);
    return released ? 0 : -1;
}

int command_release(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    bool all = false;
    int first = cli_parse(cli, &syntax, argc, argv, cli_set_flag, &all, err);
    if (first < 0)
        return -1;
    if (all == (first < argc))
        return tg_fail(err, EINVAL, "give either ids or --all; the usage is: %s", syntax.usage);

    cli->result = json_pack("{s:[]}", "released");
    if (all && release_all(cli, err) < 0)
        return -1;
    for (int i = first; i < argc; i++)
        if (release_named(cli, argv[i], err) < 0)
            return -1;
    size_t count = json_array_size(json_object_get(cli->result, "released"));
    if (!cli->json)
        terminal_say("Released %zu job%s.", count, plural(count));
    return 0;
}
