/* The GPU back end, with its PTX run by the mock of the driver. */
#include "agents/infer/cuda/cuda.h"

#include <errno.h>
#include <inttypes.h>

#include "agents/devices/cuda.h"
#include "agents/infer/cuda/plan.h"
#include "agents/infer/cuda/self_test.h"
#include "agents/infer/random/graph.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/units.h"
#include "tests/unit/infer/support.h"
#include "tests/unit/mock_cuda.h"

static struct tg_error err;
static const struct infer_grant whole;

TestSuite(cuda, .init = load_mock_cuda, .fini = support_fini, .timeout = TIMEOUT_S);

static void compare(const struct infer_graph *graph, const struct infer_grant *grant, size_t frames,
                    const char *name)
{
    if (random_compare(&infer_cuda_backend, grant, graph, frames, &err) < 0)
        cr_assert_fail("%s: %s", name, err.message);
}

static void compare_random(struct random_limits limits, uint64_t count, size_t frames)
{
    for (uint64_t seed = 1000; seed < 1000 + count; seed++) {
        struct infer_graph graph = random_graph(seed, &limits);
        compare(&graph, &whole, frames, tg_arena_format(&graph.arena, "seed %" PRIu64, seed));
        infer_graph_fini(&graph);
    }
}

Test(cuda, random_graphs)
{
    compare_random((struct random_limits){0}, 100, 3);
    compare_random((struct random_limits){.wide_ends = true, .nodes = 2}, 20, 2);
}

Test(cuda, random_filters_with_the_instructions_of_turing)
{
    setenv("MOCK_CUDA_CAPABILITY", "75", 1);
    uint64_t ops = 1 << INFER_CONV | 1 << INFER_DEPTHWISE | 1 << INFER_FULLY_CONNECTED;
    compare_random((struct random_limits){.ops = ops, .nodes = 1, .channels = 100}, 60, 2);
}

Test(cuda, residual_blocks)
{
    uint64_t ops = 1 << INFER_CONV | 1 << INFER_ADD;
    compare_random((struct random_limits){ops, .side = 5, .channels = 48, .full_channels = true},
                   30, 2);
}

Test(cuda, more_frames_than_the_lanes_hold)
{
    struct random_limits limits = {.side = 4, .channels = 16, .nodes = 3};
    compare_random(limits, 6, infer_cuda_backend.batch + 75);
}

static void compare_model(const struct infer_graph *graph, const char *path)
{
    compare(graph, &whole, 3, path);
}

Test(cuda, fixture_models)
{
    each_fixture_model(compare_model);
}

Test(cuda, the_self_test_passes_and_reaches_every_kernel_and_rounding)
{
    struct cuda_coverage coverage;
    char *model = cuda_self_test(&coverage, &err);
    cr_assert(model, "%s", err.message);
    free(model);
    cr_expect(coverage.residual);
    for (int kernel = 0; kernel < CUDA_KERNEL_COUNT; kernel++)
        for (int way = kernel <= CUDA_LAST_FILTER ? 0 : CUDA_STEPWISE; way <= CUDA_STEPWISE; way++)
            cr_expect(coverage.kernels[kernel][way], "kernel %d, rounding %d", kernel, way);
}

