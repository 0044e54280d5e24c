/* address.h - where a daemon on this host listens: "ipc:///path/to/trigad.sock", or just the path.
 */
#pragma once

#include <sys/un.h>

#include "common/error.h"

#define ADDRESS_SCHEME "ipc://"
#define ADDRESS_SOCKET_NAME "trigad.sock" /* in the daemon's folder */
#define ADDRESS_SYSTEM_FOLDER "/run/triga"
#define ADDRESS_SYSTEM_SOCKET ADDRESS_SYSTEM_FOLDER "/" ADDRESS_SOCKET_NAME

/* A socket's path may have only 107 bytes, and a cluster's folder is often deeper than that. So
 * the socket is reached through a descriptor of its folder, as /proc/self/fd/N/NAME. */
struct address {
    struct sockaddr_un local;
    int folder_fd;
};

int address_init(struct address *address, const char *text, struct tg_error *err);
void address_fini(struct address *address);

const char *address_path(const char *text); /* without the scheme */

/* Returns a socket that does not block. The error is EAGAIN if the daemon's backlog is full. */
int address_connect(const char *text, struct tg_error *err);
