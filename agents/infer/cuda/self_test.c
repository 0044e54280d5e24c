/* Random graphs seldom reach some of the kernels, but planning one costs little. So many are
 * planned, and those are run that do something new. */
#include "agents/infer/cuda/self_test.h"

#include <inttypes.h>

#include "agents/infer/cuda/gpu.h"
#include "agents/infer/cuda/plan.h"
#include "agents/infer/random/graph.h"
#include "common/macros.h"

#define FILTERS_AND_ADD (1 << INFER_CONV | 1 << INFER_DEPTHWISE | 1 << INFER_ADD)

static const struct random_limits kinds[] = {
    {.nodes = 4, .side = 9, .wide_ends = true},
    {.ops = FILTERS_AND_ADD, .nodes = 2, .side = 9, .channels = 48},
    {.ops = FILTERS_AND_ADD,
     .nodes = 3,
     .side = 9,
     .channels = 48,
     .plain_shapes = true,
     .plain_values = true},
    {.ops = 1 << INFER_CONV | 1 << INFER_ADD,
     .nodes = 3,
     .side = 5,
     .channels = 48,
     .full_channels = true,
     .plain_shapes = true,
     .plain_values = true},
};

enum {
    SEEDS = 4000,
    SEEDS_ALWAYS_RUN = 20,
    FRAMES = 2,
};

static enum cuda_rounding rounding_of(const struct cuda_step *step)
{
    if (step->kernel <= CUDA_LAST_CONV)
        return step->arguments.conv.filter.rounding;
    return step->kernel <= CUDA_LAST_FILTER ? step->arguments.depthwise.filter.rounding
                                            : CUDA_STEPWISE;
}

static bool is_shown(const struct infer_graph *graph, const struct infer_tensor *tensor)
{
    for (size_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i] == tensor)
            return true;
    return false;
}

/* A step counts only if its results are compared as they are. */
static bool widens(struct cuda_coverage *coverage, const struct infer_graph *graph)
{
    struct cuda_coverage before = *coverage;
    struct cuda_plan plan;
    cuda_plan_init(&plan, graph);
    TG_FOREACH (step, &plan.steps) {
        if (!is_shown(graph, step->output))
            continue;
        coverage->kernels[step->kernel][rounding_of(step)] = true;
        coverage->residual |= step->kernel == CUDA_conv_deep_dense && step->other;
    }
    cuda_plan_fini(&plan);
    return memcmp(&before, coverage, sizeof before) != 0;
}

static int compare_graphs(struct cuda_coverage *coverage, struct tg_error *err)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct infer_graph graph = random_graph(seed, &kinds[seed % TG_COUNT(kinds)]);
        int status = 0;
        if (widens(coverage, &graph) || seed < SEEDS_ALWAYS_RUN)
            status =
                random_compare(&infer_cuda_backend, &(struct infer_grant){0}, &graph, FRAMES, err);
        infer_graph_fini(&graph);
        if (status < 0)
            return tg_fail_within(err, "graph %" PRIu64, seed);
    }
    return 0;
}

char *cuda_self_test(struct cuda_coverage *coverage, struct tg_error *err)
{
    *coverage = (struct cuda_coverage){0};
    const struct cuda_gpu *gpu = cuda_gpu_take(err);
    char *model = gpu && compare_graphs(coverage, err) == 0 ? tg_strdup(gpu->cuda.model) : NULL;
    cuda_gpu_drop(gpu);
    return model;
}
