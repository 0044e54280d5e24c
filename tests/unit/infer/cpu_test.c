/* The CPU back end, with each instruction set that this processor has. */
#include "agents/infer/cpu/cpu.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "agents/infer/cpu/plan.h"
#include "agents/infer/random/graph.h"
#include "tests/unit/infer/support.h"

static struct tg_error err;

TestSuite(cpu, .fini = support_fini, .timeout = TIMEOUT_S);

static void compare(const struct infer_graph *graph, unsigned threads, size_t frames,
                    const char *name)
{
    for (size_t i = 0; cpu_instruction_set(i); i++) {
        setenv(CPU_KERNELS_VARIABLE, cpu_instruction_set(i), 1);
        struct infer_grant grant = {.threads = threads};
        if (random_compare(&infer_cpu_backend, &grant, graph, frames, &err) < 0)
            cr_assert_fail("%s, %s: %s", name, cpu_instruction_set(i), err.message);
    }
}

static void compare_random(struct random_limits limits, uint64_t count, unsigned threads)
{
    for (uint64_t seed = 0; seed < count; seed++) {
        struct infer_graph graph = random_graph(seed, &limits);
        char *name = tg_format("seed %" PRIu64, seed);
        compare(&graph, threads, 1 + seed % (threads + 1), name);
        free(name);
        infer_graph_fini(&graph);
    }
}

Test(cpu, random_graphs)
{
    compare_random((struct random_limits){0}, 400, 1);
}

Test(cpu, random_filters)
{
    uint64_t ops = 1 << INFER_CONV | 1 << INFER_DEPTHWISE | 1 << INFER_FULLY_CONNECTED;
    compare_random((struct random_limits){.ops = ops, .nodes = 1, .channels = 150}, 300, 1);
}

Test(cpu, random_graphs_on_three_threads)
{
    compare_random((struct random_limits){.side = 48, .nodes = 3}, 40, 3);
}

/* The engine does not share out small nodes, so these are cut up here. */
Test(cpu, every_unit_can_run_alone)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct infer_graph graph = random_graph(seed, &(struct random_limits){.nodes = 1});
        struct cpu_plan plan = cpu_plan_of(&graph, cpu_kernels_choose(&err), &graph.arena);
        uint8_t **elements = cpu_plan_frame(&plan, &graph.arena);
        uint8_t *input = scratch(infer_tensor_bytes(graph.input));
        for (size_t i = 0; i < infer_tensor_bytes(graph.input); i++)
            input[i] = (uint8_t)(i * i / 7);
        infer_convert(graph.input, elements[graph.input->id], input);

        const struct infer_tensor *output = graph.outputs[0];
        struct cpu_call call = {elements, elements[output->id],
                                cpu_allocate(&graph.arena, plan.scratch_bytes), 0, 0};
        for (call.end = plan.steps->units; call.end > 0 && plan.steps->run; call.end--) {
            call.first = call.end - 1;
            memset(call.scratch, 0xff, plan.scratch_bytes);
            plan.steps->run(plan.steps, &call);
        }
        infer_convert(output, call.output, call.output);
        if (memcmp(call.output, run_graph(&graph, input)[0], infer_tensor_bytes(output)) != 0)
            cr_assert_fail("seed %" PRIu64, seed);
        infer_graph_fini(&graph);
    }
}

static void compare_model(const struct infer_graph *graph, const char *path)
{
    compare(graph, 1, 4, path);
}

Test(cpu, fixture_models)
{
    each_fixture_model(compare_model);
}

Test(cpu, quantises_ties_and_floats_that_are_no_numbers)
{
    const float odd[] = {0.25F,  -0.25F, 0.75F,    -0.75F,    nextafterf(0.25F, 0),
                         -0.0F,  1e30F,  INFINITY, -INFINITY, NAN,
                         62.25F, -65.25F};
    float values[5 * TG_COUNT(odd)];
    for (size_t i = 0; i < TG_COUNT(values); i++)
        values[i] = odd[i % TG_COUNT(odd)];
    struct infer_tensor in = {.type = INFER_FLOAT32, .shape = {1, {TG_COUNT(values)}}};
    struct infer_tensor out = {1, INFER_INT8, in.shape, .scale = 0.5F, .zero_point = 3};
    const struct infer_tensor *tensors[] = {&in, &out};
    struct infer_node node = {INFER_QUANTIZE, tensors, 1, &out, .low = INT8_MIN, .high = INT8_MAX};
    struct infer_graph graph = {&in, tensors + 1, 1, &node, 1, .tensor_count = 2};

    void *actual = scratch(TG_COUNT(values));
    void *engine = infer_cpu_backend.create(&graph, &(struct infer_grant){0}, &err);
    cr_assert_eq(infer_cpu_backend.run(engine, &(struct infer_frame){values, &actual}, 1, &err), 0);
    cr_expect_arr_eq(actual, run_graph(&graph, values)[0], TG_COUNT(values));
    infer_cpu_backend.destroy(engine);
}

Test(cpu, a_long_chain_reuses_its_memory)
{
    struct random_limits limits = {.ops = 1 << INFER_LOOKUP, .nodes = 200};
    struct infer_graph graph = random_graph(1, &limits);
    cr_assert_gt(graph.node_count, 20);
    for (size_t i = 1; i < graph.node_count; i++)
        graph.nodes[i].inputs[0] = graph.nodes[i - 1].output;
    graph.outputs[0] = graph.nodes[graph.node_count - 1].output;
    graph.output_count = 1;

    struct cpu_plan plan = cpu_plan_of(&graph, &cpu_portable_kernels, &graph.arena);
    cr_expect_eq(plan.frame_bytes, 2 * cpu_room(infer_tensor_bytes(graph.input)));
    infer_graph_fini(&graph);
}

Test(cpu, an_unknown_instruction_set_is_refused)
{
    struct infer_graph graph = random_graph(0, &(struct random_limits){0});
    setenv(CPU_KERNELS_VARIABLE, "mmx", 1);
    cr_expect_null(infer_cpu_backend.create(&graph, &(struct infer_grant){0}, &err));
    cr_expect_eq(err.code, EINVAL);
    cr_expect(strstr(err.message, "\"mmx\"") && strstr(err.message, "portable"), "%s", err.message);
    infer_graph_fini(&graph);
}
