/* Usage: swarm-nodes DAEMON_FOLDER COUNT CPUS GPUS tls|local
 *
 * Agents that speak the real protocol, over TLS or on the socket, and start no process. A task ends
 * after the time in its job's variable SECONDS, which no scheduler reads; on a GPU, sooner by the
 * GPU's speed. It prints a line when all have joined. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "bench/scale/remote.h"
#include "common/alloc.h"
#include "common/array.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    DIALS_AT_ONCE = 8
};

static const struct gpu_model {
    char *name;
    double speed;
} gpu_models[] = {{"v100", 4}, {"p100", 2}, {"k80", 1}};

struct swarm {
    struct link_hub *hub;
    const char *folder;
    uint32_t count;
    uint32_t cpus;
    uint32_t gpus;
    bool is_local;
    uint32_t dialled;
    uint32_t joined;
};

struct run {
    uv_timer_t timer;
    struct node *node;
    uint64_t attempt;
    uint32_t first_task;
    uint32_t task_count;
    double task_s;
};

/* As a real agent does, it has one report under way, and gathers the next meanwhile. */
struct node {
    struct swarm *swarm;
    struct link *link;
    const struct gpu_model *model;
    uv_timer_t heartbeat;
    bool is_reporting;
    TG_ARRAY(struct run *) ended;
};

static void free_run(uv_handle_t *timer)
{
    free(timer->data);
}

static void add_ends(Triga__Report *report, const struct run *run, struct tg_arena *arena)
{
    for (uint32_t i = 0; i < run->task_count; i++) {
        Triga__TaskEnd *task = message_new(arena, &triga__task_end__descriptor);
        task->attempt = run->attempt;
        task->task = run->first_task + i;
        task->runtime_s = run->task_s;
        task->cpu_s = run->task_s;
        MESSAGE_ADD(arena, report, tasks, task);
    }
    Triga__AttemptEnd *end = message_new(arena, &triga__attempt_end__descriptor);
    end->attempt = run->attempt;
    MESSAGE_ADD(arena, report, attempts, end);
}

static void send_report(struct node *node)
{
    if (node->is_reporting)
        return;
    struct tg_arena arena = {0};
    Triga__Report report = TRIGA__REPORT__INIT;
    TG_FOREACH (run, &node->ended) {
        add_ends(&report, *run, &arena);
        uv_close((uv_handle_t *)&(*run)->timer, free_run);
    }
    node->ended.count = 0;
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.id = 1;
    request.body_case = TRIGA__REQUEST__BODY_REPORT;
    request.report = &report;
    link_send(node->link, &request);
    node->is_reporting = true;
    tg_arena_fini(&arena);
}

static void beat(uv_timer_t *heartbeat)
{
    send_report(heartbeat->data);
}

static void end_run(uv_timer_t *timer)
{
    struct run *run = timer->data;
    TG_PUSH(&run->node->ended, run);
    send_report(run->node);
}

static double seconds_of(const Triga__JobSpec *spec)
{
    static const char prefix[] = "SECONDS=";
    for (size_t i = 0; i < spec->n_environment; i++) {
        const char *variable = bytes_text(spec->environment[i]);
        if (strncmp(variable, prefix, strlen(prefix)) == 0)
            return strtod(variable + strlen(prefix), NULL);
    }
    return 0;
}

static void start_run(struct node *node, const Triga__Start *start)
{
    double speed = start->n_grants > 0 ? node->model->speed : 1;
    struct run *run = TG_NEW(struct run);
    *run = (struct run){
        .node = node,
        .attempt = start->attempt,
        .first_task = start->first_task,
        .task_count = start->task_count,
        .task_s = seconds_of(start->spec) / speed,
    };
    uv_timer_init(uv_default_loop(), &run->timer);
    run->timer.data = run;
    uv_timer_start(&run->timer, end_run, (uint64_t)lround(1000 * run->task_s * run->task_count), 0);
}

static void add_node(struct swarm *swarm);

static void note_joined(struct node *node, const Triga__Joined *joined)
{
    struct swarm *swarm = node->swarm;
    uint64_t period_ms = (uint64_t)(1000 * joined->heartbeat_s);
    uv_timer_start(&node->heartbeat, beat, period_ms, period_ms);
    if (++swarm->joined == swarm->count) {
        puts("joined");
        fflush(stdout);
    }
    add_node(swarm);
}

static void take_reply(void *context, void *message, struct tg_arena *arena TG_UNUSED)
{
    struct node *node = context;
    const Triga__Reply *reply = message;
    remote_check(reply);
    if (reply->body_case == TRIGA__REPLY__BODY_JOINED) {
        note_joined(node, reply->joined);
    } else if (reply->body_case == TRIGA__REPLY__BODY_ORDERS) {
        for (size_t i = 0; i < reply->orders->n_starts; i++)
            start_run(node, reply->orders->starts[i]);
    } else if (reply->body_case == TRIGA__REPLY__BODY_NOTHING) {
        node->is_reporting = false;
        if (node->ended.count > 0)
            send_report(node);
    }
}

static void send_join(const struct node *node, char *name, struct tg_arena *arena)
{
    Triga__NodeInfo info = TRIGA__NODE_INFO__INIT;
    info.name = name;
    info.cpu_model = "none";
    info.cpus = node->swarm->cpus;
    info.memory_bytes = 256 * TG_GIB;
    info.serves_everyone = true;
    for (uint32_t i = 0; i < node->swarm->gpus; i++) {
        Triga__Device *gpu = message_new(arena, &triga__device__descriptor);
        gpu->name = tg_arena_format(arena, "gpu%u", i);
        gpu->type = "gpu";
        gpu->model = node->model->name;
        gpu->memory_bytes = 16 * TG_GIB;
        gpu->simulated = true;
        MESSAGE_ADD(arena, &info, devices, gpu);
    }
    Triga__Join join = TRIGA__JOIN__INIT;
    join.node = &info;
    join.epoch = name;
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.id = 1;
    request.body_case = TRIGA__REQUEST__BODY_JOIN;
    request.join = &join;
    link_send(node->link, &request);
}

static void add_node(struct swarm *swarm)
{
    static const struct link_handlers handlers = {&triga__reply__descriptor, take_reply,
                                                  remote_lost};
    if (swarm->dialled == swarm->count)
        return;
    struct tg_arena arena = {0};
    char *name = tg_arena_format(&arena, "node%u", swarm->dialled);
    struct node *node = TG_NEW(struct node);
    node->swarm = swarm;
    node->model = &gpu_models[swarm->dialled++ % TG_COUNT(gpu_models)];
    node->link = swarm->is_local
                     ? remote_dial_socket(swarm->hub, swarm->folder, &handlers, node)
                     : remote_dial(swarm->hub, swarm->folder, REMOTE_NODE, name, &handlers, node);
    uv_timer_init(uv_default_loop(), &node->heartbeat);
    node->heartbeat.data = node;
    send_join(node, name, &arena);
    tg_arena_fini(&arena);
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: swarm-nodes DAEMON_FOLDER COUNT CPUS GPUS tls|local\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    struct swarm swarm = {
        .hub = link_hub_create(uv_default_loop()),
        .folder = argv[1],
        .count = (uint32_t)strtoul(argv[2], NULL, 10),
        .cpus = (uint32_t)strtoul(argv[3], NULL, 10),
        .gpus = (uint32_t)strtoul(argv[4], NULL, 10),
        .is_local = strcmp(argv[5], "local") == 0,
    };
    for (int i = 0; i < DIALS_AT_ONCE; i++)
        add_node(&swarm);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
