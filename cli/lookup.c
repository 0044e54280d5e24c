/* lookup.c - proto/lookup.h for a statically linked program. getent(1) comes with the C library,
 * and knows all that the system does: /etc/hosts, DNS, mDNS and directories. */
#include "proto/lookup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/helper.h"

#define GETENT "/usr/bin/getent"

int lookup_host(const char *name, struct lookup *found, struct tg_error *err)
{
    if (access(GETENT, X_OK) < 0)
        return tg_fail(err, EHOSTUNREACH, "cannot look up %s without " GETENT, name);
    struct tg_buffer said = {0};
    helper_run((char *[]){GETENT, "--no-idn", "ahosts", (char *)name, NULL}, &said, err);

    /* Each address has a line for each kind of socket: "192.0.2.1   STREAM head". */
    *found = (struct lookup){0};
    for (char *rest = said.data; rest && found->count < LOOKUP_MAX_ADDRESSES;) {
        const char *line = strsep(&rest, "\n");
        if (strstr(line, " STREAM"))
            snprintf(found->addresses[found->count++], INET6_ADDRSTRLEN, "%.*s",
                     (int)strcspn(line, " "), line);
    }
    tg_buffer_fini(&said);
    return found->count > 0 ? 0 : tg_fail(err, EHOSTUNREACH, "cannot find the host %s", name);
}
