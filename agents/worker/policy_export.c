/* Only int8 operators stand between the model's QUANTIZE and DEQUANTIZE, so that it runs on every
 * device. Each helper takes tensors, and returns the one that it made. */
#include "agents/worker/policy_export.h"

#include <errno.h>

#include "agents/infer/tflite/flatbuffer.h"
#include "agents/infer/tflite/schema.h"
#include "agents/infer/tflite/writer.h"
#include "common/fs.h"
#include "common/json.h"
#include "common/macros.h"
#include "common/units.h"

#define MAX_FILE_BYTES (256 * TG_MIB)

enum {
    VERSION = 1 /* of the description, and of what the model's input and outputs mean */
};

/* Bytes stand for scale * (byte - zero_point). */
struct grid {
    float scale;
    int zero_point;
};

struct tensor {
    int32_t index;
    size_t width;
    struct grid grid;
};

/* Some units of a dense layer, in floats: for each, its weights and then its bias. */
struct units {
    const float *parameters;
    size_t count;
};

static struct grid symmetric_grid(float magnitude)
{
    return (struct grid){(magnitude > 0 ? magnitude : 1) / INT8_MAX, 0};
}

/* It holds zero exactly, as the format demands, and reaches no further than the bounds or zero. */
static struct grid grid_within(float low, float high)
{
    low = fminf(low, 0);
    high = fmaxf(high, 0);
    if (low == high)
        return symmetric_grid(1);
    int below = (int)lroundf(UINT8_MAX * -low / (high - low));
    float scale = fminf(below > 0 ? -low / (float)below : INFINITY,
                        below < UINT8_MAX ? high / (float)(UINT8_MAX - below) : INFINITY);
    return (struct grid){nextafterf(scale, 0), INT8_MIN + below};
}

static struct tensor add_bytes(struct tflite_writer *model, size_t width, struct grid grid,
                               const int8_t *constant)
{
    struct tflite_new_tensor tensor = {
        .type = TFLITE_INT8,
        .rank = 2,
        .dims = {1, (int32_t)width},
        .scale = grid.scale,
        .zero_point = grid.zero_point,
        .constant = constant,
        .constant_bytes = width,
    };
    return (struct tensor){tflite_write_tensor(model, &tensor), width, grid};
}

static int32_t add_floats(struct tflite_writer *model, const char *name, size_t width)
{
    struct tflite_new_tensor tensor = {
        .name = name, .type = TFLITE_FLOAT32, .rank = 2, .dims = {1, (int32_t)width}};
    return tflite_write_tensor(model, &tensor);
}

static int32_t add_integers(struct tflite_writer *model, const int32_t *values, size_t count,
                            float scale)
{
    struct tflite_new_tensor tensor = {
        .type = TFLITE_INT32,
        .rank = 1,
        .dims = {(int32_t)count},
        .scale = scale,
        .constant = values,
        .constant_bytes = count * sizeof *values,
    };
    return tflite_write_tensor(model, &tensor);
}

static struct tensor combine(struct tflite_writer *model, enum tflite_new_operator kind,
                             struct tensor a, struct tensor b, struct grid grid)
{
    struct tensor result = add_bytes(model, a.width, grid, NULL);
    tflite_write_operator(model, kind, (int32_t[]){a.index, b.index}, 2, result.index, 0);
    return result;
}

static struct tensor quantize(struct tflite_writer *model, int32_t floats, size_t width,
                              float range)
{
    struct tensor bytes = add_bytes(model, width, symmetric_grid(range), NULL);
    tflite_write_operator(model, TFLITE_QUANTIZE, &floats, 1, bytes.index, 0);
    return bytes;
}

static int32_t dequantize(struct tflite_writer *model, struct tensor bytes, const char *name)
{
    int32_t floats = add_floats(model, name, bytes.width);
    tflite_write_operator(model, TFLITE_DEQUANTIZE, &bytes.index, 1, floats, 0);
    return floats;
}

static float largest_below(const float *values, size_t count, float limit)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] < limit)
            largest = fmaxf(largest, values[i]);
    }
    return largest;
}

/* A tensor has one scale, but an angle may need steps a hundred times finer than a speed. So the
 * observation is quantised once for each octave of its elements' ranges, a mask keeps that octave's
 * elements, and the parts are added. Each element of the result is the observation's divided by
 * its range, which this widens to the largest in its octave. */
