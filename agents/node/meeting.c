#include "agents/node/meeting.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agents/node/state.h"
#include "proto/message.h"
#include "proto/tcp.h"

/* A program may take many seconds to bind its port. These lie below those that Linux gives to
 * outgoing connections, so none of those takes it meanwhile. */
enum {
    FIRST_PORT = 20000,
    PORTS = 9000,
};

/* In turn, so that two gangs that start together get different ones. */
static uint16_t next_port(void)
{
    static uint64_t turn;
    turn = turn ? turn + 1 : state_random() >> 1;
    return (uint16_t)(FIRST_PORT + turn % PORTS);
}

static int reserve_port(struct meeting *meeting, struct tg_error *err)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int tries = 0; fd >= 0 && tries < PORTS; tries++) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(next_port())};
        if (bind(fd, (const struct sockaddr *)&address, sizeof address) == 0) {
            meeting->port = ntohs(address.sin_port);
            meeting->fd = fd;
            return 0;
        }
    }
    tg_error_set_errno(err, "cannot find a free port for the gang from %d to %d", FIRST_PORT,
                       FIRST_PORT + PORTS - 1);
    if (fd >= 0)
        close(fd);
    return -1;
}

int meeting_begin(struct meeting *meeting, const Triga__Member *member, struct tg_error *err)
{
    if (member->rank == 0 && reserve_port(meeting, err) < 0)
        return -1;
    meeting->is_waiting = true;
    return 0;
}

void meeting_end(struct meeting *meeting)
{
    if (meeting->port)
        close(meeting->fd);
    *meeting = (struct meeting){0};
}

void meeting_fill(struct meeting *meeting, uint64_t attempt, const char *host,
                  Triga__Report *report, struct tg_arena *arena)
{
    if (!meeting->is_waiting || meeting->is_reported)
        return;
    meeting->is_reported = true;
    Triga__Report__Ready *ready = message_new(arena, &triga__report__ready__descriptor);
    ready->attempt = attempt;
    ready->port = meeting->port;
    ready->host = (char *)(host ? host : "");
    MESSAGE_ADD(arena, report, ready, ready);
}

char *meeting_daemon_host(const char *server, struct tg_arena *arena)
{
    struct tcp_address address;
    struct tg_error unused;
    bool is_remote = tcp_is_meant(server) && tcp_parse(server, &address, &unused) == 0;
    return tg_arena_strdup(arena, is_remote ? address.host : "127.0.0.1");
}
