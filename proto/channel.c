#include "proto/channel.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/macros.h"
#include "proto/address.h"
#include "proto/limits.h"
#include "proto/lookup.h"
#include "proto/tcp.h"
#include "proto/tls.h"

enum {
    SILENCE_MS = 3 * MAX_WAIT_S * 1000,
    CONNECT_MS = 5 * 1000,
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Returns 1 when the socket is ready, 0 after the time-out, or -1 when interrupted. */
static int await(struct channel *channel, short events, int timeout_ms, struct tg_error *err)
{
    struct pollfd fds[] = {{channel->fd, events, 0}, {channel->interrupt_fd, POLLIN, 0}};
    int ready = (int)TEMP_FAILURE_RETRY(poll(fds, TG_COUNT(fds), timeout_ms));
    if (fds[1].revents)
        return tg_fail(err, EINTR, "interrupted");
    return ready > 0;
}

static int await_daemon(struct channel *channel, short events, int timeout_ms, struct tg_error *err)
{
    int ready = await(channel, events, timeout_ms, err);
    if (ready == 0)
        return tg_fail(err, ETIMEDOUT, "it does not answer");
    return ready < 0 ? -1 : 0;
}

int channel_pause(struct channel *channel, int milliseconds, struct tg_error *err)
{
    return await(channel, 0, milliseconds, err) < 0 ? -1 : 0;
}

static ssize_t send_plain(void *context, const void *data, size_t size, struct tg_error *err)
{
    struct channel *channel = context;
    for (;;) {
        ssize_t sent = send(channel->fd, data, size, MSG_NOSIGNAL);
        if (sent >= 0)
            return sent;
        if (errno != EAGAIN)
            return tg_fail_errno(err, "cannot send");
        if (await_daemon(channel, POLLOUT, SILENCE_MS, err) < 0)
            return -1;
    }
}

static ssize_t receive_plain(void *context, void *data, size_t size, struct tg_error *err)
{
    struct channel *channel = context;
    for (;;) {
        if (await_daemon(channel, POLLIN, SILENCE_MS, err) < 0)
            return -1;
        ssize_t got = recv(channel->fd, data, size, 0);
        if (got > 0)
            return got;
        if (got == 0 || errno != EAGAIN)
            return tg_fail(err, ECONNRESET, "it closed the connection");
    }
}

int channel_send(struct channel *channel, const void *data, size_t size, struct tg_error *err)
{
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)data + done;
        ssize_t sent = channel->tls ? tls_send(channel->tls, rest, size - done, err)
                                    : send_plain(channel, rest, size - done, err);
        if (sent < 0)
            return -1;
        done += (size_t)sent;
    }
    return 0;
}

ssize_t channel_receive(struct channel *channel, void *data, size_t size, struct tg_error *err)
{
    return channel->tls ? tls_receive(channel->tls, data, size, err)
                        : receive_plain(channel, data, size, err);
}

void channel_close(struct channel *channel)
{
    tls_close(channel->tls);
    channel->tls = NULL;
    if (channel->fd >= 0)
        close(channel->fd);
    channel->fd = -1;
}

int channel_open_local(struct channel *channel, const char *address, struct tg_error *err)
{
    channel->fd = address_connect(address, err);
    return channel->fd < 0 ? -1 : 0;
}

/* Returns the address's size, or 0 if the host is not numeric. */
static socklen_t socket_address_of(const char *host, uint16_t port, union socket_address *address)
{
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    if (inet_pton(AF_INET, host, &address->v4.sin_addr) == 1)
        return sizeof address->v4;
    address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
    return inet_pton(AF_INET6, host, &address->v6.sin6_addr) == 1 ? sizeof address->v6 : 0;
}

static int connect_to(struct channel *channel, const char *numeric_host, uint16_t port,
                      struct tg_error *err)
{
    union socket_address address;
    socklen_t size = socket_address_of(numeric_host, port, &address);
    channel->fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int cause = channel->fd < 0 || connect(channel->fd, &address.any, size) < 0 ? errno : 0;
    if (cause == EINPROGRESS) {
        if (await_daemon(channel, POLLOUT, CONNECT_MS, err) < 0)
            return -1;
        getsockopt(channel->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    }
    if (cause != 0)
        return tg_fail(err, EHOSTUNREACH, "cannot connect: %s", strerror(cause));
    setsockopt(channel->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return 0;
}

static int connect_to_any(struct channel *channel, const struct tcp_address *address,
                          struct tg_error *err)
{
    if (socket_address_of(address->host, 0, &(union socket_address){0}) > 0)
        return connect_to(channel, address->host, address->port, err);

    struct lookup found;
    if (lookup_host(address->host, &found, err) < 0)
        return -1;
    for (size_t i = 0; i < found.count; i++) {
        if (connect_to(channel, found.addresses[i], address->port, err) == 0)
            return 0;
        channel_close(channel);
    }
    return -1;
}

int channel_open_tls(struct channel *channel, const char *address, const char *fingerprint,
                     struct tg_error *err)
{
    struct tcp_address parsed;
    if (tcp_parse(address, &parsed, err) < 0 || connect_to_any(channel, &parsed, err) < 0)
        return -1;
    struct tls_transport transport = {send_plain, receive_plain, channel};
    channel->tls = tls_open(&transport, fingerprint, err);
    return channel->tls ? 0 : -1;
}