static struct tensor normalise(struct tflite_writer *model, int32_t observation, float *ranges,
                               size_t width)
{
    int8_t *mask = tg_calloc(width, sizeof *mask);
    struct tensor sum = {.index = -1};
    for (float range = INFINITY; (range = largest_below(ranges, width, range / 2)) > 0;) {
        for (size_t i = 0; i < width; i++) {
            mask[i] = ranges[i] <= range && ranges[i] >= range / 2 ? INT8_MAX : 0;
            ranges[i] = mask[i] ? range : ranges[i];
        }
        struct tensor all = quantize(model, observation, width, range);
        struct tensor factors = add_bytes(model, width, symmetric_grid(1 / range), mask);
        struct tensor part = combine(model, TFLITE_MUL, all, factors, symmetric_grid(1));
        sum = sum.index < 0 ? part : combine(model, TFLITE_ADD, sum, part, part.grid);
    }
    free(mask);
    return sum;
}

static float largest_weight(struct units units, size_t inputs)
{
    float largest = 0;
    for (size_t unit = 0; unit < units.count; unit++) {
        for (size_t i = 0; i < inputs; i++)
            largest = fmaxf(largest, fabsf(units.parameters[unit * (inputs + 1) + i]));
    }
    return largest;
}

static struct tensor dense(struct tflite_writer *model, struct tensor in, struct units units,
                           struct grid grid, int activation)
{
    /* Weights far too small to move an output are not magnified, or the biases would overflow. */
    float least_magnitude = 0x1p-10F * grid.scale / in.grid.scale;
    float scale = fmaxf(largest_weight(units, in.width), least_magnitude) / INT8_MAX;
    float bias_scale = scale * in.grid.scale;
    int8_t *weights = tg_calloc(units.count, in.width);
    int32_t *biases = tg_calloc(units.count, sizeof *biases);
    const float *parameter = units.parameters;
    for (size_t unit = 0; unit < units.count; unit++) {
        for (size_t i = 0; i < in.width; i++)
            weights[unit * in.width + i] = (int8_t)lroundf(*parameter++ / scale);
        float bias = *parameter++ / bias_scale;
        biases[unit] = (int32_t)lroundf(TG_CLAMP(bias, -0x1p30F, 0x1p30F));
    }

    struct tflite_new_tensor matrix = {
        .type = TFLITE_INT8,
        .rank = 2,
        .dims = {(int32_t)units.count, (int32_t)in.width},
        .scale = scale,
        .constant = weights,
        .constant_bytes = units.count * in.width,
    };
    int32_t inputs[3] = {in.index};
    inputs[1] = tflite_write_tensor(model, &matrix);
    inputs[2] = add_integers(model, biases, units.count, bias_scale);
    struct tensor out = add_bytes(model, units.count, grid, NULL);
    tflite_write_operator(model, TFLITE_FULLY_CONNECTED, inputs, 3, out.index, activation);
    free(weights);
    free(biases);
    return out;
}

static void add_choice(struct tflite_writer *model, struct tensor hidden, struct units units,
                       float range)
{
    struct tensor logits =
        dense(model, hidden, units, symmetric_grid(range), TFLITE_ACTIVATION_NONE);
    tflite_write_output(model, dequantize(model, logits, "logits"));

    int32_t inputs[] = {logits.index, add_integers(model, &(int32_t){1}, 1, 0)};
    struct tflite_new_tensor action = {
        .name = "action", .type = TFLITE_INT32, .rank = 1, .dims = {1}};
    int32_t index = tflite_write_tensor(model, &action);
    tflite_write_operator(model, TFLITE_ARG_MAX, inputs, 2, index, TFLITE_INT32);
    tflite_write_output(model, index);
}

/* The grid's ends do the clipping, except on a side where it had to go on to zero. */
static struct tensor clip(struct tflite_writer *model, struct tensor means, float low, float high)
{
    if (low <= 0 && high >= 0)
        return means;
    float steps = low > 0 ? ceilf(low / means.grid.scale) : floorf(high / means.grid.scale);
    int8_t bound = (int8_t)TG_CLAMP((float)means.grid.zero_point + steps, INT8_MIN, INT8_MAX);
    struct tensor limit = add_bytes(model, 1, means.grid, &bound);
    return combine(model, low > 0 ? TFLITE_MAXIMUM : TFLITE_MINIMUM, means, limit, means.grid);
}

/* Folds the step from draws to actions into the units, which have the same bounds. */
static struct tensor bounded_means(struct tflite_writer *model, struct tensor hidden,
                                   float *parameters, size_t count, float low, float high)
{
    size_t stride = hidden.width + 1;
    for (size_t i = 0; i < count * stride; i++)
        parameters[i] *= (high - low) / 2;
    for (size_t unit = 0; unit < count; unit++)
        parameters[unit * stride + hidden.width] += (high + low) / 2;
    struct tensor means = dense(model, hidden, (struct units){parameters, count},
                                grid_within(low, high), TFLITE_ACTIVATION_NONE);
    return clip(model, means, low, high);
}

