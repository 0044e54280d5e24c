#include "daemon/server/scheduler.h"

#include <math.h>
#include <sys/statvfs.h>

#include "common/clock.h"
#include "daemon/server/file_store.h"
#include "daemon/server/log_store.h"

int scheduler_init(struct scheduler *scheduler, const struct config *config, struct tg_error *err)
{
    scheduler->config = config;
    scheduler->db = store_open(STORE_FILE_NAME, err);
    if (!scheduler->db)
        return -1;
    scheduler->files = file_store_open("files", err);
    if (!scheduler->files)
        return -1;
    scheduler->logs = log_store_open("logs", err);
    if (!scheduler->logs)
        return -1;
    return scheduler_restore(scheduler, err);
}

void scheduler_fini(struct scheduler *scheduler)
{
    waiting_wake(&scheduler->waiting);
    scheduler_forget(scheduler);
    policy_tuner_fini(&scheduler->tuner);
    log_store_close(scheduler->logs);
    file_store_close(scheduler->files);
    sql_close(scheduler->db);
}

void scheduler_advance_clock(struct scheduler *scheduler)
{
    double read_s = tg_monotonic_s();
    double before = scheduler->marks.clock;
    scheduler->marks.clock = fmax(before + (read_s - scheduler->clock_read_s), tg_wall_s());
    scheduler->clock_read_s = read_s;

    /* The loop wakes more often than this. So the daemon was stopped, the machine slept or the
     * clock stepped, and the nodes are not to blame for the silence. */
    if (scheduler->core && scheduler->marks.clock - before > scheduler->config->node_timeout_s / 3)
        core_resume(scheduler->core, scheduler->marks.clock);
}

bool scheduler_is_short_of_space(const struct scheduler *scheduler, enum space_need need)
{
    double share = need == SPACE_FOR_JOBS ? 1 : 0.5;
    struct statvfs disk;
    return statvfs(".", &disk) == 0 && (double)disk.f_bavail * (double)disk.f_frsize <
                                           share * (double)scheduler->config->reserve_bytes;
}
