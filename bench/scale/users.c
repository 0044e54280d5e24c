/* Usage: swarm-users DAEMON_FOLDER NAME JOBS no-op|distinct|brief
 *
 * Twenty users submit that many separate jobs over TLS, each in a request of its own with a key, as
 * `triga submit` does. It exits when all are acknowledged. The jobs are for swarm-nodes.
 *
 * Distinct jobs are of 2,000 programs, with their own arguments, memory and number of CPUs; four in
 * five want GPUs. They take from some seconds to an hour, by their program and --steps.
 * Brief jobs are the same, and 100,000 times as quick. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/scale/remote.h"
#include "common/macros.h"
#include "common/rng.h"

enum {
    USERS = 20,
    PROGRAMS_PER_USER = 100,
    REQUESTS_AT_ONCE = 16, /* for each user */
};

struct crowd {
    struct tg_rng rng;
    bool is_distinct;
    double pace;
    uint64_t unsent;
    uint64_t unanswered;
};

struct user {
    struct crowd *crowd;
    struct link *link;
    uint64_t number;
};

static void add_word(Triga__JobSpec *spec, const char *word, struct tg_arena *arena)
{
    MESSAGE_ADD(arena, spec, argv, bytes_of(word));
}

static double describe_no_op(Triga__JobSpec *spec, struct tg_arena *arena)
{
    add_word(spec, "/bin/true", arena);
    return 0.001;
}

static char *draw_shape(struct tg_rng *rng, struct tg_arena *arena)
{
    static const char *const gpus[] = {"", ",gpu=1", ",gpu=1", ",gpu=2", ",gpu=4"};
    uint32_t cpus = 1 + tg_rng_below(rng, 8);
    uint32_t memory_mib = 1024 + tg_rng_below(rng, 32 * 1024);
    const char *devices = gpus[tg_rng_below(rng, TG_COUNT(gpus))];
    return tg_arena_format(arena, "cpu=%u,mem=%uM%s", cpus, memory_mib, devices);
}

static double describe_distinct(const struct user *user, Triga__JobSpec *spec,
                                struct tg_arena *arena)
{
    struct tg_rng *rng = &user->crowd->rng;
    uint32_t program = tg_rng_below(rng, PROGRAMS_PER_USER);
    uint32_t steps = 1000 + tg_rng_below(rng, 9000);
    add_word(spec, "python", arena);
    add_word(spec, tg_arena_format(arena, "train_%c%c.py", 'a' + program / 10, 'a' + program % 10),
             arena);
    add_word(spec, tg_arena_format(arena, "--steps=%u", steps), arena);
    add_word(spec, tg_arena_format(arena, "--seed=%u", tg_rng_below(rng, 1000000)), arena);
    MESSAGE_ADD(arena, spec, on, draw_shape(rng, arena));

    struct tg_rng nature = tg_rng_seeded(user->number * PROGRAMS_PER_USER + program);
    double step_s = pow(10, tg_rng_uniform(&nature, -3, -0.5));
    return steps * step_s * tg_rng_uniform(rng, 0.9, 1.1) / user->crowd->pace;
}

static void submit(const struct user *user)
{
    struct crowd *crowd = user->crowd;
    if (crowd->unsent == 0)
        return;
    crowd->unsent--;

    struct tg_arena arena = {0};
    Triga__JobSpec spec = TRIGA__JOB_SPEC__INIT;
    double seconds =
        crowd->is_distinct ? describe_distinct(user, &spec, &arena) : describe_no_op(&spec, &arena);
    MESSAGE_ADD(&arena, &spec, environment,
                bytes_of(tg_arena_format(&arena, "SECONDS=%g", seconds)));

    uint64_t key[] = {tg_rng_next(&crowd->rng), tg_rng_next(&crowd->rng)};
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.id = 1;
    request.key = (ProtobufCBinaryData){sizeof key, (uint8_t *)key};
    request.body_case = TRIGA__REQUEST__BODY_SUBMIT;
    request.submit = &spec;
    link_send(user->link, &request);
    tg_arena_fini(&arena);
}

static void take_reply(void *context, void *message, struct tg_arena *arena TG_UNUSED)
{
    const struct user *user = context;
    const Triga__Reply *reply = message;
    remote_check(reply);
    if (reply->body_case != TRIGA__REPLY__BODY_SUBMITTED)
        return;
    if (--user->crowd->unanswered == 0)
        _exit(0);
    submit(user);
}

int main(int argc, char **argv)
{
    static const struct link_handlers handlers = {&triga__reply__descriptor, take_reply,
                                                  remote_lost};
    if (argc != 5) {
        fputs("usage: swarm-users DAEMON_FOLDER NAME JOBS no-op|distinct|brief\n", stderr);
        return 2;
    }
    struct crowd crowd = {
        .rng = tg_rng_seeded(1),
        .is_distinct = strcmp(argv[4], "no-op") != 0,
        .pace = strcmp(argv[4], "brief") == 0 ? 1e5 : 1,
        .unsent = strtoull(argv[3], NULL, 10),
    };
    crowd.unanswered = crowd.unsent;

    struct link_hub *hub = link_hub_create(uv_default_loop());
    struct user users[USERS];
    for (int i = 0; i < USERS; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s%d", argv[2], i);
        users[i] = (struct user){.crowd = &crowd, .number = (uint64_t)i};
        users[i].link = remote_dial(hub, argv[1], REMOTE_USER, name, &handlers, &users[i]);
        for (int request = 0; request < REQUESTS_AT_ONCE; request++)
            submit(&users[i]);
    }
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
