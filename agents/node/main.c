/* triga-agent - offers this machine to the daemon, and sees the work that it is given through.
 *
 * The agent is built to be killed at any instant, so it has no way of shutting down but to exit:
 * what it knows is in the journals, and what it runs is under shepherds. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agents/node/host_watch.h"
#include "agents/node/joining.h"
#include "agents/node/roster.h"
#include "agents/node/seek.h"
#include "agents/node/state.h"
#include "agents/node/uplink.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/service.h"

enum {
    TEND_EVERY_MS = 1000,
    FDS_PER_CPU = 16,
    OTHER_FDS = 256,
};

struct agent {
    struct tg_config source;
    struct settings settings;
    struct state state;
    struct attempt_services services;
    struct manifests manifests;
    struct roster roster;
    struct host_watch *host;
    struct uplink *uplink; /* NULL until there is a cluster to join */
    bool node_changed;     /* since the daemon was last told */

    uv_timer_t tending;
    uv_signal_t signals[2];
    struct tg_service service;
    int exit_status;
};

static void leave(struct agent *agent, int exit_status)
{
    agent->exit_status = exit_status;
    uv_stop(uv_default_loop());
}

static void has_news(void *context)
{
    struct agent *agent = context;
    uplink_nudge(agent->uplink);
}

static void node_changed(void *context)
{
    struct agent *agent = context;
    agent->node_changed = true;
    has_news(agent);
}

static Triga__NodeInfo *describe_node(struct agent *agent, struct tg_arena *arena)
{
    Triga__NodeInfo *info = inventory_describe(agent->services.inventory, arena);
    custody_describe(&agent->settings.custody, info, arena);
    crew_list_warm(agent->services.crew, info, arena);
    fpga_watch_describe(agent->services.fpga, info, arena);
    agent->node_changed = false;
    return info;
}

static void fill_join(void *context, Triga__Join *join, struct tg_arena *arena)
{
    struct agent *agent = context;
    join->node = describe_node(agent, arena);
    join->epoch = agent->state.epoch;
    roster_join(&agent->roster, join, arena);
}

static void fill_report(void *context, Triga__Report *report, struct tg_arena *arena)
{
    struct agent *agent = context;
    if (agent->node_changed)
        report->node = describe_node(agent, arena);
    inventory_report(agent->services.inventory, report, arena);
    fpga_watch_report(agent->services.fpga, report, arena);
    host_watch_report(agent->host, report, arena);
    roster_fill(&agent->roster, report, arena);
}

static void joined(void *context)
{
    struct agent *agent = context;
    tg_service_set_status("Joined %s as %s", agent->settings.server, agent->settings.name);
    if (agent->settings.ready_fd < 0)
        return;
    tg_write_all(agent->settings.ready_fd, "\n", 1);
    close(agent->settings.ready_fd);
    agent->settings.ready_fd = -1;
}

static void acknowledged(void *context)
{
    struct agent *agent = context;
    roster_acknowledge(&agent->roster);
}

static void ordered(void *context, const Triga__Orders *orders)
{
    struct agent *agent = context;
    roster_obey(&agent->roster, orders);
}

static void refused(void *context, const struct tg_error *why)
{
    tg_complain("cannot join the cluster: %s", why->message);
    leave(context, why->code == ENOENT ? 0 : 1); /* Being removed is no failure to restart after. */
}

static const struct uplink_handlers uplink_handlers = {
    fill_join, fill_report, joined, acknowledged, ordered, refused,
};

static void tend(uv_timer_t *timer)
{
    struct agent *agent = timer->data;
    if (state_is_deleted(&agent->state)) {
        tg_complain("%s was deleted", agent->state.root);
        leave(agent, 1);
        return;
    }
    if (tenure_is_over(&agent->settings.tenure,
                       agent->roster.attempts || uplink_is_joined(agent->uplink))) {
        tg_log_info("leaving: there is neither work nor a daemon");
        leave(agent, 0);
        return;
    }
    crew_tend(agent->services.crew);
    inventory_tend(agent->services.inventory);
    fpga_watch_tend(agent->services.fpga, roster_has_board(&agent->roster));
    host_watch_tend(agent->host);
    errands_tend(agent->services.errands);
    manifests_tend(&agent->manifests);
    if (!agent->roster.attempts)
        malloc_trim(0);
}

static int reload(void *context, struct tg_error *err)
{
    struct agent *agent = context;
    if (settings_reload(&agent->settings, &agent->source, err) < 0)
        return -1;
    if (agent->uplink)
        node_changed(agent);
    return 0;
}

static void signalled(uv_signal_t *handle, int number)
{
    tg_log_info("leaving on signal %d; running jobs carry on", number);
    leave(handle->data, 0);
}

