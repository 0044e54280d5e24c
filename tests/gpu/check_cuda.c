/* Usage: check-cuda graphs COUNT
 *        check-cuda goldens MODEL INPUT.input.npy...
 *        check-cuda time MODEL BATCH
 *        check-cuda training COUNT
 *
 * Checks or times the GPU back end on whichever libcuda the loader finds. `goldens` compares with
 * the .output.npy and .logits.npy beside each input. `time` answers each line of standard input,
 * "resident N" or "copied N", with the seconds that each of N batches took. `training`
 * compares that many random runs of PPO with the CPU's. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "agents/infer/cuda/cuda.h"
#include "agents/infer/cuda/gpu.h"
#include "agents/infer/model.h"
#include "agents/infer/npy.h"
#include "agents/infer/random/graph.h"
#include "agents/rl/cuda/kernels.h"
#include "agents/rl/cuda/twin.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/rng.h"
#include "common/units.h"

#define INPUT_SUFFIX ".input.npy"

static const struct infer_backend *const backend = &infer_cuda_backend;
static struct tg_error err;
static struct tg_arena arena;

static void require(bool success)
{
    if (success)
        return;
    fprintf(stderr, "check-cuda: %s\n", err.message);
    exit(1);
}

/* Every 50th has more frames than the lanes hold. */
static void check_graphs(uint64_t count)
{
    static const struct random_limits kinds[] = {
        {0},
        {.wide_ends = true},
        {.side = 40, .nodes = 3},
        {.ops = 1 << INFER_CONV | 1 << INFER_FULLY_CONNECTED, .nodes = 2, .channels = 300},
        {.ops = 1 << INFER_CONV | 1 << INFER_DEPTHWISE | 1 << INFER_ADD,
         .channels = 48,
         .full_channels = true,
         .plain_shapes = true},
    };
    for (uint64_t seed = 0; seed < count; seed++) {
        struct infer_graph graph = random_graph(seed, &kinds[seed % TG_COUNT(kinds)]);
        size_t frames = seed % 50 == 0 ? backend->batch + 70 : 1 + seed % 3;
        if (random_compare(backend, &(struct infer_grant){0}, &graph, frames, &err) < 0)
            require(tg_fail_within(&err, "seed %" PRIu64, seed) == 0);
        infer_graph_fini(&graph);
    }
    printf("%" PRIu64 " random graphs equal the reference\n", count);
}

static struct infer_frame *make_frames(const struct infer_graph *graph, size_t count)
{
    struct infer_frame *frames = tg_arena_calloc(&arena, count, sizeof *frames);
    for (size_t i = 0; i < count; i++)
        frames[i].outputs = infer_graph_allocate_outputs(graph, &arena);
    return frames;
}

static void *read_tensor(const char *input_path, const char *kind,
                         const struct infer_tensor *tensor)
{
    int stem = (int)strlen(input_path) - (int)strlen(INPUT_SUFFIX);
    const char *path = tg_arena_format(&arena, "%.*s.%s.npy", stem, input_path, kind);
    void *elements = tg_arena_calloc(&arena, infer_tensor_bytes(tensor), 1);
    struct tg_buffer file = {0};
    require(tg_read_file(path, TG_GIB, &file, &err) == 0 &&
            npy_decode(file.data, file.size, tensor, elements, &err) == 0);
    tg_buffer_fini(&file);
    return elements;
}

static void check_goldens(const char *path, const char *kind, char **inputs, size_t count)
{
    struct infer_model_options options = {.path = path, .logits = strcmp(kind, "logits") == 0};
    struct infer_model *model = infer_model_load(&options, &err);
    require(model);
    const struct infer_graph *graph = &model->graph;
    struct infer_frame *frames = make_frames(graph, count);
    for (size_t i = 0; i < count; i++)
        frames[i].input = read_tensor(inputs[i], "input", graph->input);
    void *engine = backend->create(graph, &(struct infer_grant){0}, &err);
    require(engine && backend->run(engine, frames, count, &err) == 0);

    const struct infer_tensor *output = graph->outputs[0];
    for (size_t i = 0; i < count; i++) {
        const void *golden = read_tensor(inputs[i], kind, output);
        tg_error_set(&err, EIO, "the %s of %s are wrong", kind, inputs[i]);
        require(memcmp(frames[i].outputs[0], golden, infer_tensor_bytes(output)) == 0);
    }
    printf("%s: the golden %s for %zu inputs\n", path, kind, count);
    backend->destroy(engine);
    infer_model_destroy(model);
}

