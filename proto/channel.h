/* channel.h - the blocking client's bytes, over the local socket or over TLS. Every wait has a
 * time-out, and fails with EINTR while `interrupt_fd` is readable. */
#pragma once

#include <sys/types.h>

#include "common/error.h"

struct channel {
    int fd;           /* -1 while it is closed */
    int interrupt_fd; /* or -1 */
    struct tls *tls;  /* NULL on the local socket */
};

/* After a failure, here or below, close the channel. */
int channel_open_local(struct channel *channel, const char *address, struct tg_error *err);
int channel_open_tls(struct channel *channel, const char *address, const char *fingerprint,
                     struct tg_error *err);
void channel_close(struct channel *channel);

int channel_send(struct channel *channel, const void *data, size_t size, struct tg_error *err);

/* Returns how many bytes came, which is at least one. */
ssize_t channel_receive(struct channel *channel, void *data, size_t size, struct tg_error *err);

/* Sleeps, on a closed channel. */
int channel_pause(struct channel *channel, int milliseconds, struct tg_error *err);
