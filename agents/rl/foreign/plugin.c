/* An environment in a shared library, behind the table of <triga/env.h>. */
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "agents/rl/foreign/foreign.h"
#include "agents/rl/include/triga/env.h"
#include "common/alloc.h"
#include "common/arena.h"
#include "common/macros.h"

struct plugin {
    struct env_type type;
    void *library;
    const struct triga_env_table *table;
    struct tg_arena arena;
};

struct plugin_batch {
    struct env env;
    const struct triga_env_table *table;
    void *state;
    struct triga_env_error error;
};

static struct plugin *plugin_of(const struct env_type *type)
{
    return TG_CONTAINER(type, struct plugin, type);
}

static struct plugin_batch *batch_of(struct env *env)
{
    return TG_CONTAINER(env, struct plugin_batch, env);
}

static int blame(const struct plugin_batch *batch, const char *call, struct tg_error *err)
{
    const char *message = batch->error.message;
    return tg_fail(err, EIO, "%s failed in %s(): %.*s", batch->env.type->spec.name, call,
                   (int)sizeof batch->error.message, *message ? message : "it gave no reason");
}

static struct env *create(const struct env_type *type, size_t count, uint64_t seed,
                          struct tg_error *err)
{
    struct plugin_batch *batch = TG_NEW(struct plugin_batch);
    batch->env = (struct env){.type = type, .count = count};
    batch->table = plugin_of(type)->table;
    const char *arguments = type->spec.arguments ? type->spec.arguments : "";
    batch->state = batch->table->create(arguments, count, seed, &batch->error);
    if (batch->state)
        return &batch->env;
    blame(batch, "create", err);
    free(batch);
    return NULL;
}

static int reset(struct env *env, float *observations, struct tg_error *err)
{
    struct plugin_batch *batch = batch_of(env);
    if (batch->table->reset(batch->state, observations, &batch->error) != 0)
        return blame(batch, "reset", err);
    return foreign_check_observations(env, observations, err);
}

static int step(struct env *env, const float *actions, const struct env_results *results,
                struct tg_error *err)
{
    struct plugin_batch *batch = batch_of(env);
    struct triga_env_results buffers = {results->reached, results->next, results->rewards,
                                        results->terminated, results->truncated};
    if (batch->table->step(batch->state, actions, &buffers, &batch->error) != 0)
        return blame(batch, "step", err);
    return foreign_check_results(env, results, err);
}

static int save(struct env *env, struct tg_buffer *state, struct tg_error *err TG_UNUSED)
{
    struct plugin_batch *batch = batch_of(env);
    size_t size = batch->table->save ? batch->table->save(batch->state, NULL, 0) : 0;
    if (size > 0)
        batch->table->save(batch->state, tg_buffer_extend(state, size), size);
    return 0;
}

static int load(struct env *env, const struct tg_buffer *state, struct tg_error *err)
{
    struct plugin_batch *batch = batch_of(env);
    if (!batch->table->load ||
        batch->table->load(batch->state, state->data, state->size, &batch->error) != 0)
        return blame(batch, "load", err);
    return 0;
}

static void destroy(struct env *env)
{
    struct plugin_batch *batch = batch_of(env);
    batch->table->destroy(batch->state);
    free(batch);
}

static void close_plugin(const struct env_type *type)
{
    struct plugin *plugin = plugin_of(type);
    if (plugin->library)
        dlclose(plugin->library);
    tg_arena_fini(&plugin->arena);
    free(plugin);
}

static const struct env_ops plugin_ops = {
    .create = create,
    .reset = reset,
    .step = step,
    .save = save,
    .load = load,
    .destroy = destroy,
    .close = close_plugin,
};

static int find_table(struct plugin *plugin, const char *path, struct tg_error *err)
{
    /* Without a slash, the loader would search the system's folders instead. */
    const char *file = tg_arena_format(&plugin->arena, "%s%s", *path == '/' ? "" : "./", path);
    plugin->library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!plugin->library)
        return tg_fail(err, EINVAL, "cannot load it: %s", dlerror());

    const struct triga_env_table *table = dlsym(plugin->library, "triga_env");
    if (!table)
        return tg_fail(err, EINVAL, "it does not export triga_env; see <triga/env.h>");
    if (table->version != TRIGA_ENV_VERSION)
        return tg_fail(err, EINVAL, "its table has version %u, but this triga knows only %d",
                       table->version, TRIGA_ENV_VERSION);
    if (!table->describe || !table->create || !table->reset || !table->step || !table->destroy ||
        !table->save != !table->load)
        return tg_fail(err, EINVAL,
                       "its table lacks a function; only save and load may be NULL, together");
    plugin->table = table;
    return 0;
}

/* Ones, if there are no values. */
static const float *copy_floats(struct tg_arena *arena, const float *values, size_t count)
{
    float *copy = tg_arena_calloc(arena, count, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = values ? values[i] : 1;
    return copy;
}

static int describe(struct plugin *plugin, struct tg_error *err)
{
    struct env_spec *spec = &plugin->type.spec;
    struct triga_env_description said = {.goal = NAN};
    struct triga_env_error error = {"it gave no reason"};
    if (plugin->table->describe(spec->arguments ? spec->arguments : "", &said, &error) != 0)
        return tg_fail(err, EINVAL, "%.*s", (int)sizeof error.message, error.message);
    if (said.action_choices > 0 && said.action_size > 0)
        return tg_fail(err, EINVAL, "it sets both action_choices and action_size");

    spec->observation_size = said.observation_size;
    spec->observation_scales = said.observation_scales;
    spec->actions = (struct action_space){ACTION_DISCRETE, .size = said.action_choices};
    if (said.action_size > 0)
        spec->actions = (struct action_space){ACTION_CONTINUOUS, said.action_size, said.action_low,
                                              said.action_high};
    spec->solved_return = said.goal;
    spec->default_steps = said.steps > 0 ? said.steps : FOREIGN_DEFAULT_STEPS;
    if (foreign_check_spec(spec, err) < 0)
        return -1;

    struct tg_arena *arena = &plugin->arena;
    spec->observation_scales = copy_floats(arena, said.observation_scales, said.observation_size);
    if (said.action_size > 0) {
        spec->actions.low = copy_floats(arena, said.action_low, said.action_size);
        spec->actions.high = copy_floats(arena, said.action_high, said.action_size);
    }
    return 0;
}

const struct env_type *plugin_open(const char *name, const struct env_request *request,
                                   struct tg_error *err)
{
    struct plugin *plugin = TG_NEW(struct plugin);
    const char **files = tg_arena_calloc(&plugin->arena, 2, sizeof *files);
    files[0] = tg_arena_strdup(&plugin->arena, name);
    plugin->type = (struct env_type){
        .spec = {.name = request->name, .arguments = request->arguments},
        .ops = &plugin_ops,
        .files = files,
    };
    if (find_table(plugin, name, err) == 0 && describe(plugin, err) == 0)
        return &plugin->type;
    tg_error_prefix(err, "%s", request->name);
    close_plugin(&plugin->type);
    return NULL;
}
