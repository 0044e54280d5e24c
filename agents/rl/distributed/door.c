#include "agents/rl/distributed/door.h"

#include <unistd.h>

#include "agents/rl/distributed/farewell.h"
#include "agents/rl/distributed/sockets.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    SPARE_PLACES = 64,
    MOST_COMPLAINTS = 10,
    KNOCK_EVERY_MS = 50,
};

static const double longest_dial_s = 5;

struct caller {
    struct link *link;
    double since_s;
};

struct door {
    const struct team_place *place;
    int listener;
    TG_ARRAY(struct caller) callers; /* oldest first */
    unsigned complaints;
};

struct door *door_create(const struct team_place *place, struct tg_error *err)
{
    int listener = place->listener >= 0 ? place->listener : sockets_listen(place->port, err);
    if (listener < 0)
        return NULL;
    struct door *door = TG_NEW(struct door);
    door->place = place;
    door->listener = listener;
    return door;
}

void door_destroy(struct door *door)
{
    if (!door)
        return;
    TG_FOREACH (caller, &door->callers)
        link_destroy(caller->link);
    TG_ARRAY_FREE(&door->callers);
    close(door->listener);
    free(door);
}

size_t door_capacity(const struct team_place *place)
{
    return 1 + place->size + SPARE_PLACES;
}

size_t door_interests(const struct door *door, struct pollfd *interests)
{
    interests[0] = (struct pollfd){.fd = door->listener, .events = POLLIN};
    for (size_t i = 0; i < door->callers.count; i++)
        interests[1 + i] = link_interest(door->callers.items[i].link);
    return 1 + door->callers.count;
}

static void turn_away(struct door *door, size_t index, const char *cause)
{
    if (door->complaints < MOST_COMPLAINTS) {
        door->complaints++;
        tg_complain("turned a caller away: %s", cause);
    }
    link_destroy(door->callers.items[index].link);
    TG_REMOVE(&door->callers, index);
}

void door_transfer(struct door *door, const struct pollfd *interests)
{
    for (size_t i = 0; i < door->callers.count; i++)
        link_transfer(door->callers.items[i].link, interests[1 + i].revents);

    int fd = interests[0].revents ? sockets_accept(door->listener) : -1;
    if (fd < 0)
        return;
    if (1 + door->callers.count == door_capacity(door->place))
        turn_away(door, 0, "too many were waiting");
    TG_PUSH(&door->callers,
            (struct caller){link_create(fd, false, door->place->secret), tg_monotonic_s()});
}

static int check_hello(const struct team_place *place, uint32_t kind, struct wire hello,
                       uint32_t *rank, struct tg_error *err)
{
    uint64_t claimed = wire_get_count(&hello);
    if (kind != MESSAGE_HELLO || hello.size != strlen(place->terms) ||
        memcmp(hello.data, place->terms, hello.size) != 0)
        return tg_fail(err, EPROTO, "its options or its environment differ from rank 0's");
    if (claimed == 0 || claimed >= place->size)
        return tg_fail(err, EPROTO, "its rank is not from 1 to %u", place->size - 1);
    *rank = (uint32_t)claimed;
    return 0;
}

/* 1 if it is a member, 0 if it has yet to say, and -1 if it is none. */
static int judge(const struct team_place *place, const struct caller *caller, uint32_t *rank,
                 struct tg_error *err)
{
    uint32_t kind;
    struct wire hello;
    int found = link_receive(caller->link, &kind, &hello, err);
    if (found == 0 && tg_monotonic_s() - caller->since_s > place->timeout_s)
        return tg_fail(err, ETIMEDOUT, "it said nothing");
    if (found > 0 && check_hello(place, kind, hello, rank, err) < 0) {
        farewell_send(caller->link, err);
        return -1;
    }
    return found;
}

struct link *door_admit(struct door *door, uint32_t *rank)
{
    for (size_t i = door->callers.count; i-- > 0;) {
        struct tg_error refusal;
        struct link *link = door->callers.items[i].link;
        int verdict = judge(door->place, &door->callers.items[i], rank, &refusal);
        if (verdict < 0)
            turn_away(door, i, refusal.message);
        if (verdict > 0) {
            TG_REMOVE(&door->callers, i);
            link_send(link, MESSAGE_WELCOME, NULL, 0);
            return link;
        }
    }
    return NULL;
}

static struct link *dial(const struct team_place *place, double until_s, struct tg_error *err)
{
    do {
        int fd =
            sockets_dial(place->host, place->port, TG_MIN(longest_dial_s, place->timeout_s), err);
        if (fd >= 0)
            return link_create(fd, true, place->secret);
        poll(NULL, 0, KNOCK_EVERY_MS);
    } while (place_check_staying(place, err) == 0 && tg_monotonic_s() < until_s);
    return NULL;
}

static void say_hello(struct link *link, const struct team_place *place)
{
    struct tg_buffer hello = {0};
    wire_put_count(&hello, place->rank);
    tg_buffer_printf(&hello, "%s", place->terms);
    link_send(link, MESSAGE_HELLO, hello.data, hello.size);
    tg_buffer_fini(&hello);
}

static int await_welcome(struct link *link, const struct team_place *place, double until_s,
                         struct tg_error *err)
{
    while (place_check_staying(place, err) == 0) {
        if (tg_monotonic_s() > until_s)
            return tg_fail(err, ETIMEDOUT, "it did not answer in %s",
                           tg_duration_text(place->timeout_s).text);
        struct pollfd interest = link_interest(link);
        poll(&interest, 1, KNOCK_EVERY_MS);
        link_transfer(link, interest.revents);

        uint32_t kind;
        struct wire answer;
        bool was_open = link_is_open(link);
        int found = link_receive(link, &kind, &answer, err);
        if (found < 0 && was_open)
            return tg_fail(err, TEAM_LOST, "it hung up: it has ended, or has another secret");
        if (found < 0)
            return -1;
        if (found > 0)
            return kind == MESSAGE_WELCOME ? 0 : farewell_read(answer, err);
        if (!was_open && link_is_open(link))
            say_hello(link, place);
    }
    return -1;
}

struct link *door_knock(const struct team_place *place, struct tg_error *err)
{
    double until_s = tg_monotonic_s() + place->timeout_s;
    struct link *link = dial(place, until_s, err);
    if (link && await_welcome(link, place, until_s, err) == 0)
        return link;
    link_destroy(link);
    if (err->code == ECONNRESET)
        err->code = TEAM_LOST;
    tg_error_prefix(err, "rank %u cannot join rank 0", place->rank);
    return NULL;
}
