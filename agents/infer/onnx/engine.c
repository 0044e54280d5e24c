/* The back end that hands a model to ONNX Runtime, on the CPU. */
#include <errno.h>
#include <string.h>

#include "agents/devices/onnx_runtime.h"
#include "agents/infer/onnx/api.h"
#include "agents/infer/onnx/onnx.h"
#include "common/macros.h"

struct engine {
    const struct infer_graph *graph;
    struct ort_api ort;
    struct ort_env *env;
    struct ort_memory *memory;
    struct ort_session *session;
    struct ort_value **results; /* of the latest run */
};

/* Calls a function of the runtime that returns a status. */
#define CALL(engine, err, function, ...) \
    ort_check(&(engine)->ort, (engine)->ort.function(__VA_ARGS__), err)

static void release_results(struct engine *engine)
{
    for (size_t i = 0; i < engine->graph->output_count; i++) {
        engine->ort.ReleaseValue(engine->results[i]);
        engine->results[i] = NULL;
    }
}

static void destroy(void *opaque)
{
    struct engine *engine = opaque;
    if (!engine)
        return;
    release_results(engine);
    engine->ort.ReleaseSession(engine->session);
    engine->ort.ReleaseMemoryInfo(engine->memory);
    engine->ort.ReleaseEnv(engine->env);
    free(engine->results);
    free(engine);
}

static int open_session(struct engine *engine, unsigned threads, struct tg_error *err)
{
    const struct onnx_model *model = engine->graph->onnx;
    struct ort_options *options = NULL;

    /* Threads that spin between runs would take the cores from those that decode images. */
    bool failed = CALL(engine, err, CreateEnv, ORT_LOG_FATAL, "triga", &engine->env) < 0 ||
                  CALL(engine, err, DisableTelemetryEvents, engine->env) < 0 ||
                  CALL(engine, err, CreateCpuMemoryInfo, ORT_DEVICE_ALLOCATOR, ORT_DEFAULT_MEMORY,
                       &engine->memory) < 0 ||
                  CALL(engine, err, CreateSessionOptions, &options) < 0 ||
                  CALL(engine, err, SetIntraOpNumThreads, options, (int)threads) < 0 ||
                  CALL(engine, err, AddSessionConfigEntry, options,
                       "session.intra_op.allow_spinning", "0") < 0 ||
                  CALL(engine, err, CreateSessionFromArray, engine->env, model->file, model->size,
                       options, &engine->session) < 0;
    engine->ort.ReleaseSessionOptions(options);
    return failed ? -1 : 0;
}

static void *create(const struct infer_graph *graph, const struct infer_grant *grant,
                    struct tg_error *err)
{
    struct ort_api ort;
    if (ort_load(&ort, err) < 0)
        return NULL;
    struct engine *engine = TG_NEW(struct engine);
    engine->graph = graph;
    engine->ort = ort;
    engine->results = tg_calloc(graph->output_count, sizeof *engine->results);
    if (open_session(engine, TG_MAX(grant->threads, 1), err) == 0)
        return engine;
    destroy(engine);
    return NULL;
}

static int evaluate(struct engine *engine, const void *elements, struct tg_error *err)
{
    const struct infer_graph *graph = engine->graph;
    const struct infer_tensor *tensor = graph->input;
    int64_t dims[INFER_RANK_LIMIT] = {0};
    for (int i = 0; i < tensor->shape.rank; i++)
        dims[i] = tensor->shape.dims[i];

    struct ort_value *input = NULL;
    release_results(engine);
    if (CALL(engine, err, CreateTensorWithDataAsOrtValue, engine->memory, (void *)elements,
             infer_tensor_bytes(tensor), dims, (size_t)tensor->shape.rank,
             onnx_type_code(tensor->type), &input) < 0)
        return -1;
    int status = CALL(engine, err, Run, engine->session, NULL, &graph->onnx->input_name,
                      &(const struct ort_value *){input}, 1, graph->onnx->output_names,
                      graph->output_count, engine->results);
    engine->ort.ReleaseValue(input);
    return status;
}

