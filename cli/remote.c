#include "cli/remote.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "cli/discovery.h"
#include "cli/progress.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "proto/limits.h"
#include "proto/tcp.h"

static const double shortest_wait_s = 0.001; /* To the daemon, 0 is the longest. */

static const char *advice(const struct cli *cli)
{
    if (strcmp(cli->found_by, "TRIGA_SERVER") == 0)
        return "check TRIGA_SERVER";
    if (tcp_is_meant(cli->address))
        return "you are logged in there, until 'triga logout'";
    return "'triga up' starts a cluster on this machine";
}

void remote_advise(const struct cli *cli, struct tg_error *err)
{
    if (err->code != ENOTCONN)
        return;
    struct tg_error cause = *err;
    tg_error_set(err, cause.code, "%s; %s", cause.message, advice(cli));
}

/* When the cli is patient, the request must be harmless to repeat. */
static Triga__Reply *call(struct cli *cli, Triga__Request *request, struct tg_arena *arena,
                          struct tg_error *err)
{
    Triga__Reply *reply = client_call(cli->client, request, arena, err);
    if (!reply && cli->patient && (err->code == ENOTCONN || err->code == ETIMEDOUT)) {
        progress_clear();
        tg_complain("%s; waiting for it to come back", err->message);
        client_set_patience(cli->client, INFINITY);
        reply = client_call(cli->client, request, arena, err);
        client_set_patience(cli->client, 0);
    }
    if (!reply)
        remote_advise(cli, err);
    return reply;
}

Triga__Reply *remote_call(struct cli *cli, Triga__Request *request, struct tg_error *err)
{
    return call(cli, request, &cli->arena, err);
}

Triga__Submitted *remote_submit(struct cli *cli, Triga__JobSpec *spec, struct tg_error *err)
{
    assert(!cli->patient);
    Triga__Reply *reply = call(cli, REMOTE_REQUEST(SUBMIT, .submit = spec), &cli->arena, err);
    if (!reply && err->code == ETIMEDOUT)
        tg_error_prefix(err, "the job may have been accepted, which 'triga jobs' would show");
    return reply ? reply->submitted : NULL;
}

Triga__JobDetails *remote_show(struct cli *cli, Triga__Target target, struct tg_error *err)
{
    Triga__Reply *reply = call(cli, REMOTE_REQUEST(SHOW, .show = &target), &cli->arena, err);
    return reply ? reply->details : NULL;
}

Triga__JobDetails *remote_show_patiently(struct cli *cli, Triga__Target target,
                                         struct tg_error *err)
{
    cli->patient = cli->patient || discovery_sees_socket(cli);
    Triga__JobDetails *details = remote_show(cli, target, err);
    cli->patient = true;
    return details;
}

Triga__Explanation *remote_why(struct cli *cli, Triga__Target target, struct tg_error *err)
{
    Triga__Reply *reply = call(cli, REMOTE_REQUEST(WHY, .why = &target), &cli->arena, err);
    return reply ? reply->explanation : NULL;
}

Triga__NodeList *remote_nodes(struct cli *cli, struct tg_error *err)
{
    Triga__NodeList *all = message_new(&cli->arena, &triga__node_list__descriptor);
    Triga__ListNodes query = TRIGA__LIST_NODES__INIT;
    do {
        const Triga__Reply *reply =
            call(cli, REMOTE_REQUEST(LIST_NODES, .list_nodes = &query), &cli->arena, err);
        if (!reply)
            return NULL;
        for (size_t i = 0; i < reply->nodes->n_nodes; i++)
            MESSAGE_ADD(&cli->arena, all, nodes, reply->nodes->nodes[i]);
        query.after = reply->nodes->resume_after;
    } while (query.after > 0);
    return all;
}

Triga__Cancelled *remote_cancel(struct cli *cli, Triga__Target target, struct tg_error *err)
{
    Triga__Reply *reply = call(cli, REMOTE_REQUEST(CANCEL, .cancel = &target), &cli->arena, err);
    return reply ? reply->cancelled : NULL;
}

Triga__JobStatus *remote_wait(struct cli *cli, Triga__Target target, double timeout_s,
                              struct tg_arena *arena, struct tg_error *err)
{
    double deadline_s = tg_monotonic_s() + timeout_s;
    Triga__Wait wait = TRIGA__WAIT__INIT;
    wait.target = &target;
    for (;;) {
        wait.timeout_s = TG_CLAMP(timeout_s, shortest_wait_s, MAX_WAIT_S);
        struct tg_arena scratch = {0};
        Triga__Reply *reply = call(cli, REMOTE_REQUEST(WAIT, .wait = &wait), &scratch, err);
        timeout_s = deadline_s - tg_monotonic_s();
        bool is_last = reply && (reply->status->settled || timeout_s < shortest_wait_s);
        Triga__JobStatus *status = is_last ? message_copy(arena, reply->status) : NULL;
        tg_arena_fini(&scratch);
        if (!reply || is_last)
            return status;
    }
}

Triga__LogPage *remote_read_log(struct cli *cli, Triga__Target target, uint64_t offset, bool follow,
                                struct tg_arena *arena, struct tg_error *err)
{
    Triga__ReadLog query = TRIGA__READ_LOG__INIT;
    query.target = &target;
    query.offset = offset;
    query.follow = follow;
    Triga__Reply *reply = call(cli, REMOTE_REQUEST(READ_LOG, .read_log = &query), arena, err);
    return reply ? reply->log : NULL;
}

int remote_each_job(struct cli *cli, bool all,
                    void (*visit)(void *context, const Triga__JobStatus *status), void *context,
                    struct tg_error *err)
{
    Triga__ListJobs query = TRIGA__LIST_JOBS__INIT;
    query.all = all;
    for (bool more = true; more;) {
        struct tg_arena page = {0};
        Triga__Reply *reply = call(cli, REMOTE_REQUEST(LIST_JOBS, .list_jobs = &query), &page, err);
        for (size_t i = 0; reply && i < reply->jobs->n_jobs; i++) {
            visit(context, reply->jobs->jobs[i]);
            query.after = reply->jobs->jobs[i]->id;
        }
        more = reply && reply->jobs->more;
        tg_arena_fini(&page);
        if (!reply)
            return -1;
    }
    return 0;
}

/* Returns as a visitor does, and moves the span's start past what it has visited. */
static int visit_page(const Triga__ResultList *page, struct task_span *span,
                      remote_result_visitor *visit, void *context, struct tg_error *err)
{
    for (size_t i = 0; i < page->n_results; i++) {
        const Triga__ResultList__Result *result = page->results[i];
        int verdict = result->task < span->end ? visit(context, result, err) : 1;
        if (verdict != 0)
            return verdict;
        span->first = result->task + TG_MAX(result->count, 1);
    }
    return !page->more;
}

int remote_each_result(struct cli *cli, uint64_t job, struct task_span span,
                       remote_result_visitor *visit, void *context, struct tg_error *err)
{
    Triga__ListResults query = TRIGA__LIST_RESULTS__INIT;
    query.job = job;
    int verdict = 0;
    while (verdict == 0 && span.first < span.end) {
        query.first_task = span.first;
        struct tg_arena page = {0};
        Triga__Reply *reply =
            call(cli, REMOTE_REQUEST(LIST_RESULTS, .list_results = &query), &page, err);
        verdict = reply ? visit_page(reply->results, &span, visit, context, err) : -1;
        tg_arena_fini(&page);
    }
    return verdict < 0 ? -1 : 0;
}
