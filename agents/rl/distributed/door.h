/* door.h - how a connection becomes a member's link: rank 0's side, and the caller's.
 *
 * Until a caller has proved that it knows the secret, it can send a few kilobytes, and holds one of
 * a bounded number of places for a bounded time. */
#pragma once

#include "agents/rl/distributed/link.h"
#include "agents/rl/distributed/place.h"

struct door;

struct door *door_create(const struct team_place *place, struct tg_error *err); /* Borrows it. */
void door_destroy(struct door *door);                                           /* Accepts NULL. */

/* The most descriptors that door_interests() fills in. */
size_t door_capacity(const struct team_place *place);

/* Returns how many it filled in. Poll them, and pass them to door_transfer(). */
size_t door_interests(const struct door *door, struct pollfd *interests);
void door_transfer(struct door *door, const struct pollfd *interests);

/* The link of a caller that has just been welcomed, for the caller to keep; or NULL. */
struct link *door_admit(struct door *door, uint32_t *rank);

/* Dials rank 0, again and again if it is not there yet, and returns the link once it is welcome. */
struct link *door_knock(const struct team_place *place, struct tg_error *err);
