#include "agents/node/usher.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agents/node/layout.h"
#include "agents/node/state.h"
#include "agents/node/summon.h"
#include "common/fs.h"
#include "common/macros.h"
#include "proto/frame.h"
#include "proto/tunnel.h"

enum {
    MEETING_MS = 20 * 1000
};

struct usher {
    struct errands *errands;
    const char *root;
    uint64_t visit;
    uint32_t door; /* names the socket, as a shepherd's mark would */
    int listener_fd;
    int fd;
    struct tg_error refusal;

    struct errand outward; /* first meets the shepherd */
    struct errand inward;
};

static struct tunnel tunnel_of(const struct usher *usher, const struct errand *errand)
{
    return (struct tunnel){errand_client(errand), usher->visit, .is_node = true};
}

static void free_if_done(struct usher *usher)
{
    if (usher->outward.runner || usher->inward.runner)
        return;
    if (usher->fd >= 0)
        close(usher->fd);
    free(usher);
}

static void finish_outward(struct errand *errand)
{
    free_if_done(TG_CONTAINER(errand, struct usher, outward));
}

static void finish_inward(struct errand *errand)
{
    free_if_done(TG_CONTAINER(errand, struct usher, inward));
}

static void carry_outward(struct errand *errand)
{
    struct usher *usher = TG_CONTAINER(errand, struct usher, outward);
    struct tunnel tunnel = tunnel_of(usher, errand);
    struct tg_error err;
    char *piece = tg_calloc(TUNNEL_PIECE_BYTES, 1);
    for (int status = 1; status > 0;) {
        bool ready = poll(&(struct pollfd){usher->fd, POLLIN, 0}, 1, TUNNEL_HEARTBEAT_MS) > 0;
        ssize_t got = ready ? read(usher->fd, piece, TUNNEL_PIECE_BYTES) : 0;
        status = ready && got <= 0 ? 0 : tunnel_send(&tunnel, piece, (size_t)got, &err);
    }
    free(piece);
    shutdown(usher->fd, SHUT_RDWR);
    tunnel_leave(&tunnel);
}

/* If the companion has gone, what it said last is still to be carried out. */
static void carry_inward(struct errand *errand)
{
    struct usher *usher = TG_CONTAINER(errand, struct usher, inward);
    struct tunnel tunnel = tunnel_of(usher, errand);
    struct tg_error err;
    struct tg_buffer piece = {0};
    while (tunnel_receive(&tunnel, &piece, &err) > 0 &&
           tg_write_all(usher->fd, piece.data, piece.size) == 0)
        tg_buffer_truncate(&piece, 0);
    tg_buffer_fini(&piece);
    shutdown(usher->fd, SHUT_WR);
}

static void turn_away(struct errand *errand)
{
    struct usher *usher = TG_CONTAINER(errand, struct usher, outward);
    Triga__VisitNews__End end = TRIGA__VISIT_NEWS__END__INIT;
    end.exit_code = -1;
    end.message = bytes_of(usher->refusal.message);
    Triga__VisitNews news = TRIGA__VISIT_NEWS__INIT;
    news.end = &end;

    struct tg_buffer frame = {0};
    frame_append(&frame, &news);
    struct tunnel tunnel = tunnel_of(usher, errand);
    struct tg_error err;
    tunnel_send(&tunnel, frame.data, frame.size, &err);
    tunnel_leave(&tunnel);
    tg_buffer_fini(&frame);
}

static void proceed(struct errand *errand)
{
    struct usher *usher = TG_CONTAINER(errand, struct usher, outward);
    usher->outward.run = usher->fd >= 0 ? carry_outward : turn_away;
    usher->outward.done = finish_outward;
    errand_start(usher->errands, &usher->outward);
    if (usher->fd >= 0)
        errand_start(usher->errands, &usher->inward);
}

static void meet(struct errand *errand)
{
    struct usher *usher = TG_CONTAINER(errand, struct usher, outward);
    poll(&(struct pollfd){usher->listener_fd, POLLIN, 0}, 1, MEETING_MS);
    usher->fd = accept4(usher->listener_fd, NULL, NULL, SOCK_CLOEXEC);
    if (usher->fd < 0)
        tg_error_set_errno(&usher->refusal, "the task's shepherd did not answer");
    close(usher->listener_fd);
    summon_forget(usher->root, usher->door);
}

static void invite(const struct usher *usher, struct shepherd *shepherd, const Triga__Visit *visit)
{
    struct tg_arena arena = {0};
    Triga__ShepherdOrder__Visitor visitor = TRIGA__SHEPHERD_ORDER__VISITOR__INIT;
    visitor.visit = (Triga__Visit *)visit;
    visitor.socket = layout_socket(usher->root, usher->door, &arena);
    Triga__ShepherdOrder order = TRIGA__SHEPHERD_ORDER__INIT;
    order.attempt = visit->attempt;
    order.body_case = TRIGA__SHEPHERD_ORDER__BODY_VISITOR;
    order.visitor = &visitor;
    shepherd_send(shepherd, &order);
    tg_arena_fini(&arena);
}

void usher_start(struct errands *errands, const char *root, struct shepherd *shepherd,
                 const Triga__Visit *visit)
{
    struct usher *usher = TG_NEW(struct usher);
    *usher = (struct usher){
        .errands = errands,
        .root = root,
        .visit = visit->id,
        .door = (uint32_t)state_random(),
        .fd = -1,
        .refusal.message = "the task is not running: its inputs are on their way, or it has ended",
        .outward = {.run = meet, .done = proceed},
        .inward = {.run = carry_inward, .done = finish_inward},
    };
    usher->listener_fd = shepherd ? summon_listener(root, usher->door, &usher->refusal) : -1;
    if (usher->listener_fd < 0) {
        proceed(&usher->outward);
        return;
    }
    invite(usher, shepherd, visit);
    errand_start(errands, &usher->outward);
}
