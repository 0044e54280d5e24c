#include <sys/socket.h>
#include <unistd.h>

#include "agents/rl/distributed/collective.h"
#include "agents/rl/distributed/link.h"
#include "common/alloc.h"
#include "tests/unit/rl/members.h"

enum {
    VALUES = 1 << 20 /* more than a socket holds */
};

TestSuite(team, .timeout = 120);

static int average(struct team *team, void *values, struct tg_error *err)
{
    return collective_average(team, values, VALUES, err);
}

static int greet(struct team *team, void *word, struct tg_error *err)
{
    return collective_broadcast(team, word, 4, err);
}

static int stumble(struct team *team, void *unused, struct tg_error *err)
{
    (void)unused;
    return tg_fail(err, EIO, "rank %u stumbled", team_place(team)->rank);
}

Test(team, every_member_gets_the_same_average)
{
    struct member members[3] = {0};
    members_init(members, 3);
    for (int rank = 0; rank < 3; rank++) {
        float *values = tg_calloc(VALUES, sizeof *values);
        for (int i = 0; i < VALUES; i++)
            values[i] = (float)(i * rank);
        members[rank].work = average;
        members[rank].context = values;
    }
    members_run(members, 3);

    for (int rank = 0; rank < 3; rank++) {
        cr_assert_eq(members[rank].err.code, 0, "%s", members[rank].err.message);
        float *values = members[rank].context;
        int right = 0;
        for (int i = 0; i < VALUES; i++)
            right += values[i] == (float)i;
        cr_assert_eq(right, VALUES);
        free(values);
    }
}

Test(team, a_failure_reaches_every_member_with_its_cause)
{
    float *values = tg_calloc(VALUES, sizeof *values);
    struct member members[3] = {{.work = average, .context = values},
                                {.work = stumble},
                                {.work = greet, .context = values}};
    members_init(members, 3);
    members_run(members, 3);
    cr_assert_str_eq(members[0].err.message, "rank 1 left: rank 1 stumbled");
    cr_assert_str_eq(members[2].err.message, "rank 0 left: rank 1 left: rank 1 stumbled");
    cr_assert_eq(members[2].err.code, TEAM_FAILED);
    free(values);
}

Test(team, only_members_of_the_job_may_join)
{
    char said[] = "abc";
    char heard[] = "xyz";
    struct member members[2] = {{.work = greet, .context = said},
                                {.work = greet, .context = heard}};
    members_init(members, 2);
    member_start(&members[0]);

    struct member strangers[] = {members[1], members[1], members[1]};
    const char *refusals[] = {"another secret", "options or its environment differ", "its rank"};
    strangers[0].place.secret = "barley";
    strangers[1].place.terms = "other terms";
    strangers[2].place.rank = 2;
    for (int i = 0; i < 3; i++) {
        member_run(&strangers[i]);
        cr_assert(strstr(strangers[i].err.message, refusals[i]), "%s", strangers[i].err.message);
        cr_assert_str_eq(heard, "xyz");
    }

    int silent = sockets_dial("127.0.0.1", members[0].place.port, 60, &members[1].err);
    member_run(&members[1]);
    pthread_join(members[0].thread, NULL);
    cr_assert_str_eq(heard, "abc");
    cr_assert_eq(close(silent), 0);
}

Test(team, nobody_waits_past_the_timeout)
{
    struct member members[2] = {0};
    members_init(members, 2);
    members[0].place.timeout_s = 0.05;
    member_run(&members[0]);
    cr_assert_eq(members[0].err.code, TEAM_LOST);
    cr_assert(strstr(members[0].err.message, "only 0 of 1 members"));
}

static int take(struct link *link, struct wire *contents)
{
    uint32_t kind;
    struct tg_error err;
    link_transfer(link, POLLIN);
    return link_receive(link, &kind, contents, &err);
}

Test(team, a_message_is_private_and_counts_once)
{
    int ends[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    struct link *sender = link_create(ends[0], true, "sesame");
    struct link *receiver = link_create(ends[1], false, "sesame");
    struct wire contents;
    cr_assert_eq(take(sender, &contents), 0);
    cr_assert_eq(take(receiver, &contents), 0);

    char sealed[100];
    link_send(sender, MESSAGE_ORDER, "weights", 8);
    ssize_t size = recv(ends[1], sealed, sizeof sealed, MSG_PEEK);
    cr_assert_gt(size, 8);
    cr_assert_null(memmem(sealed, (size_t)size, "weights", 7));
    cr_assert_eq(take(receiver, &contents), 1);
    cr_assert_str_eq(contents.data, "weights");

    cr_assert_eq(write(ends[0], sealed, (size_t)size), size);
    cr_assert_eq(take(receiver, &contents), -1);
    link_destroy(sender);
    link_destroy(receiver);
}