static void time_batches(const char *path, size_t count)
{
    struct infer_model *model = infer_model_load(&(struct infer_model_options){.path = path}, &err);
    require(model);
    struct infer_frame *frames = make_frames(&model->graph, count);
    struct tg_rng rng = tg_rng_seeded(1);
    size_t size = infer_tensor_bytes(model->graph.input);
    for (size_t i = 0; i < count; i++) {
        uint8_t *noise = tg_arena_calloc(&arena, size, 1);
        for (size_t k = 0; k < size; k++)
            noise[k] = (uint8_t)tg_rng_next(&rng);
        frames[i].input = noise;
    }
    void *engine = backend->create(&model->graph, &(struct infer_grant){0}, &err);
    require(engine && backend->run(engine, frames, count, &err) == 0);

    setlinebuf(stdout);
    for (char request[64]; fgets(request, sizeof request, stdin); putchar('\n')) {
        bool copies = strncmp(request, "copied", strlen("copied")) == 0;
        for (long left = strtol(request + strcspn(request, " "), NULL, 10); left > 0; left--) {
            double start_s = tg_monotonic_s();
            require(copies ? backend->run(engine, frames, count, &err) == 0
                           : infer_cuda_replay(engine, &err) == 0);
            printf("%.9f ", tg_monotonic_s() - start_s);
        }
    }
    backend->destroy(engine);
    infer_model_destroy(model);
}

static struct twin_trial random_trial(uint64_t seed)
{
    static const char *const tasks[] = {"Acrobot-v1", "CartPole-v1", "MountainCar-v0",
                                        "Pendulum-v1", "Tag-v0"};
    static const unsigned head_starts[] = {0, 20, 95, 195, 495};
    struct tg_rng rng = tg_rng_seeded(seed);
    struct twin_trial trial = {.env = env_find(tasks[seed % TG_COUNT(tasks)])};
    trial.envs = 1 + tg_rng_below(&rng, 70);
    trial.rollout = 2 + tg_rng_below(&rng, 8);
    trial.minibatch = 2 + trial.envs * trial.rollout / (1 + tg_rng_below(&rng, 3));
    trial.epochs = 1 + tg_rng_below(&rng, 2);
    trial.depth = 1 + tg_rng_below(&rng, 4);
    trial.width = 1 + tg_rng_below(&rng, TRAIN_MOST_HIDDEN_UNITS / trial.depth);
    trial.head_start = head_starts[tg_rng_below(&rng, TG_COUNT(head_starts))];
    return trial;
}

static void check_training(uint64_t count)
{
    for (uint64_t seed = 0; seed < count; seed++) {
        struct twin_trial trial = random_trial(seed);
        if (twin_compare(&trial, seed, &err) < 0)
            require(tg_fail_within(&err, "run %" PRIu64, seed) == 0);
    }
    printf("%" PRIu64 " runs of training agree with the CPU\n", count);
}

int main(int argc, char **argv)
{
    const struct cuda_gpu *gpu = cuda_gpu_take(&err);
    require(gpu);
    fprintf(stderr, "On the %s, compute capability %.1f\n", gpu->cuda.model,
            gpu->cuda.capability / 10.0);
    if (argc == 3 && strcmp(argv[1], "graphs") == 0) {
        check_graphs(strtoull(argv[2], NULL, 10));
    } else if (argc == 3 && strcmp(argv[1], "training") == 0) {
        check_training(strtoull(argv[2], NULL, 10));
    } else if (argc > 3 && strcmp(argv[1], "goldens") == 0) {
        check_goldens(argv[2], "output", argv + 3, (size_t)argc - 3);
        check_goldens(argv[2], "logits", argv + 3, (size_t)argc - 3);
    } else {
        tg_error_set(&err, EINVAL, "the usage is at the top of " __FILE__);
        require(argc == 4 && strcmp(argv[1], "time") == 0);
        time_batches(argv[2], strtoul(argv[3], NULL, 10));
    }
    cuda_gpu_drop(gpu);
    tg_arena_fini(&arena);
    return 0;
}
