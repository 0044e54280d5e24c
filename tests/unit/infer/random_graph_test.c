/* The judge of the back ends must itself be able to fail. */
#include "agents/infer/random/graph.h"

#include "tests/unit/infer/support.h"

TestSuite(random_graph, .timeout = TIMEOUT_S);

static struct infer_graph flawed;

/* The reference, but with a multiplier that is wrong by one part in a thousand. */
static void *create_flawed(const struct infer_graph *graph, const struct infer_grant *grant,
                           struct tg_error *err)
{
    const struct infer_node *node = &flawed.nodes[0];
    struct infer_multiplier *multipliers = (struct infer_multiplier *)node->filter.multipliers;
    for (int c = 0; c < graph->nodes[0].output->shape.dims[3]; c++)
        multipliers[c].mantissa -= multipliers[c].mantissa / 1000;
    return infer_reference_backend.create(&flawed, grant, err);
}

Test(random_graph, most_graphs_show_a_slight_error)
{
    struct infer_backend backend = infer_reference_backend;
    backend.create = create_flawed;
    struct random_limits limits = {.ops = 1 << INFER_CONV | 1 << INFER_DEPTHWISE, .nodes = 1};
    struct tg_error err;
    int caught = 0;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct infer_graph graph = random_graph(seed, &limits);
        flawed = random_graph(seed, &limits);
        caught += random_compare(&backend, &(struct infer_grant){0}, &graph, 1, &err) < 0;
        infer_graph_fini(&flawed);
        infer_graph_fini(&graph);
    }
    cr_expect_gt(caught, 30, "only %d", caught);
}

Test(random_graph, the_reference_runs_them_all)
{
    struct tg_error err;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct infer_graph graph = random_graph(seed, &(struct random_limits){0});
        cr_expect_eq(
            random_compare(&infer_reference_backend, &(struct infer_grant){0}, &graph, 1, &err), 0);
        infer_graph_fini(&graph);
    }
}
