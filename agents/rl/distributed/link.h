/* link.h - private messages over one connection, between two who know the same secret.
 *
 * Each side opens with "triga-rl", the version in 4 bytes, and 32 random bytes. The key for what a
 * side sends is HMAC-SHA256, under the secret, of a byte (1 if it dialled, else 0), its own opening
 * and the other's. A message is then its size and its kind, in 4 bytes each, its contents under
 * AES-256-GCM, and the tag, which covers those 8 bytes too. The nonce counts the messages.
 *
 * So the secret never travels, and the first message that opens proves that its sender knows it.
 * Until then a message may have only a few kilobytes. */
#pragma once

#include <poll.h>

#include "agents/rl/distributed/wire.h"

enum {
    LINK_VERSION = 1, /* of all that members say to one another, not only of the framing */
};

struct link;

/* Takes over a non-blocking socket, and borrows the secret. */
struct link *link_create(int fd, bool dialled, const char *secret);
void link_destroy(struct link *link); /* Accepts NULL. */

/* What to wait for, and what to do when it has come. A link reads little past one whole message. */
struct pollfd link_interest(const struct link *link);
void link_transfer(struct link *link, short events);

/* Returns 1 with the next message, which lasts until the next transfer; or 0 if there is none yet;
 * or -1 once there will be no more. The error is a phrase about the other side. */
int link_receive(struct link *link, uint32_t *kind, struct wire *contents, struct tg_error *err);

/* True once link_receive() has seen the other side's opening. Nothing can be sent before. */
bool link_is_open(const struct link *link);

/* The only call that waits, and only while the other side reads: what is left goes out in later
 * transfers. A failure shows in link_receive(), but only after the messages that came before it, of
 * which the last may give the cause. */
void link_send(struct link *link, uint32_t kind, const void *contents, size_t size);
