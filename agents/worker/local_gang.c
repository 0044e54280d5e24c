#include "agents/worker/local_gang.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agents/rl/distributed/place.h"
#include "agents/rl/distributed/sockets.h"
#include "common/clock.h"
#include "common/log.h"
#include "proto/secret.h"

enum {
    LOOK_EVERY_MS = 2
};

static const double longest_exit_s = 5;

static void become(struct local_gang *gang, uint32_t rank, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    close(gang->member.listener);
    gang->member.listener = -1;
    gang->member.rank = rank;
    TG_ARRAY_FREE(&gang->children);
}

int local_gang_start(struct local_gang *gang, uint32_t size, struct tg_error *err)
{
    *gang = (struct local_gang){.secret = secret_create()};
    struct worker_member *member = &gang->member;
    *member =
        (struct worker_member){.max_size = size, .host = "127.0.0.1", .secret = gang->secret.hex};
    member->listener = sockets_listen_locally(&member->port, err);
    if (member->listener < 0)
        return -1;

    pid_t parent = getpid();
    fflush(NULL);
    for (uint32_t rank = 1; rank < size && member->rank == 0; rank++) {
        pid_t child = fork();
        if (child < 0) {
            tg_error_set_errno(err, "cannot start rank %u", rank);
            close(member->listener);
            local_gang_end(gang, NULL, err);
            return -1;
        }
        if (child == 0)
            become(gang, rank, parent);
        else
            TG_PUSH(&gang->children, child);
    }
    return 0;
}

static _Noreturn void end_child(uint32_t rank, json_t *summary, const struct tg_error *failure)
{
    if (summary) {
        json_decref(summary);
        exit(EXIT_SUCCESS);
    }
    bool rank_0_says_why = failure->code == TEAM_EVICTED || failure->code == TEAM_FAILED;
    if (!rank_0_says_why)
        tg_complain("rank %u: %s", rank, failure->message);
    exit(EXIT_FAILURE);
}

static void reap(pid_t child, double until_s)
{
    while (tg_monotonic_s() < until_s) {
        if (waitpid(child, NULL, WNOHANG) != 0)
            return;
        poll(NULL, 0, LOOK_EVERY_MS);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

json_t *local_gang_end(struct local_gang *gang, json_t *summary, const struct tg_error *failure)
{
    if (gang->member.rank != 0)
        end_child(gang->member.rank, summary, failure);
    double until_s = tg_monotonic_s() + (summary ? longest_exit_s : 0);
    TG_FOREACH (child, &gang->children)
        reap(*child, until_s);
    TG_ARRAY_FREE(&gang->children);
    return summary;
}
