#include "agents/rl/distributed/team.h"

#include <math.h>

#include "agents/rl/distributed/door.h"
#include "agents/rl/distributed/farewell.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/units.h"

static const double look_up_every_s = 0.1;
static const double longest_farewell_s = 5;

struct team {
    struct team_place place;
    struct door *door;   /* only rank 0's */
    struct link **links; /* by rank; NULL where there is none */
    struct pollfd *interests;
    uint32_t turn; /* whose link team_next() looks at first */
};

struct team *team_create(const struct team_place *place, struct tg_error *err)
{
    struct team *team = TG_NEW(struct team);
    team->place = *place;
    team->links = tg_calloc(place->size, sizeof(struct link *));
    team->interests = tg_calloc(place->size + door_capacity(place), sizeof *team->interests);
    if (place->rank == 0)
        team->door = door_create(&team->place, err);
    else
        team->links[0] = door_knock(place, err);
    if (team->door || team->links[0])
        return team;
    team_leave(team, err);
    return NULL;
}

const struct team_place *team_place(const struct team *team)
{
    return &team->place;
}

bool team_has(const struct team *team, uint32_t rank)
{
    return team->links[rank] != NULL;
}

uint32_t team_present(const struct team *team)
{
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < team->place.size; rank++)
        count += team_has(team, rank);
    return count;
}

static void hang_up(struct team *team, uint32_t rank)
{
    link_destroy(team->links[rank]);
    team->links[rank] = NULL;
}

void team_send(struct team *team, uint32_t rank, enum message_kind kind, const void *contents,
               size_t size)
{
    if (team->links[rank])
        link_send(team->links[rank], kind, contents, size);
}

static void transfer(struct team *team, struct door *door, double wait_s)
{
    size_t size = team->place.size;
    struct pollfd *interests = team->interests;
    for (size_t rank = 0; rank < size; rank++)
        interests[rank] =
            team->links[rank] ? link_interest(team->links[rank]) : (struct pollfd){.fd = -1};
    size_t count = size + (door ? door_interests(door, interests + size) : 0);
    if (poll(interests, count, (int)ceil(wait_s * 1000)) <= 0)
        return;

    for (size_t rank = 0; rank < size; rank++)
        if (interests[rank].revents)
            link_transfer(team->links[rank], interests[rank].revents);
    if (door)
        door_transfer(door, interests + size);
}

void team_wait(struct team *team, double wait_s)
{
    transfer(team, team->door, wait_s);
}

/* As link_receive(), but a farewell is an error, and any error ends the link. */
static int hear(struct team *team, uint32_t rank, uint32_t *kind, struct wire *contents,
                struct tg_error *err)
{
    int found = link_receive(team->links[rank], kind, contents, err);
    if (found > 0 && *kind == MESSAGE_FAREWELL) {
        found = farewell_read(*contents, err);
        tg_error_prefix(err, "rank %u left", rank);
    } else if (found < 0) {
        err->code = TEAM_LOST;
        tg_error_prefix(err, "rank %u is lost", rank);
    }
    if (found < 0)
        hang_up(team, rank);
    return found;
}

int team_receive(struct team *team, uint32_t rank, enum message_kind kind, struct wire *contents,
                 struct tg_error *err)
{
    const struct team_place *place = &team->place;
    double until_s = tg_monotonic_s() + place->timeout_s;
    while (team->links[rank] && tg_monotonic_s() < until_s) {
        if (place_check_staying(place, err) < 0)
            return -1;
        uint32_t heard;
        int found = hear(team, rank, &heard, contents, err);
        if (found < 0)
            return -1;
        if (found > 0 && heard != kind)
            return tg_fail(err, EPROTO, "rank %u spoke out of turn", rank);
        if (found > 0)
            return 0;
        transfer(team, NULL, look_up_every_s);
    }
    hang_up(team, rank);
    return tg_fail(err, TEAM_LOST, "rank %u said nothing for %s; --link-timeout can allow more",
                   rank, tg_duration_text(place->timeout_s).text);
}

int team_check_spent(const struct wire *contents, uint32_t rank, struct tg_error *err)
{
    return wire_is_spent(contents) ? 0 : tg_fail(err, EPROTO, "rank %u sent nonsense", rank);
}

static bool admit(struct team *team, uint32_t *rank)
{
    struct link *link = door_admit(team->door, rank);
    if (!link)
        return false;
    hang_up(team, *rank); /* The same rank's old host may have died unnoticed. */
    team->links[*rank] = link;
    return true;
}

int team_gather(struct team *team, uint32_t count, struct tg_error *err)
{
    const struct team_place *place = &team->place;
    double until_s = tg_monotonic_s() + place->timeout_s;
    while (team_present(team) < count) {
        if (place_check_staying(place, err) < 0)
            return -1;
        if (tg_monotonic_s() > until_s)
            return tg_fail(err, TEAM_LOST,
                           "only %u of %u members reached port %u in %s; is a firewall in the way?",
                           team_present(team), count, place->port,
                           tg_duration_text(place->timeout_s).text);
        uint32_t rank;
        if (!admit(team, &rank))
            team_wait(team, look_up_every_s);
    }
    return 0;
}

int team_next(struct team *team, struct team_event *event, struct tg_error *err)
{
    *event = (struct team_event){.type = TEAM_ARRIVAL};
    if (admit(team, &event->rank))
        return 1;

    for (uint32_t tried = 0; tried < team->place.size; tried++) {
        uint32_t rank = team->turn;
        uint32_t kind = 0;
        team->turn = (rank + 1) % team->place.size;
        int found = team->links[rank] ? hear(team, rank, &kind, &event->contents, err) : 0;
        if (found < 0 && err->code == TEAM_FAILED)
            return -1;
        if (found != 0) {
            event->type = found > 0 ? TEAM_MESSAGE : TEAM_DEPARTURE;
            event->rank = rank;
            event->kind = kind;
            return 1;
        }
    }
    return 0;
}

/* Discards what has come, and returns whether any member has yet to hang up. */
static bool is_anybody_left(struct team *team)
{
    bool is_left = false;
    for (uint32_t rank = 0; rank < team->place.size; rank++) {
        uint32_t kind;
        struct wire contents;
        struct tg_error ignored;
        while (team->links[rank] && hear(team, rank, &kind, &contents, &ignored) > 0)
            continue;
        is_left |= team->links[rank] != NULL;
    }
    return is_left;
}

/* Closing a socket that has unread bytes resets it, and the farewell might be lost. So the others
 * get a while to hang up first. */
void team_leave(struct team *team, const struct tg_error *cause)
{
    if (!team)
        return;
    door_destroy(team->door);
    for (uint32_t rank = 0; rank < team->place.size; rank++)
        if (team->links[rank])
            farewell_send(team->links[rank], cause);
    double until_s = tg_monotonic_s() + TG_MIN(longest_farewell_s, team->place.timeout_s);
    while (is_anybody_left(team) && tg_monotonic_s() < until_s)
        transfer(team, NULL, look_up_every_s);

    for (uint32_t rank = 0; rank < team->place.size; rank++)
        hang_up(team, rank);
    free(team->links);
    free(team->interests);
    free(team);
}