/* No higher than a large node needs, because jobs inherit the limit. */
static void allow_descriptors(uint32_t cpus)
{
    struct rlimit limit;
    rlim_t needed = OTHER_FDS + (rlim_t)FDS_PER_CPU * cpus;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed) {
        limit.rlim_cur = TG_MIN(needed, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void create_services(struct agent *agent, uv_loop_t *loop)
{
    const struct settings *settings = &agent->settings;
    struct attempt_services *services = &agent->services;
    char *cache_folder = tg_format("%s/cache", agent->state.root);
    *services = (struct attempt_services){
        .root = agent->state.root,
        .server = settings->server,
        .gang_address = settings->gang_address,
        .custody = &settings->custody,
        .board = &settings->fpga,
        .shared_folders = settings->shared_folders,
        .onnx_library = settings->onnx_library ? settings->onnx_library : "",
        .errands = errands_create(loop, settings->server),
        .crew =
            crew_create(loop, agent->state.root, settings->cpu.memory_bytes, node_changed, agent),
        .cache = cache_create(cache_folder, settings->cache_bytes),
        .manifests = &agent->manifests,
        .has_news = has_news,
        .context = agent,
    };
    free(cache_folder);
    struct observer observer = {node_changed, has_news, agent};
    services->inventory = inventory_create(settings, services->root, services->errands, observer);
    services->fpga = fpga_watch_create(&settings->fpga, services->errands, observer);
    agent->host = host_watch_create(services->errands, observer);
}

static int begin_work(struct agent *agent, struct tg_error *err)
{
    uv_loop_t *loop = uv_default_loop();
    tg_service_set_status("Joining %s", agent->settings.server);
    create_services(agent, loop);
    agent->uplink = uplink_create(loop, agent->settings.server, &uplink_handlers, agent);
    uv_timer_start(&agent->tending, tend, 0, TEND_EVERY_MS);
    if (roster_init(&agent->roster, loop, &agent->services, err) < 0)
        return -1;
    fpga_watch_begin(agent->services.fpga, roster_has_board(&agent->roster));
    return 0;
}

static void look_for_cluster(uv_timer_t *timer)
{
    struct agent *agent = timer->data;
    struct tg_error err;
    int found = seek_cluster(&agent->settings, &err);
    if (found < 0 || (found && begin_work(agent, &err) < 0)) {
        tg_complain("%s", err.message);
        leave(agent, 1);
    }
}

/* A package starts the agent before it has been invited, and perhaps before its daemon is there. */
static void wait_for_cluster(struct agent *agent)
{
    static const char advice[] = "Waiting for `triga-agent join`, or for a daemon on this host";
    tg_log_info("%s", advice);
    tg_service_set_status("%s", advice);
    uv_timer_start(&agent->tending, look_for_cluster, TEND_EVERY_MS, TEND_EVERY_MS);
}

static int serve(struct agent *agent, struct tg_error *err)
{
    uv_loop_t *loop = uv_default_loop();
    static const int endings[] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < TG_COUNT(endings); i++) {
        uv_signal_init(loop, &agent->signals[i]);
        agent->signals[i].data = agent;
        uv_signal_start(&agent->signals[i], signalled, endings[i]);
    }
    if (custody_prepare(&agent->settings.custody, &agent->settings.devices, err) < 0 ||
        state_init(&agent->state, agent->settings.folder, err) < 0)
        return -1;
    if (agent->settings.custody.system && state_admit_accounts(&agent->state, err) < 0)
        return -1;
    tenure_begin(&agent->settings.tenure);
    allow_descriptors(agent->settings.cpu.count);
    uv_timer_init(loop, &agent->tending);
    agent->tending.data = agent;
    int found = seek_cluster(&agent->settings, err);
    if (found < 0 || (found && begin_work(agent, err) < 0))
        return -1;
    if (!found)
        wait_for_cluster(agent);

    tg_service_start(&agent->service, loop, reload, agent);
    uv_run(loop, UV_RUN_DEFAULT);
    tg_service_stop(&agent->service);

    if (agent->uplink) {
        roster_leave(&agent->roster);
        crew_dismiss_idle(agent->services.crew);
    }
    return 0;
}

int main(int argc, char **argv)
{
    static struct agent agent; /* Errands may still be using it as the process exits. */
    struct tg_error err;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN); /* until there is something to reload */
    signal(SIGCHLD, SIG_DFL);
    mallopt(M_ARENA_MAX, 1); /* Each thread's own heap would keep what it once needed. */

    if (argc > 1 && strcmp(argv[1], "join") == 0)
        return joining_main(argc - 1, argv + 1);
    agent.source = (struct tg_config){.argc = argc, .argv = argv};
    if (settings_init(&agent.settings, &agent.source, &err) < 0) {
        tg_complain("%s", err.message);
        return err.code == EINVAL ? 2 : 1;
    }
    if (agent.source.only_check) {
        custody_warn(&agent.settings.custody, &agent.settings.devices);
        tg_config_say_valid(&agent.source);
        return 0;
    }
    if (serve(&agent, &err) < 0) {
        tg_complain("%s", err.message);
        return 1;
    }
    return agent.exit_status;
}
