#include "proto/address.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/text.h"
#include "proto/tcp.h"

const char *address_path(const char *text)
{
    return tg_text_starts_with(text, ADDRESS_SCHEME) ? text + strlen(ADDRESS_SCHEME) : text;
}

int address_init(struct address *address, const char *text, struct tg_error *err)
{
    *address = (struct address){.local.sun_family = AF_UNIX, .folder_fd = -1};
    const char *path = address_path(text);
    const char *slash = strrchr(path, '/');
    if (!slash || strstr(path, "://") || strlen(slash) > 64)
        return tg_fail(err, EINVAL,
                       "'%s' is not an address; write it as ipc:///path/to/%s or " TCP_SCHEME
                       "HOST:PORT",
                       text, ADDRESS_SOCKET_NAME);

    char *folder = tg_memdup(path, (size_t)(slash - path) + 1);
    address->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int status = address->folder_fd < 0 ? tg_fail_errno(err, "cannot open %s", folder) : 0;
    free(folder);
    snprintf(address->local.sun_path, sizeof address->local.sun_path, "/proc/self/fd/%d%s",
             address->folder_fd, slash);
    return status;
}

void address_fini(struct address *address)
{
    if (address->folder_fd >= 0)
        close(address->folder_fd);
    address->folder_fd = -1;
}

int address_connect(const char *text, struct tg_error *err)
{
    struct address address;
    if (address_init(&address, text, err) < 0)
        return -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address.local, sizeof address.local) < 0) {
        tg_error_set_errno(err, "cannot connect");
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    address_fini(&address);
    return fd;
}
