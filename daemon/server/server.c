#include "daemon/server/server.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/service.h"
#include "daemon/server/access/gate.h"
#include "daemon/server/connection.h"
#include "daemon/server/departures.h"
#include "daemon/server/handlers/handlers.h"
#include "daemon/server/handlers/join.h"
#include "daemon/server/hooks.h"
#include "daemon/server/learning/refit.h"
#include "daemon/server/metrics/publisher.h"
#include "daemon/server/slurm/slurm.h"
#include "daemon/server/storage/retention.h"
#include "proto/address.h"

static const int stop_signals[] = {SIGTERM, SIGINT};

struct server {
    uv_loop_t loop;
    uv_prepare_t turn;
    uv_timer_t alarm;
    uv_signal_t signals[TG_COUNT(stop_signals)];
    struct tg_service service;

    struct config *config;
    struct tg_config *source;
    struct scheduler scheduler;
    struct switchboard *board;
    struct publisher *publisher;
    struct retention *retention;
    int status;
    struct tg_error *err;
};

static void run_call(void *context, struct call *call)
{
    struct server *server = context;
    route_call(&server->scheduler, call);
}

static void note_closing(void *context, struct connection *connection)
{
    struct server *server = context;
    if (!connection->node)
        return;
    join_note_hang_up(&server->scheduler, connection->node);
    server->scheduler.news.is_fresh = true;
}

static void stop(struct server *server)
{
    if (uv_is_closing((uv_handle_t *)&server->turn))
        return;
    uv_close((uv_handle_t *)&server->turn, NULL);
    uv_close((uv_handle_t *)&server->alarm, NULL);
    for (size_t i = 0; i < TG_COUNT(server->signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
    tg_service_stop(&server->service);
    hooks_destroy(server->scheduler.hooks);
    refit_destroy(server->scheduler.refit);
    server->scheduler.refit = NULL;
    policy_tuner_abort(&server->scheduler, "the daemon stopped");
    slurm_destroy(server->scheduler.slurm);
    server->scheduler.slurm = NULL;
    switchboard_destroy(server->board);
    publisher_close(server->publisher);
    retention_close(server->retention);
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    tg_log_info("stopping; running jobs go on");
    stop(handle->data);
}

static void only_wake(uv_timer_t *alarm)
{
    (void)alarm; /* The turn that follows does the work. */
}

static void set_alarm(struct server *server)
{
    const struct scheduler *scheduler = &server->scheduler;
    double wake_at = fmin(core_next_wake(scheduler->core), scheduler->nodes.review_at);
    double sleep_s = wake_at - scheduler_now(scheduler);

    /* scheduler_advance_clock() takes a longer gap than this to mean that the daemon was stopped.
     */
    sleep_s = TG_CLAMP(sleep_s, 0, scheduler->config->node_timeout_s / 6);
    uv_update_time(&server->loop);
    uv_timer_start(&server->alarm, only_wake, (uint64_t)ceil(sleep_s * 1000), 0);
}

static void recover(struct server *server, const struct tg_error *why)
{
    tg_log_warning("a commit failed, so its changes are dropped: %s", why->message);
    switchboard_hang_up(server->board);
    retention_back_off(server->retention);
    hooks_drop_held(server->scheduler.hooks);
    server->status = scheduler_restore(&server->scheduler, server->err);
    if (server->status < 0)
        stop(server);
    else
        set_alarm(server);
}

static void take_turn(uv_prepare_t *turn)
{
    struct server *server = turn->data;
    struct scheduler *scheduler = &server->scheduler;
    scheduler_advance_clock(scheduler);
    double began_s = tg_monotonic_s();
    departures_tend(scheduler);
    bool has_pass =
        scheduler->pass_due || core_next_wake(scheduler->core) <= scheduler_now(scheduler);
    if (has_pass) {
        core_schedule(scheduler->core, scheduler_now(scheduler));
        scheduler_settle(scheduler);
        scheduler->pass_due = false;
    }
    double pass_s = tg_monotonic_s() - began_s;
    waiting_wake(&scheduler->waiting);
    sharing_store_usage(scheduler);

    struct tg_error err;
    scheduler->news.is_fresh |= sql_has_changes(scheduler->db);
    if (store_commit(scheduler->db, &scheduler->marks, &err) < 0) {
        recover(server, &err);
        return;
    }
    if (has_pass)
        news_end_turn(&scheduler->news, scheduler_now(scheduler), pass_s,
                      tg_monotonic_s() - began_s);
    switchboard_release(server->board);
    hooks_release(scheduler->hooks);
    publisher_tend(server->publisher);
    set_alarm(server);
}

static void start_handles(struct server *server)
{
    uv_prepare_init(&server->loop, &server->turn);
    server->turn.data = server;
    uv_prepare_start(&server->turn, take_turn);
    uv_timer_init(&server->loop, &server->alarm);
    for (size_t i = 0; i < TG_COUNT(stop_signals); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], on_signal, stop_signals[i]);
    }
    struct switchboard_handlers handlers = {run_call, note_closing, server};
    server->board = switchboard_create(&server->loop, &handlers);
    server->scheduler.hooks = hooks_create(&server->loop, server->config);
    server->scheduler.slurm = slurm_create(&server->loop, &server->scheduler);
    server->scheduler.refit = refit_create(&server->loop, &server->scheduler);
    server->publisher = publisher_create(&server->loop, &server->scheduler);
    server->retention = retention_create(&server->loop, &server->scheduler);
}

static int reload(void *context, struct tg_error *err)
{
    struct server *server = context;
    if (config_reload(server->config, server->source, err) < 0)
        return -1;
    sharing_apply(&server->scheduler);
    retention_hurry(server->retention);
    return 0;
}

static void say_ready(struct server *server)
{
    const struct config *config = server->config;
    tg_service_start(&server->service, &server->loop, reload, server);
    tg_log_info("triga %s is serving from %s", TRIGA_VERSION, config->folder);
    if (config->ready_fd >= 0) {
        tg_write_all(config->ready_fd, "\n", 1);
        close(config->ready_fd);
    }
}

static int start_listening(struct server *server, struct tg_error *err)
{
    const struct config *config = server->config;
    const char *socket = config->socket ? config->socket : "./" ADDRESS_SOCKET_NAME;
    if (switchboard_listen(server->board, socket, err) < 0)
        return -1;
    if (!config->listen.host[0])
        return 0;
    server->scheduler.gate = gate_open(config->listen, server->board, server->scheduler.db, err);
    return server->scheduler.gate ? 0 : -1;
}

int server_run(struct config *config, struct tg_config *source, struct tg_error *err)
{
    struct server server = {.config = config, .source = source, .err = err};
    if (scheduler_init(&server.scheduler, config, err) < 0 || tg_sync_path(".", err) < 0) {
        scheduler_fini(&server.scheduler);
        return -1;
    }
    uv_loop_init(&server.loop);
    start_handles(&server);
    server.status = start_listening(&server, err);
    if (server.status < 0)
        stop(&server);
    else
        say_ready(&server);

    uv_run(&server.loop, UV_RUN_DEFAULT);
    uv_loop_close(&server.loop);
    scheduler_fini(&server.scheduler);
    return server.status;
}
