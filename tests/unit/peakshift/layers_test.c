/* What the core computes, and what the compiler decides. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/peakshift/rig.h"

TestSuite(layers, .fini = rig_fini, .timeout = TIMEOUT_S);

static const struct peakshift_options plain = {0};

static const uint64_t core_ops = 1 << INFER_CONV | 1 << INFER_DEPTHWISE |
                                 1 << INFER_FULLY_CONNECTED | 1 << INFER_ADD |
                                 1 << INFER_AVERAGE_POOL | 1 << INFER_MEAN | 1 << INFER_RESHAPE;

/* `make test-core-long` multiplies the number of seeds. */
static uint64_t seeds(uint64_t count)
{
    const char *factor = getenv("SEED_FACTOR");
    return count * (factor ? strtoull(factor, NULL, 10) : 1);
}

static struct peakshift_options random_options(uint64_t seed)
{
    static const uint8_t pairs[] = {0x1, 0x2, 0x4, 0x8, 0x3, 0x5, 0x6, 0x9, 0xa, 0xc};
    struct tg_rng rng = tg_rng_seeded(seed);
    struct peakshift_options options = {.order = tg_rng_below(&rng, 5)};
    if (seed % 2 == 0) {
        options.ports.features = pairs[tg_rng_below(&rng, TG_COUNT(pairs))];
        options.ports.weights = pairs[tg_rng_below(&rng, TG_COUNT(pairs))];
        options.ports.residuals = pairs[tg_rng_below(&rng, 4)];
        options.ports.outputs = (uint8_t)(1 + tg_rng_below(&rng, 15));
    }
    if (seed % 3 == 0)
        options.burst_beats = 1 + (int)tg_rng_below(&rng, 256);
    return options;
}

static void check_random_graphs(uint64_t first_seed, uint64_t count, struct random_limits limits)
{
    size_t offered = 0;
    size_t taken = 0;
    limits.ops = core_ops;
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        char name[32];
        snprintf(name, sizeof name, "seed %" PRIu64, seed);
        net = random_graph(seed, &limits);
        offered += net.node_count;
        taken += rig_check(&net, random_options(seed), name).nodes;
        infer_graph_fini(&net);
    }
    cr_assert_gt(2 * taken, offered, "the core took %zu nodes of %zu", taken, offered);
}

static struct outcome check_whole_net(struct peakshift_options options)
{
    struct outcome outcome = rig_check(&net, options, "the net");
    cr_assert_eq(outcome.nodes, net.node_count);
    return outcome;
}

Test(layers, random_graphs_match_the_reference)
{
    rig_open("sim:bus=ideal,seed=1");
    check_random_graphs(0, seeds(80), (struct random_limits){.channels = 40});
}

Test(layers, random_graphs_match_under_stalls)
{
    rig_open("sim:bus=ideal,stalls=0.5,seed=2");
    check_random_graphs(1000000, seeds(40), (struct random_limits){.channels = 24});
}

/* A tile for each image. It takes millions of cycles, so it is one of the long tests. */
static void check_that_counts_wrap(void)
{
    net_input(INFER_UINT8, 66000, 1, 2, 8);
    net_filter(0, 1, 2, 1);
    net_filter(8, 1, 1, 1);
    cr_assert_eq(rig_check(&net, plain, "66,000 images").nodes, 2);
}

Test(layers, random_graphs_of_many_tiles_match)
{
    rig_open("sim:bus=ideal,stalls=0.1,seed=3");
    check_random_graphs(2000000, seeds(6),
                        (struct random_limits){.side = 150, .channels = 20, .nodes = 3});
    if (seeds(1) > 1)
        check_that_counts_wrap();
}

Test(layers, windows_of_ordinary_classifiers)
{
    rig_open("sim:bus=ideal,stalls=0.2,seed=4");
    net_input(INFER_INT8, 2, 49, 10, 1);
    const struct infer_tensor *skipped = net_filter(12, 10, 4, 2);
    net_filter(0, 5, 5, 1);
    net_filter(12, 3, 3, 1);
    net_add(skipped);
    net_filter(0, 7, 7, 1);
    net_filter(0, 5, 5, 2);
    check_whole_net(plain);

    net_input(INFER_UINT8, 1, 35, 35, 3);
    net_filter(9, 11, 11, 4);
    check_whole_net(plain);
}

