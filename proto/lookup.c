#include "proto/lookup.h"

#include <errno.h>
#include <netdb.h>
#include <stddef.h>

int lookup_host(const char *name, struct lookup *found, struct tg_error *err)
{
    struct addrinfo *list;
    int result = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);
    if (result != 0)
        return tg_fail(err, EHOSTUNREACH, "cannot find the host %s: %s", name,
                       gai_strerror(result));
    *found = (struct lookup){0};
    for (const struct addrinfo *at = list; at && found->count < LOOKUP_MAX_ADDRESSES;
         at = at->ai_next)
        getnameinfo(at->ai_addr, at->ai_addrlen, found->addresses[found->count++], INET6_ADDRSTRLEN,
                    NULL, 0, NI_NUMERICHOST);
    freeaddrinfo(list);
    return 0;
}