Test(cuda, memory_stays_within_the_grant)
{
    struct infer_graph graph = random_graph(7, &(struct random_limits){.side = 8});
    struct cuda_plan plan;
    cuda_plan_init(&plan, &graph);
    uint64_t driver_bytes = 512 * TG_MIB;
    uint64_t model_bytes = plan.constants.size + 9 * plan.frame_bytes;
    struct infer_grant grant = {.device_share =
                                    (double)(driver_bytes + model_bytes) / (16 * TG_GIB)};
    compare(&graph, &grant, 21, "a small share");

    void *engine = infer_cuda_backend.create(&graph, &grant, &err);
    void **outputs = run_graph(&graph, scratch(infer_tensor_bytes(graph.input)));
    struct infer_frame frames[21];
    for (size_t i = 0; i < TG_COUNT(frames); i++)
        frames[i] = (struct infer_frame){scratch(infer_tensor_bytes(graph.input)), outputs};
    cr_assert_eq(infer_cuda_backend.run(engine, frames, TG_COUNT(frames), &err), 0);
    struct cuda cuda;
    size_t free_bytes;
    size_t total_bytes;
    cr_assert(cuda_open(&cuda, &err) == 0 && cuda.memory(&free_bytes, &total_bytes) == CUDA_OK);
    cr_expect_leq(total_bytes - free_bytes, model_bytes);
    cr_expect_gt(total_bytes - free_bytes, model_bytes - 2 * plan.frame_bytes);
    cuda_close(&cuda);
    infer_cuda_backend.destroy(engine);

    cr_expect_null(
        infer_cuda_backend.create(&graph, &(struct infer_grant){.device_share = 0.01}, &err));
    cr_expect(err.code == ENOMEM && strstr(err.message, "gpumem="), "%s", err.message);
    cuda_plan_fini(&plan);
    infer_graph_fini(&graph);
}

Test(cuda, an_old_gpu_is_refused_as_the_fault_of_the_device)
{
    setenv("MOCK_CUDA_CAPABILITY", "70", 1);
    cr_expect_null(cuda_self_test(&(struct cuda_coverage){0}, &err));
    cr_expect(err.code == ENODEV && strstr(err.message, "capability 7.0"), "%s", err.message);
}

/* One block of 128 threads, in which %rd1 is the address of 64 bytes, the first 32 of them written.
 */
static const char *complaint_about(const char *statements)
{
    char *text = tg_format(".target sm_75\n.visible .entry k(.param .u64 p) {\n"
                           ".shared .align 4 .b8 s[512]; ld.param.u64 %%rd1, [p];\n"
                           "mov.u32 %%r1, %%tid.x; setp.lt.u32 %%p1, %%r1, 5; %s; ret; }",
                           statements);
    struct cuda cuda;
    cuda_module module;
    cuda_function kernel;
    cuda_stream stream;
    cuda_address memory;
    cr_assert(cuda_open(&cuda, &err) == 0 &&
              cuda_load(&cuda, &(struct cuda_code){text, text}, &module, &err) == 0);
    cuda.function(&kernel, module, "k");
    cuda.allocate(&memory, 64);
    cuda.create_stream(&stream, 0);
    cuda.upload(memory, scratch(32), 32, stream);
    cuda.launch(kernel, 1, 1, 1, 128, 1, 1, 0, stream, (void *[]){&memory}, NULL);
    int status = CUDA_CALL(&cuda, &err, await_stream, stream);
    cuda.destroy_stream(stream);
    cuda.release(memory);
    cuda_close(&cuda);
    free(text);
    return status == 0 ? "nothing" : err.message;
}

Test(cuda, the_mock_catches_what_a_gpu_might_let_pass)
{
    static const char *const cases[][2] = {
        {"ld.global.u32 %r2, [%rd1+28]; bar.sync 0", "nothing"},
        {"st.global.u32 [%rd1+64], %r1", "out of bounds"},
        {"ld.global.v2.u32 {%r2, %r3}, [%rd1+4]", "misaligned"},
        {"ld.global.u32 %r2, [%rd1+32]", "never written"},
        {"st.global.u32 [%rd1], %r1; ld.global.nc.u32 %r2, [%rd1]", "as constant"},
        {"st.shared.u32 [s], %r1", "race"},
        {"@%p1 ret; shfl.sync.bfly.b32 %r2, %r1, 1, 31, -1", "part of a warp"},
    };
    for (size_t i = 0; i < TG_COUNT(cases); i++)
        cr_expect(strstr(complaint_about(cases[i][0]), cases[i][1]), "%s", cases[i][0]);
}
