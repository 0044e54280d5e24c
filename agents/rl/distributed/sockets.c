#include "agents/rl/distributed/sockets.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC,
    PROBE_EVERY_S = 10,
    PROBES = 5,
};

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

static int tuned(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_EVERY_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, PROBES);
    return fd;
}

/* Keeps errno. */
static int give_up(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int listen_at(const void *address, socklen_t size)
{
    int family = ((const struct sockaddr *)address)->sa_family;
    int fd = socket(family, SOCK_STREAM | FLAGS, 0);
    if (fd < 0)
        return -1;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (family == AF_INET6)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    return bind(fd, address, size) == 0 && listen(fd, SOMAXCONN) == 0 ? fd : give_up(fd);
}

int sockets_listen(uint16_t port, struct tg_error *err)
{
    struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    int fd = listen_at(&both, sizeof both);
    if (fd < 0 && errno == EAFNOSUPPORT)
        fd = listen_at(&ipv4, sizeof ipv4);
    return fd >= 0 ? fd : tg_fail_errno(err, "cannot listen for members at port %u", port);
}

int sockets_listen_locally(uint16_t *port, struct tg_error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int fd = listen_at(&address, size);
    if (fd >= 0 && getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        fd = give_up(fd);
    *port = ntohs(address.sin_port);
    return fd >= 0 ? fd : tg_fail_errno(err, "cannot listen for members on this host");
}

int sockets_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, FLAGS);
    return fd < 0 ? -1 : tuned(fd);
}

static int connect_to(const struct addrinfo *address, double wait_s)
{
    int fd = socket(address->ai_family, SOCK_STREAM | FLAGS, 0);
    if (fd < 0)
        return -1;
    if (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS)
        return give_up(fd);

    int cause = ETIMEDOUT;
    if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, (int)(wait_s * 1000)) > 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    errno = cause;
    return cause == 0 ? tuned(fd) : give_up(fd);
}

int sockets_dial(const char *host, uint16_t port, double wait_s, struct tg_error *err)
{
    char service[sizeof "65535"];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses;
    int status = getaddrinfo(host, service, &hints, &addresses);
    if (status != 0)
        return tg_fail(err, EHOSTUNREACH, "cannot find %s: %s", host, gai_strerror(status));

    int fd = -1;
    for (const struct addrinfo *address = addresses; address && fd < 0; address = address->ai_next)
        fd = connect_to(address, wait_s);
    if (fd < 0)
        tg_error_set_errno(err, "cannot reach port %u of %s", port, host);
    freeaddrinfo(addresses);
    return fd;
}