/* Neighbours with the same bounds share a layer, and each such part has its own grid. */
static void add_means(struct tflite_writer *model, struct tensor hidden, float *parameters,
                      const struct action_space *space)
{
    int32_t *parts = tg_calloc(space->size, sizeof *parts);
    size_t part_count = 0;
    for (size_t first = 0, end = 0; first < space->size; first = end) {
        float low = space->low[first];
        float high = space->high[first];
        while (end < space->size && space->low[end] == low && space->high[end] == high)
            end++;
        struct tensor means = bounded_means(model, hidden, parameters + first * (hidden.width + 1),
                                            end - first, low, high);
        parts[part_count++] = dequantize(model, means, means.width < space->size ? NULL : "action");
    }
    int32_t action = parts[0];
    if (part_count > 1) {
        action = add_floats(model, "action", space->size);
        tflite_write_operator(model, TFLITE_CONCATENATION, parts, part_count, action, 1);
    }
    tflite_write_output(model, action);
    free(parts);
}

static void add_policy(struct tflite_writer *model, const struct policy *policy,
                       struct calibration *ranges)
{
    const struct env_spec *spec = &policy->spec;
    const struct network_shape *shape = &policy->network.shape;
    float *parameters =
        tg_memdup(policy->network.parameters, policy->network.parameter_count * sizeof(float));

    size_t width = spec->observation_size;
    model->input = add_floats(model, "observation", width);
    struct tensor values = normalise(model, model->input, ranges->observations, width);
    for (size_t unit = 0; unit < shape->widths[1]; unit++) {
        for (size_t i = 0; i < width; i++)
            parameters[unit * (width + 1) + i] *=
                ranges->observations[i] / spec->observation_scales[i];
    }

    float *rest = parameters;
    size_t last = shape->layer_count - 1;
    for (size_t layer = 0; layer < last; layer++) {
        struct units units = {rest, shape->widths[layer + 1]};
        rest += units.count * (values.width + 1);
        values = dense(model, values, units, grid_within(0, ranges->layers[layer]), TFLITE_RELU);
    }
    if (spec->actions.kind == ACTION_DISCRETE)
        add_choice(model, values, (struct units){rest, spec->actions.size}, ranges->layers[last]);
    else
        add_means(model, values, rest, &spec->actions);
    free(parameters);
}

bool policy_is_exportable(const struct policy *policy)
{
    return policy->network.shape.activation == NETWORK_RELU;
}

int policy_export(const struct policy *policy, const struct env_type *env, uint64_t steps,
                  const char *path, struct tg_error *err)
{
    if (!policy_is_exportable(policy))
        return tg_fail(err, EINVAL,
                       "a hyperdimensional policy has no form in TensorFlow Lite; train with "
                       "--algo ppo for a .tflite");
    struct calibration ranges;
    if (calibration_init(&ranges, policy, env, steps, err) < 0)
        return -1;
    struct tflite_writer model = {0};
    add_policy(&model, policy, &ranges);
    calibration_fini(&ranges);

    json_t *origin = json_pack("{s:i, s:o, s:o}", "triga_policy", VERSION, "environment",
                               tg_json_text(policy->spec.name), "environment_arguments",
                               tg_json_text(policy->spec.arguments));
    char *description = json_dumps(origin, JSON_COMPACT);
    struct tg_buffer file = {0};
    tflite_write_model(&model, description, &file);
    int status = tg_replace_file(path, file.data, file.size, 0666, err);
    tg_buffer_fini(&file);
    free(description);
    json_decref(origin);
    tflite_writer_fini(&model);
    return status;
}

/* NULL for a model from elsewhere, whose description may be any text. */
static json_t *parse_description(const struct tg_buffer *file)
{
    struct flatbuffer model = {.data = (const uint8_t *)file->data, .size = file->size};
    struct flat_vector text = flat_vector(flat_root(&model), MODEL_DESCRIPTION, 1);
    return json_loadb((const char *)flat_bytes(text), text.count, 0, NULL);
}

static const char *copy_text(const json_t *object, const char *key, struct tg_arena *arena)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? tg_arena_strdup(arena, text) : NULL;
}

int policy_export_origin(const char *path, struct env_request *origin, struct tg_arena *arena,
                         struct tg_error *err)
{
    struct tg_buffer file = {0};
    int status = tg_read_file(path, MAX_FILE_BYTES, &file, err);
    json_t *said = status == 0 ? parse_description(&file) : NULL;
    if (json_integer_value(json_object_get(said, "triga_policy")) > VERSION)
        status = tg_fail(err, EINVAL,
                         "%s: the policy's format is newer than this program; upgrade triga", path);
    origin->name = copy_text(said, "environment", arena);
    origin->arguments = copy_text(said, "environment_arguments", arena);
    json_decref(said);
    tg_buffer_fini(&file);
    return status;
}
