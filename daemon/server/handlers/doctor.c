/* doctor.c - the request behind `triga doctor`. */
#include "daemon/server/handlers/handlers.h"

#include <sys/statvfs.h>
#include <unistd.h>

int handle_describe_daemon(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    struct statvfs disk;
    char *folder = statvfs(".", &disk) == 0 ? getcwd(NULL, 0) : NULL;
    if (!folder)
        return tg_fail_errno(err, "the daemon cannot find its folder");
    Triga__DaemonInfo *info = CALL_REPLY(call, DAEMON, daemon, daemon_info);
    info->version = TRIGA_VERSION;
    info->folder = bytes_of(tg_arena_strdup(&call->arena, folder));
    info->free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    info->reserve_bytes = scheduler->config->reserve_bytes;
    info->now = scheduler_now(scheduler);
    free(folder);
    return CALL_DONE;
}
