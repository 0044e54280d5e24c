/* team.h - the members of one training job, each linked to rank 0, which leads.
 *
 * Only rank 0 listens, so the others need no open port and may come and go. It admits those that
 * know the secret and have the same terms. No call waits for longer than the place's timeout.
 *
 * A member that leaves says why, and the other side's calls then fail with that cause. */
#pragma once

#include "agents/rl/distributed/place.h"
#include "agents/rl/distributed/wire.h"

struct team;

/* Rank 0 returns at once, and admits the others in its later calls. They return once admitted. */
struct team *team_create(const struct team_place *place, struct tg_error *err);

/* Tells the others why: NULL means that the job is finished. Accepts a NULL team. */
void team_leave(struct team *team, const struct tg_error *cause);

const struct team_place *team_place(const struct team *team);

/* A member that is absent gets nothing. The size is at most WIRE_MOST_BYTES. */
void team_send(struct team *team, uint32_t rank, enum message_kind kind, const void *contents,
               size_t size);

/* Waits for that member's next message, which must be of that kind. The contents of a message last
 * until the next call that waits for one. */
int team_receive(struct team *team, uint32_t rank, enum message_kind kind, struct wire *contents,
                 struct tg_error *err);

/* Fails unless the contents were exactly what has been read of them. */
int team_check_spent(const struct wire *contents, uint32_t rank, struct tg_error *err);

/* The rest is for rank 0. */

/* Waits until this many others are present. Their arrivals make no events. */
int team_gather(struct team *team, uint32_t count, struct tg_error *err);

bool team_has(const struct team *team, uint32_t rank);
uint32_t team_present(const struct team *team); /* not counting rank 0 */

struct team_event {
    enum {
        TEAM_ARRIVAL, /* It may be in the place of one whose departure was never seen. */
        TEAM_DEPARTURE,
        TEAM_MESSAGE
    } type;
    uint32_t rank;
    enum message_kind kind;
    struct wire contents;
};

/* Waits, for at most `wait_s`, until some bytes have moved. */
void team_wait(struct team *team, double wait_s);

/* Returns 1 with an event that has happened, or 0, or -1 if a member has failed. Never waits.
 * Members are heard in turn. After a departure, `err` has its cause. */
int team_next(struct team *team, struct team_event *event, struct tg_error *err);
