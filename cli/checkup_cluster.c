#include "cli/checkup.h"

#include <inttypes.h>
#include <string.h>

#include "cli/daemon_folder.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    CLOCK_SLACK_S = 300,
    LONG_WAIT_S = 86400,
};

const Triga__DaemonInfo *checkup_daemon(struct checkup *checkup)
{
    struct tg_error err;
    const Triga__DaemonInfo *daemon = daemon_folder_ask(checkup->cli, &err);
    if (!daemon) {
        checkup_note(checkup, "daemon", FINDING_PROBLEM,
                     "start it with `triga up` or `systemctl start trigad`; if it stops again, "
                     "trigad.log in its folder or `journalctl -u trigad` says why",
                     "%s", err.message);
        return NULL;
    }
    bool is_current = strcmp(daemon->version, TRIGA_VERSION) == 0;
    checkup_note(checkup, "daemon", is_current ? FINDING_OK : FINDING_WARNING,
                 is_current ? NULL
                            : "this is triga " TRIGA_VERSION "; upgrade the older, and restart it",
                 "version %s answers at %s", daemon->version, checkup->cli->address);

    double ahead_s = daemon->now - tg_wall_s();
    if (ahead_s > CLOCK_SLACK_S || ahead_s < -CLOCK_SLACK_S)
        checkup_note(checkup, "clock", FINDING_WARNING,
                     "check the time on both hosts; the cluster clock never goes back",
                     "the cluster clock is %s %s this machine's, and so are the times of jobs",
                     tg_duration_text(ahead_s > 0 ? ahead_s : -ahead_s).text,
                     ahead_s > 0 ? "ahead of" : "behind");
    checkup_disk(checkup, daemon->free_bytes, daemon->reserve_bytes);
    return daemon;
}

/* Returns how many are sick. */
static size_t check_devices(struct checkup *checkup, const Triga__NodeInfo *node)
{
    size_t sick = 0;
    for (size_t i = 0; i < node->n_devices; i++) {
        const Triga__Device *device = node->devices[i];
        if (!device->fault[0])
            continue;
        checkup_note(checkup, "devices", FINDING_PROBLEM,
                     "mend it on the node; the agent probes it again by itself",
                     "%s of node %s is unhealthy: %s", device->name, node->name, device->fault);
        sick++;
    }
    return sick;
}

/* Returns true if it is up. */
static bool check_node(struct checkup *checkup, const Triga__NodeList__Node *node,
                       const Triga__DaemonInfo *daemon)
{
    const char *name = node->info->name;
    if (strcmp(node->state, "disk_full") == 0) {
        checkup_note(checkup, "nodes", FINDING_PROBLEM, "free some space under its agent's --dir",
                     "node %s takes no work, because its disk is full", name);
        return false;
    }
    if (strcmp(node->state, "up") != 0) {
        bool is_away = strcmp(node->state, "lost") == 0 || strcmp(node->state, "disconnected") == 0;
        checkup_note(checkup, "nodes", FINDING_WARNING,
                     is_away ? "check that triga-agent runs there and can reach the daemon"
                             : "`triga nodes` says why",
                     "node %s is %s", name, node->state);
        return false;
    }
    if (node->info->probe_fault[0])
        checkup_note(checkup, "devices", FINDING_WARNING,
                     "mend it on the node; the agent probes again by itself",
                     "node %s may lack devices: %s", name, node->info->probe_fault);
    if (strcmp(node->info->version, daemon->version) != 0)
        checkup_note(checkup, "nodes", FINDING_WARNING, "upgrade the older, and restart it",
                     "node %s runs version '%s', and the daemon %s", name, node->info->version,
                     daemon->version);
    return true;
}

void checkup_nodes(struct checkup *checkup, const Triga__DaemonInfo *daemon)
{
    struct tg_error err;
    const Triga__NodeList *list = remote_nodes(checkup->cli, &err);
    if (!list) {
        checkup_note(checkup, "nodes", FINDING_PROBLEM, NULL, "%s", err.message);
        return;
    }
    size_t up = 0;
    size_t devices = 0;
    size_t sick = 0;
    for (size_t i = 0; i < list->n_nodes; i++) {
        if (!check_node(checkup, list->nodes[i], daemon))
            continue;
        up++;
        devices += list->nodes[i]->info->n_devices;
        sick += check_devices(checkup, list->nodes[i]->info);
    }
    if (up == 0)
        checkup_note(checkup, "nodes", FINDING_PROBLEM,
                     "start an agent, as `triga up` does, unless Slurm starts them when jobs wait",
                     "no node is up, so nothing can run");
    else
        checkup_note(checkup, "nodes", FINDING_OK, NULL, "%zu of %zu up", up, list->n_nodes);
    if (sick == 0)
        checkup_note(checkup, "devices", FINDING_OK, NULL, "%zu besides CPUs, none unhealthy",
                     devices);
}

static const struct stall {
    const char *reason; /* NULL matches any long wait */
    const char *text;
    const char *fix;
} stalls[] = {
    {"held", "held", "`triga release` or `triga cancel` them"},
    {"never_fits", "too big for every node", "add a node that fits, or `triga cancel` them"},
    {"unavailable", "waiting for nodes that are away or unhealthy", "bring those nodes back"},
    {NULL, "queued for over a day", "`triga why ID` says what is in the way"},
};

struct job_count {
    double now;
    size_t unfinished;
    size_t stalled[TG_COUNT(stalls)];
    uint64_t first[TG_COUNT(stalls)];
};

static void count_job(void *context, const Triga__JobStatus *job)
{
    struct job_count *count = context;
    count->unfinished++;
    for (size_t i = 0; i < TG_COUNT(stalls) && job->state == TRIGA__STATE__QUEUED; i++) {
        bool matches = stalls[i].reason ? strcmp(stalls[i].reason, job->reason) == 0
                                        : count->now - job->submitted_at > LONG_WAIT_S;
        if (!matches)
            continue;
        if (count->stalled[i]++ == 0)
            count->first[i] = job->id;
        return;
    }
}

void checkup_jobs(struct checkup *checkup, const Triga__DaemonInfo *daemon)
{
    struct tg_error err;
    struct job_count count = {.now = daemon->now};
    if (remote_each_job(checkup->cli, false, count_job, &count, &err) < 0) {
        checkup_note(checkup, "jobs", FINDING_PROBLEM, NULL, "%s", err.message);
        return;
    }
    size_t before = checkup->counts[FINDING_WARNING];
    for (size_t i = 0; i < TG_COUNT(stalls); i++)
        if (count.stalled[i] > 0)
            checkup_note(checkup, "jobs", FINDING_WARNING, stalls[i].fix,
                         "%zu job%s %s, such as job %" PRIu64, count.stalled[i],
                         plural(count.stalled[i]), stalls[i].text, count.first[i]);
    if (checkup->counts[FINDING_WARNING] == before)
        checkup_note(checkup, "jobs", FINDING_OK, NULL, "%zu unfinished, none stuck",
                     count.unfinished);
}
