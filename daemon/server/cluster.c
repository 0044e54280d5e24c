#include "daemon/server/cluster.h"

#include <math.h>
#include <sys/statvfs.h>

#include "common/clock.h"
#include "daemon/server/file_store.h"
#include "daemon/server/log_store.h"

int cluster_init(struct cluster *cluster, const struct config *config, struct tg_error *err)
{
    cluster->config = config;
    cluster->db = store_open(STORE_FILE_NAME, err);
    if (!cluster->db)
        return -1;
    cluster->files = file_store_open("files", err);
    if (!cluster->files)
        return -1;
    cluster->logs = log_store_open("logs", err);
    if (!cluster->logs)
        return -1;
    return cluster_restore(cluster, err);
}

void cluster_fini(struct cluster *cluster)
{
    waiting_wake(&cluster->waiting);
    cluster_forget(cluster);
    log_store_close(cluster->logs);
    file_store_close(cluster->files);
    sql_close(cluster->db);
}

void cluster_advance_clock(struct cluster *cluster)
{
    double read_s = tg_monotonic_s();
    double before = cluster->marks.clock;
    cluster->marks.clock = fmax(before + (read_s - cluster->clock_read_s), tg_wall_s());
    cluster->clock_read_s = read_s;

    /* The loop wakes more often than this. So the daemon was stopped, the machine slept or the
     * clock stepped, and the nodes are not to blame for the silence. */
    if (cluster->core && cluster->marks.clock - before > cluster->config->node_timeout_s / 3)
        core_resume(cluster->core, cluster->marks.clock);
}

bool cluster_is_short_of_space(const struct cluster *cluster, double share)
{
    struct statvfs disk;
    return statvfs(".", &disk) == 0 && (double)disk.f_bavail * (double)disk.f_frsize <
                                           share * (double)cluster->config->reserve_bytes;
}
