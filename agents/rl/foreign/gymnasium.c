/* Gymnasium environments, shared out among Python processes. Actions and results cross in one
 * piece of shared memory, so a step costs each process one short message each way. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agents/rl/foreign/bridge.h"
#include "agents/rl/foreign/foreign.h"
#include "common/alloc.h"
#include "common/arena.h"
#include "common/json.h"
#include "common/macros.h"

struct gymnasium {
    struct env_type type;
    const char *source; /* the name that Python is given */
    unsigned processes;
    struct tg_arena arena;
};

struct gymnasium_batch {
    struct env env;
    struct bridge *bridges;
    size_t bridge_count;

    void *memory; /* holds the actions and then the results, in the order of their members */
    size_t memory_bytes;
    float *actions;
    struct env_results results;
};

static struct gymnasium *gymnasium_of(const struct env_type *type)
{
    return TG_CONTAINER(type, struct gymnasium, type);
}

static struct gymnasium_batch *batch_of(struct env *env)
{
    return TG_CONTAINER(env, struct gymnasium_batch, env);
}

static size_t observation_count(const struct env *env)
{
    return env->count * env->type->spec.observation_size;
}

static size_t action_count(const struct env *env)
{
    return env->count * action_width(&env->type->spec.actions);
}

/* Bridge b has the environments from first_env(b) up to first_env(b + 1). */
static size_t first_env(const struct gymnasium_batch *batch, size_t bridge)
{
    return (bridge * batch->env.count + batch->bridge_count - 1) / batch->bridge_count;
}

static struct bridge *bridge_for(const struct gymnasium_batch *batch, size_t env)
{
    return &batch->bridges[env * batch->bridge_count / batch->env.count];
}

static int await(const struct env *env, struct bridge *bridge, struct tg_error *err)
{
    return bridge_await(bridge, err) < 0 ? tg_fail_within(err, "%s", env->type->spec.name) : 0;
}

static int await_all(struct gymnasium_batch *batch, struct tg_error *err)
{
    for (size_t i = 0; i < batch->bridge_count; i++) {
        if (await(&batch->env, &batch->bridges[i], err) < 0)
            return -1;
    }
    return 0;
}

static int ask_all(struct gymnasium_batch *batch, enum bridge_verb verb, struct tg_error *err)
{
    for (size_t i = 0; i < batch->bridge_count; i++)
        bridge_ask(&batch->bridges[i], verb, NULL, 0);
    return await_all(batch, err);
}