/* Noise gives every remainder, and so exact ties of both signs when the count is even. */
Test(layers, averages_round_as_a_division_does)
{
    rig_open("sim:bus=ideal,seed=5");
    static const int windows[][2] = {{1, 2}, {2, 3}, {3, 3}, {2, 5}, {7, 7}, {8, 8}, {25, 6}};
    for (size_t i = 0; i < 2 * TG_COUNT(windows); i++) {
        const int *window = windows[i / 2];
        net_input(i % 2 ? INFER_INT8 : INFER_UINT8, 1, 2 * window[0], 4 * window[1], 64);
        net_average(window[0], window[1]);
        check_whole_net(plain);
    }
}

Test(layers, a_plane_larger_than_a_bank_is_cut_into_bands)
{
    rig_open("sim:bus=ideal,stalls=0.2,seed=6");
    const struct infer_tensor *input = net_input(INFER_UINT8, 1, 131, 127, 9);
    net_filter(0, 3, 3, 1);
    net_filter(9, 1, 1, 1);
    net_add(input);
    net_filter(8, 3, 3, 2);
    cr_assert_gt(check_whole_net(plain).refetched_bytes, 0);
}

/* Features of more than two banks meet two groups of weights, then the other way round. */
Test(layers, only_peak_shift_fetches_everything_once)
{
    rig_open("sim:bus=ideal,seed=7");
    net_input(INFER_INT8, 1, 5, 7, 8000);
    net_filter(16, 1, 1, 1);
    cr_assert_eq(check_whole_net(plain).refetched_bytes, 0);
    struct peakshift_options options = {.order = PEAKSHIFT_ORDER_HOLD_WEIGHTS};
    cr_assert_gt(check_whole_net(options).refetched_bytes, 0);

    net_input(INFER_INT8, 1, 4, 5, 8000);
    net_filter(24, 1, 1, 1);
    cr_assert_eq(check_whole_net(plain).refetched_bytes, 0);
    options.order = PEAKSHIFT_ORDER_HOLD_FEATURES;
    cr_assert_gt(check_whole_net(options).refetched_bytes, 0);
}

Test(layers, cycles_are_predicted_within_five_percent)
{
    rig_open("sim:bus=reference,seed=8");
    net_input(INFER_UINT8, 1, 64, 64, 3);
    const struct infer_tensor *skipped = net_filter(24, 3, 3, 2);
    net_filter(144, 1, 1, 1);
    net_filter(0, 3, 3, 1);
    net_filter(24, 1, 1, 1);
    net_add(skipped);
    net_filter(0, 3, 3, 2);
    net_filter(200, 1, 1, 1);
    net_average(16, 16);
    net_filter(300, 1, 1, 1);

    struct outcome outcome = check_whole_net(plain);
    cr_assert_float_eq((double)outcome.predicted / (double)outcome.cycles, 1, 0.05);
}

static void assert_refused(const char *reason)
{
    const char *refusal = peakshift_refusal(&net.nodes[net.node_count - 1]);
    cr_assert(refusal && strstr(refusal, reason), "%s", refusal ? refusal : "not refused");
}

Test(layers, what_does_not_fit_is_refused_with_the_reason)
{
    net_input(INFER_INT8, 1, 1, 1, 8177);
    net_filter(1, 1, 1, 1);
    assert_refused("weight RAM");

    net_input(INFER_INT8, 1, 8, 700, 64);
    net_filter(8, 3, 3, 1);
    assert_refused("feature RAM");

    net_input(INFER_INT8, 1, 1, 8194, 1);
    net_filter(0, 1, 3, 1);
    assert_refused("output RAM");

    net_input(INFER_INT8, 1, 40000, 1, 1);
    net_filter(0, 3, 1, 1);
    assert_refused("16-bit");

    net_input(INFER_INT8, 1, 4, 4, 1);
    net_average(2, 2);
    net.nodes[0].pool.rows.padding = 1;
    assert_refused("overhang");
    net.nodes[0].op = INFER_MAX_POOL;
    assert_refused("lacks this operator");
}

Test(layers, impossible_options_are_refused)
{
    static const struct peakshift_options impossible[] = {
        {.burst_beats = 257},
        {.ports = {0x7, 0x8, 0x8, 0xf}},
        {.ports = {0x1, 0x2, 0xc, 0xf}},
        {.ports = {0x1, 0x2, 0x4, 0x0}},
    };
    net_input(INFER_INT8, 1, 2, 2, 8);
    net_filter(8, 1, 1, 1);
    for (size_t i = 0; i < TG_COUNT(impossible); i++) {
        struct tg_error err;
        cr_assert_null(peakshift_compile(&net, 0, 1, &impossible[i], &err), "options %zu", i);
        cr_assert_eq(err.code, EINVAL);
    }
}
