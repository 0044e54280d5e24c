#include "agents/node/shepherd/visitors.h"

#include <sys/socket.h>
#include <unistd.h>

#include "proto/address.h"
#include "proto/message.h"

static int dial(const char *path)
{
    struct address address;
    struct tg_error gone;
    if (address_init(&address, path, &gone) < 0)
        return -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (const struct sockaddr *)&address.local, sizeof address.local) < 0) {
        close(fd);
        fd = -1;
    }
    address_fini(&address);
    return fd;
}

void visitors_add(visitor_list *visitors, const Triga__ShepherdOrder__Visitor *order)
{
    struct visitor visitor = {.fd = order->visit ? dial(order->socket) : -1};
    if (visitor.fd < 0)
        return;
    visitor.visit = message_copy(&visitor.arena, order->visit);
    TG_PUSH(visitors, visitor);
}

void visitors_remove(visitor_list *visitors, size_t index)
{
    close(visitors->items[index].fd);
    tg_arena_fini(&visitors->items[index].arena);
    TG_REMOVE(visitors, index);
}

void visitors_fini(visitor_list *visitors)
{
    while (visitors->count > 0)
        visitors_remove(visitors, visitors->count - 1);
    TG_ARRAY_FREE(visitors);
}