static int read_shape(struct engine *engine, size_t index, struct infer_shape *shape,
                      struct tg_error *err)
{
    struct ort_layout *layout = NULL;
    int64_t dims[INFER_RANK_LIMIT] = {0};
    size_t rank = 0;
    int type = 0;
    bool failed =
        CALL(engine, err, GetTensorTypeAndShape, engine->results[index], &layout) < 0 ||
        CALL(engine, err, GetTensorElementType, layout, &type) < 0 ||
        CALL(engine, err, GetDimensionsCount, layout, &rank) < 0 ||
        CALL(engine, err, GetDimensions, layout, dims, TG_MIN(rank, INFER_RANK_LIMIT)) < 0;
    engine->ort.ReleaseTensorTypeAndShapeInfo(layout);
    if (failed)
        return -1;
    if (rank > INFER_RANK_LIMIT || type != onnx_type_code(engine->graph->outputs[index]->type))
        return tg_fail(err, EINVAL, "the output %s is not as the model declares it",
                       engine->graph->onnx->output_names[index]);

    *shape = (struct infer_shape){.rank = (int)rank};
    for (size_t i = 0; i < rank; i++)
        shape->dims[i] = (int)TG_CLAMP(dims[i], 0, INT32_MAX);
    return 0;
}

static int refuse_shape(const struct engine *engine, size_t index, const struct infer_shape *shape,
                        struct tg_error *err)
{
    return tg_fail(
        err, EINVAL,
        "the output %s came out as %s; it must have one shape for every input, of 1 to %d "
        "elements, so export the model with outputs of a fixed size",
        engine->graph->onnx->output_names[index], infer_shape_text(shape).text,
        INFER_ELEMENT_LIMIT);
}

static int copy_result(struct engine *engine, size_t index, void *output, struct tg_error *err)
{
    const struct infer_tensor *tensor = engine->graph->outputs[index];
    struct infer_shape shape;
    void *elements;
    if (read_shape(engine, index, &shape, err) < 0 ||
        CALL(engine, err, GetTensorMutableData, engine->results[index], &elements) < 0)
        return -1;
    if (!infer_shape_equal(&shape, &tensor->shape))
        return refuse_shape(engine, index, &shape, err);
    memcpy(output, elements, infer_tensor_bytes(tensor));
    return 0;
}

static int run(void *opaque, const struct infer_frame *frames, size_t count, struct tg_error *err)
{
    struct engine *engine = opaque;
    for (const struct infer_frame *frame = frames; frame < frames + count; frame++) {
        if (evaluate(engine, frame->input, err) < 0)
            return -1;
        for (size_t i = 0; i < engine->graph->output_count; i++)
            if (copy_result(engine, i, frame->outputs[i], err) < 0)
                return -1;
    }
    return 0;
}

/* Runs the model once, on zeros. */
static int measure_outputs(struct engine *engine, struct infer_graph *graph, struct tg_error *err)
{
    void *zeros = tg_arena_calloc(&graph->arena, infer_tensor_bytes(graph->input), 1);
    if (evaluate(engine, zeros, err) < 0)
        return -1;
    for (size_t i = 0; i < graph->output_count; i++) {
        struct infer_tensor tensor = *graph->outputs[i];
        if (read_shape(engine, i, &tensor.shape, err) < 0)
            return -1;
        size_t count = infer_shape_count(&tensor.shape);
        if (count < 1 || count > INFER_ELEMENT_LIMIT)
            return refuse_shape(engine, i, &tensor.shape, err);
        graph->outputs[i] = tg_arena_memdup(&graph->arena, &tensor, sizeof tensor);
    }
    graph->onnx->has_open_outputs = false;
    return 0;
}

int onnx_settle_graph(struct infer_graph *graph, struct tg_error *err)
{
    struct engine *engine = create(graph, &(struct infer_grant){0}, err);
    if (!engine)
        return err->code == ENOENT ? 0 : -1;
    int status = graph->onnx->has_open_outputs ? measure_outputs(engine, graph, err) : 0;
    destroy(engine);
    return status;
}

const struct infer_backend infer_onnx_backend = {
    .name = "onnx",
    .device = "cpu",
    .shape = "cpu,label=" ONNX_RUNTIME_LABEL,
    .batch = 1,
    .create = create,
    .run = run,
    .destroy = destroy,
};
