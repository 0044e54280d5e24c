#include "daemon/server/scheduler.h"

#include <math.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "daemon/server/access/gate.h"
#include "daemon/server/storage/file_store.h"
#include "daemon/server/storage/input_index.h"
#include "daemon/server/storage/log_store.h"
#include "db/backup.h"
#include "db/metrics.h"

/* A backup that was copied into place by hand is as safe as one that `triga restore` put there. */
static int open_database(struct scheduler *scheduler, struct tg_error *err)
{
    if (access(STORE_FILE_NAME, F_OK) < 0)
        metrics_remove(METRICS_FILE_NAME);
    scheduler->db = store_open(STORE_FILE_NAME, err);
    if (!scheduler->db)
        return -1;

    struct tg_arena arena = {0};
    struct store_origin origin = store_read_origin(scheduler->db, &arena);
    int status = sql_commit(scheduler->db, err);
    if (status == 0 && !isnan(origin.backed_up_at)) {
        metrics_remove(METRICS_FILE_NAME);
        status = store_revive(scheduler->db, &(struct store_predecessor){0}, tg_wall_s(), err);
    }
    if (status == 0)
        scheduler->logs = log_store_open("logs", origin.name, err);
    tg_arena_fini(&arena);
    return scheduler->logs ? 0 : -1;
}

int scheduler_init(struct scheduler *scheduler, const struct config *config, struct tg_error *err)
{
    scheduler->config = config;
    if (open_database(scheduler, err) < 0)
        return -1;
    sql_grow_wal(scheduler->db);
    scheduler->files = file_store_open("files", err);
    if (!scheduler->files)
        return -1;
    scheduler->inputs = input_index_create(scheduler->files);
    return scheduler_restore(scheduler, err);
}

void scheduler_fini(struct scheduler *scheduler)
{
    waiting_wake(&scheduler->waiting);
    visits_fini(&scheduler->visits);
    news_fini(&scheduler->news);
    scheduler_forget(scheduler);
    policy_tuner_fini(&scheduler->tuner);
    log_store_close(scheduler->logs);
    gate_destroy(scheduler->gate);
    input_index_destroy(scheduler->inputs);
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
