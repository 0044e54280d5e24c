#include "agents/rl/policy_file.h"

#include <errno.h>
#include <float.h>
#include <jansson.h>
#include <string.h>

#include "agents/rl/distribution.h"
#include "agents/rl/sealed_file.h"
#include "common/json.h"
#include "common/macros.h"
#include "common/units.h"

#define MAX_FILE_BYTES (256 * TG_MIB)

static const char kind[] = "policy";
static const char *const activations[] = {[NETWORK_RELU] = "relu", [NETWORK_SINE] = "sine"};

/* NULL if one is not finite, which makes json_pack() fail in turn. */
static json_t *pack_floats(const float *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(array, json_real(values[i])) < 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

static json_t *pack_actions(const struct action_space *space)
{
    if (space->kind == ACTION_DISCRETE)
        return json_pack("{s:i}", "choices", (int)space->size);
    return json_pack("{s:o, s:o}", "low", pack_floats(space->low, space->size), "high",
                     pack_floats(space->high, space->size));
}

static json_t *pack_network(const struct network *network)
{
    json_t *widths = json_array();
    for (size_t i = 0; i <= network->shape.layer_count; i++)
        json_array_append_new(widths, json_integer((json_int_t)network->shape.widths[i]));
    json_t *packed = json_pack("{s:o, s:o}", "widths", widths, "parameters",
                               pack_floats(network->parameters, network->parameter_count));
    if (packed && network->shape.activation != NETWORK_RELU)
        json_object_set_new(packed, "activation",
                            json_string(activations[network->shape.activation]));
    return packed;
}

int policy_save(const struct policy *policy, const char *path, struct tg_error *err)
{
    const struct env_spec *spec = &policy->spec;
    json_t *root = json_pack(
        "{s:o, s:o, s:o, s:o}", "environment", tg_json_text(spec->name), "observation_scales",
        pack_floats(spec->observation_scales, spec->observation_size), "actions",
        pack_actions(&spec->actions), "network", pack_network(&policy->network));
    if (!root)
        return tg_fail(err, ERANGE, "cannot save %s: training diverged to infinite weights", path);
    if (spec->arguments)
        json_object_set_new(root, "environment_arguments", tg_json_text(spec->arguments));

    char *json = json_dumps(root, JSON_COMPACT | JSON_REAL_PRECISION(FLT_DECIMAL_DIG));
    char *body = tg_format("%s\n", json);
    int result = sealed_file_write(path, kind, body, strlen(body), err);
    free(body);
    free(json);
    json_decref(root);
    return result;
}

static int malformed(const char *key, struct tg_error *err)
{
    return tg_fail(err, EINVAL, "\"%s\" is missing, or does not fit the rest of the policy", key);
}

/* The member `key`, which must be an array of `count` numbers. */
static const float *unpack_floats(json_t *object, const char *key, size_t count,
                                  struct tg_arena *arena, struct tg_error *err)
{
    json_t *array = json_object_get(object, key);
    if (count == 0 || json_array_size(array) != count)
        goto fail;

    float *values = tg_arena_calloc(arena, count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        json_t *number = json_array_get(array, i);
        values[i] = (float)json_number_value(number);
        if (!json_is_number(number) || !isfinite(values[i]))
            goto fail;
    }
    return values;

fail:
    malformed(key, err);
    return NULL;
}

/* Zero unless it is a whole number that a layer could have as its width. */
static size_t unpack_width(json_t *number)
{
    json_int_t width = json_integer_value(number);
    return width > 0 && width <= NETWORK_MAX_WIDTH ? (size_t)width : 0;
}

static int unpack_activation(json_t *network, struct network_shape *shape, struct tg_error *err)
{
    json_t *stated = json_object_get(network, "activation");
    const char *name = stated ? json_string_value(stated) : activations[NETWORK_RELU];
    for (size_t i = 0; name && i < TG_COUNT(activations); i++) {
        shape->activation = (enum network_activation)i;
        if (strcmp(name, activations[i]) == 0)
            return 0;
    }
    return malformed("activation", err);
}

static int unpack_shape(json_t *network, struct network_shape *shape, struct tg_error *err)
{
    json_t *widths = json_object_get(network, "widths");
    size_t count = json_array_size(widths);
    if (count < 2 || count > NETWORK_MAX_LAYERS + 1)
        return malformed("widths", err);

    shape->layer_count = count - 1;
    for (size_t i = 0; i < count; i++) {
        shape->widths[i] = unpack_width(json_array_get(widths, i));
        if (!shape->widths[i])
            return malformed("widths", err);
    }
    return unpack_activation(network, shape, err);
}

static int unpack_actions(json_t *actions, struct action_space *space, struct tg_arena *arena,
                          struct tg_error *err)
{
    json_t *choices = json_object_get(actions, "choices");
    if (choices) {
        *space = (struct action_space){ACTION_DISCRETE, .size = unpack_width(choices)};
        return 0;
    }
    space->kind = ACTION_CONTINUOUS;
    space->size = json_array_size(json_object_get(actions, "low"));
    space->low = unpack_floats(actions, "low", space->size, arena, err);
    space->high = unpack_floats(actions, "high", space->size, arena, err);
    return space->low && space->high ? 0 : -1;
}

static int unpack_spec(json_t *root, const struct network_shape *shape, struct env_spec *spec,
                       struct tg_arena *arena, struct tg_error *err)
{
    spec->name = json_string_value(json_object_get(root, "environment"));
    if (!spec->name)
        return malformed("environment", err);
    spec->arguments = json_string_value(json_object_get(root, "environment_arguments"));

    spec->observation_size = shape->widths[0];
    spec->observation_scales =
        unpack_floats(root, "observation_scales", spec->observation_size, arena, err);
    if (!spec->observation_scales)
        return -1;
    for (size_t i = 0; i < spec->observation_size; i++) {
        if (spec->observation_scales[i] <= 0)
            return malformed("observation_scales", err);
    }

    if (unpack_actions(json_object_get(root, "actions"), &spec->actions, arena, err) < 0)
        return -1;
    if (distribution_output_count(&spec->actions) != network_output_count(shape))
        return malformed("actions", err);
    return 0;
}

static struct policy *unpack_policy(json_t *root, struct tg_arena *arena, struct tg_error *err)
{
    json_t *network = json_object_get(root, "network");
    struct network_shape shape = {0};
    struct env_spec spec = {.solved_return = NAN};
    if (unpack_shape(network, &shape, err) < 0 || unpack_spec(root, &shape, &spec, arena, err) < 0)
        return NULL;

    size_t count = network_parameter_count(&shape);
    const float *parameters = unpack_floats(network, "parameters", count, arena, err);
    if (!parameters)
        return NULL;
    struct policy *policy = policy_create(&spec, &shape);
    memcpy(policy->network.parameters, parameters, count * sizeof *parameters);
    return policy;
}

static json_t *parse_body(const struct tg_buffer *body, struct tg_error *err)
{
    json_error_t problem;
    json_t *root = json_loadb(tg_buffer_text(body), body->size, 0, &problem);
    if (!root)
        tg_error_set(err, EINVAL, "%s", problem.text);
    return root;
}

struct policy *policy_load(const char *path, struct tg_error *err)
{
    struct tg_buffer file = {0};
    if (sealed_file_read(path, kind, MAX_FILE_BYTES, &file, err) < 0) {
        tg_buffer_fini(&file);
        return NULL;
    }

    struct tg_arena scratch = {0};
    json_t *root = parse_body(&file, err);
    struct policy *policy = root ? unpack_policy(root, &scratch, err) : NULL;
    if (!policy)
        tg_error_prefix(err, "%s", path);
    json_decref(root);
    tg_arena_fini(&scratch);
    tg_buffer_fini(&file);
    return policy;
}
