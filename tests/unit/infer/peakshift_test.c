/* The peak-shift back end on the simulated board: graphs that pass to and fro between the core and
 * the CPU, with several frames in flight. */
#include <inttypes.h>

#include "agents/infer/peakshift/split.h"
#include "agents/infer/random/graph.h"
#include "tests/unit/infer/support.h"

static struct tg_error err;

static void use_simulated_board(void)
{
    setenv("TRIGA_FPGA", "sim:bus=ideal,stalls=0.1", 1);
}

TestSuite(peakshift, .init = use_simulated_board, .fini = support_fini, .timeout = TIMEOUT_S);

static size_t count_stretches(const struct infer_graph *graph, enum infer_input_layer input_layer)
{
    struct split *split = split_create(graph, input_layer);
    size_t count = 0;
    TG_FOREACH (step, &split->steps)
        count += step->program != NULL;
    split_destroy(split);
    return count;
}

Test(peakshift, random_graphs_give_the_references_bytes)
{
    size_t graphs_by_stretches[3] = {0};
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct random_limits limits = {
            .nodes = 12, .side = 5, .channels = 12, .plain_values = true};
        struct infer_graph graph = random_graph(seed, &limits);
        struct infer_grant grant = {.input_layer = seed % 3};
        size_t stretches = count_stretches(&graph, grant.input_layer);
        graphs_by_stretches[stretches < 2 ? stretches : 2]++;
        cr_assert_eq(random_compare(&infer_peakshift_backend, &grant, &graph, 3, &err), 0,
                     "seed %" PRIu64 ": %s", seed, err.message);
        infer_graph_fini(&graph);
    }
    cr_assert(graphs_by_stretches[0] && graphs_by_stretches[1] && graphs_by_stretches[2]);
}

static size_t accepted;

static void compare_if_accepted(const struct infer_graph *graph, const char *path)
{
    if (infer_peakshift_backend.accepts(graph, &err) < 0)
        return;
    accepted++;
    int status = random_compare(&infer_peakshift_backend, &(struct infer_grant){0}, graph, 1, &err);
    cr_assert_eq(status, 0, "%s: %s", path, err.message);
}

Test(peakshift, so_do_the_small_models_that_it_accepts)
{
    size_t count = each_fixture_model(compare_if_accepted);
    cr_assert(accepted > 0 && accepted < count);
}