static int map_memory(struct gymnasium_batch *batch, int fd, struct tg_error *err)
{
    const struct env *env = &batch->env;
    size_t floats = action_count(env) + 2 * observation_count(env) + env->count;
    batch->memory_bytes = floats * sizeof(float) + 2 * env->count * sizeof(bool);
    if (fd < 0 || ftruncate(fd, (off_t)batch->memory_bytes) < 0)
        return tg_fail_errno(err, "cannot make memory to share with Python");
    void *memory = mmap(NULL, batch->memory_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return tg_fail_errno(err, "cannot map memory to share with Python");

    struct env_results *results = &batch->results;
    batch->memory = memory;
    batch->actions = memory;
    results->reached = batch->actions + action_count(env);
    results->next = results->reached + observation_count(env);
    results->rewards = results->next + observation_count(env);
    results->terminated = (bool *)(results->rewards + env->count);
    results->truncated = results->terminated + env->count;
    return 0;
}

static json_t *request_for(const struct gymnasium *gymnasium)
{
    return json_pack("{s:o, s:o}", "name", tg_json_text(gymnasium->source), "arguments",
                     tg_json_text(gymnasium->type.spec.arguments));
}

static int start_bridges(struct gymnasium_batch *batch, int memory_fd, uint64_t seed,
                         struct tg_error *err)
{
    for (size_t i = 0; i < batch->bridge_count; i++) {
        if (bridge_start(&batch->bridges[i], memory_fd, err) < 0)
            return -1;
        json_t *request = request_for(gymnasium_of(batch->env.type));
        json_object_update_new(
            request,
            json_pack("{s:i, s:i, s:i, s:i}", "count", (int)batch->env.count, "first",
                      (int)first_env(batch, i), "end", (int)first_env(batch, i + 1), "seed",
                      (int)(seed % (1U << 30)))); /* Many environments want a seed of 31 bits. */
        bridge_ask_json(&batch->bridges[i], BRIDGE_CREATE, request);
    }
    return await_all(batch, err);
}

static void destroy(struct env *env)
{
    struct gymnasium_batch *batch = batch_of(env);
    for (size_t i = 0; i < batch->bridge_count; i++)
        bridge_stop(&batch->bridges[i]);
    if (batch->memory)
        munmap(batch->memory, batch->memory_bytes);
    free(batch->bridges);
    free(batch);
}

static struct env *create(const struct env_type *type, size_t count, uint64_t seed,
                          struct tg_error *err)
{
    struct gymnasium_batch *batch = TG_NEW(struct gymnasium_batch);
    batch->env = (struct env){.type = type, .count = count};
    batch->bridge_count = TG_MIN(gymnasium_of(type)->processes, count);
    batch->bridges = tg_calloc(batch->bridge_count, sizeof *batch->bridges);

    int fd = memfd_create("environments", MFD_CLOEXEC);
    int status = map_memory(batch, fd, err) < 0 ? -1 : start_bridges(batch, fd, seed, err);
    if (fd >= 0)
        close(fd);
    if (status == 0)
        return &batch->env;
    destroy(&batch->env);
    return NULL;
}

static int reset(struct env *env, float *observations, struct tg_error *err)
{
    struct gymnasium_batch *batch = batch_of(env);
    if (ask_all(batch, BRIDGE_RESET, err) < 0)
        return -1;
    memcpy(observations, batch->results.next, observation_count(env) * sizeof(float));
    return foreign_check_observations(env, observations, err);
}

static int step(struct env *env, const float *actions, const struct env_results *results,
                struct tg_error *err)
{
    struct gymnasium_batch *batch = batch_of(env);
    memcpy(batch->actions, actions, action_count(env) * sizeof(float));
    if (ask_all(batch, BRIDGE_STEP, err) < 0)
        return -1;
    memcpy(results->reached, batch->results.reached, observation_count(env) * sizeof(float));
    memcpy(results->next, batch->results.next, observation_count(env) * sizeof(float));
    memcpy(results->rewards, batch->results.rewards, env->count * sizeof(float));
    memcpy(results->terminated, batch->results.terminated, env->count * sizeof(bool));
    memcpy(results->truncated, batch->results.truncated, env->count * sizeof(bool));
    return foreign_check_results(env, results, err);
}

/* The state is a size and a record for each environment, so that a run can resume with another
 * number of processes. */
static int save(struct env *env, struct tg_buffer *state, struct tg_error *err)
{
    for (uint32_t i = 0; i < env->count; i++) {
        struct bridge *bridge = bridge_for(batch_of(env), i);
        bridge_ask(bridge, BRIDGE_SAVE, &i, sizeof i);
        if (await(env, bridge, err) < 0)
            return -1;
        uint32_t size = (uint32_t)bridge->answer.size;
        if (size == 0) {
            tg_buffer_fini(state);
            return 0;
        }
        tg_buffer_append(state, &size, sizeof size);
        tg_buffer_append(state, bridge->answer.data, size);
    }
    return 0;
}

static int load(struct env *env, const struct tg_buffer *state, struct tg_error *err)
{
    size_t at = 0;
    for (size_t i = 0; i < env->count; i++) {
        uint32_t size = UINT32_MAX;
        if (state->size - at >= sizeof size) {
            memcpy(&size, state->data + at, sizeof size);
            at += sizeof size;
        }
        if (size > state->size - at)
            return tg_fail(err, EINVAL, "it holds too few environments");
        struct bridge *bridge = bridge_for(batch_of(env), i);
        bridge_ask(bridge, BRIDGE_LOAD, state->data + at, size);
        if (await(env, bridge, err) < 0)
            return -1;
        at += size;
    }
    return 0;
}

static void close_gymnasium(const struct env_type *type)
{
    struct gymnasium *gymnasium = gymnasium_of(type);
    tg_arena_fini(&gymnasium->arena);
    free(gymnasium);
}

static const struct env_ops gymnasium_ops = {
    .create = create,
    .reset = reset,
    .step = step,
    .save = save,
    .load = load,
    .destroy = destroy,
    .close = close_gymnasium,
};

static const float *read_floats(const json_t *array, struct tg_arena *arena)
{
    float *values = tg_arena_calloc(arena, json_array_size(array), sizeof *values);
    for (size_t i = 0; i < json_array_size(array); i++)
        values[i] = (float)json_number_value(json_array_get(array, i));
    return values;
}

static int read_description(struct gymnasium *gymnasium, json_t *said, struct tg_error *err)
{
    struct tg_arena *arena = &gymnasium->arena;
    struct env_spec *spec = &gymnasium->type.spec;
    const json_t *scales = json_object_get(said, "scales");
    const json_t *low = json_object_get(said, "low");
    const json_t *goal = json_object_get(said, "goal");
    const json_t *files = json_object_get(said, "files");

    spec->observation_size = json_array_size(scales);
    spec->observation_scales = read_floats(scales, arena);
    spec->actions.size = (size_t)json_integer_value(json_object_get(said, "choices"));
    if (low)
        spec->actions =
            (struct action_space){ACTION_CONTINUOUS, json_array_size(low), read_floats(low, arena),
                                  read_floats(json_object_get(said, "high"), arena)};
    spec->solved_return = json_is_number(goal) ? json_number_value(goal) : NAN;
    spec->default_steps = FOREIGN_DEFAULT_STEPS;

    const char **paths = tg_arena_calloc(arena, json_array_size(files) + 1, sizeof *paths);
    for (size_t i = 0; i < json_array_size(files); i++)
        paths[i] = tg_arena_strdup(arena, json_string_value(json_array_get(files, i)));
    gymnasium->type.files = paths;
    return foreign_check_spec(spec, err);
}

static int describe(struct gymnasium *gymnasium, const struct env_request *wanted,
                    struct tg_error *err)
{
    struct bridge bridge = {0};
    if (bridge_start(&bridge, -1, err) < 0)
        return -1;
    json_t *request = request_for(gymnasium);
    json_object_set_new(request, "survey", json_boolean(wanted->survey));
    json_object_set_new(request, "recorded", json_boolean(wanted->recorded));
    bridge_ask_json(&bridge, BRIDGE_DESCRIBE, request);
    int status = bridge_await(&bridge, err);
    if (status == 0) {
        json_t *said = json_loads(tg_buffer_text(&bridge.answer), 0, NULL);
        status = read_description(gymnasium, said, err);
        json_decref(said);
    }
    bridge_stop(&bridge);
    return status;
}

const struct env_type *gymnasium_open(const char *name, const struct env_request *request,
                                      struct tg_error *err)
{
    struct gymnasium *gymnasium = TG_NEW(struct gymnasium);
    gymnasium->type = (struct env_type){
        .spec = {.name = request->name, .arguments = request->arguments},
        .ops = &gymnasium_ops,
        .has_processes = true,
    };
    gymnasium->source = tg_arena_strdup(&gymnasium->arena, name);
    gymnasium->processes = TG_MAX(request->processes, 1U);
    if (describe(gymnasium, request, err) == 0)
        return &gymnasium->type;
    tg_error_prefix(err, "%s", request->name);
    close_gymnasium(&gymnasium->type);
    return NULL;
}
