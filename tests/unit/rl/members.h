/* members.h - a team on this host, with a thread for each member. */
#pragma once

#include <criterion/criterion.h>
#include <pthread.h>

#include "agents/rl/distributed/sockets.h"
#include "agents/rl/distributed/team.h"

struct member {
    struct team_place place;
    int (*work)(struct team *team, void *context, struct tg_error *err);
    void *context;
    pthread_t thread;
    struct tg_error err; /* Its code stays 0 if all goes well. */
};

/* Gives them their places, which a test may change before it starts them. */
static inline void members_init(struct member *members, uint32_t size)
{
    struct team_place place = {
        .size = size, .host = "127.0.0.1", .secret = "sesame", .terms = "terms", .timeout_s = 60};
    place.listener = sockets_listen_locally(&place.port, &members[0].err);
    cr_assert_geq(place.listener, 0);
    for (; place.rank < size; place.rank++) {
        members[place.rank].place = place;
        place.listener = -1;
    }
}

static inline void *member_run(void *context)
{
    struct member *member = context;
    struct team *team = team_create(&member->place, &member->err);
    int status = team ? 0 : -1;
    if (team && member->place.rank == 0)
        status = team_gather(team, member->place.size - 1, &member->err);
    if (status == 0)
        status = member->work(team, member->context, &member->err);
    team_leave(team, status == 0 ? NULL : &member->err);
    if (status == 0)
        member->err.code = 0;
    return NULL;
}

static inline void member_start(struct member *member)
{
    cr_assert_eq(pthread_create(&member->thread, NULL, member_run, member), 0);
}

static inline void members_run(struct member *members, uint32_t size)
{
    for (uint32_t rank = 0; rank < size; rank++)
        member_start(&members[rank]);
    for (uint32_t rank = 0; rank < size; rank++)
        pthread_join(members[rank].thread, NULL);
}
