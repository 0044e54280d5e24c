#include <errno.h>

#include "agents/infer/cuda/plan.h"
#include "agents/infer/random/graph.h"
#include "agents/infer/tflite/tflite.h"
#include "common/macros.h"
#include "common/rng.h"
#include "tests/unit/infer/support.h"

#define MODELS FIXTURES "/models/"
#define DIGITS "examples/digits/digits.tflite"

#define BOTH(name) name "_int8", name "_uint8"

static const char *const names[] = {
    BOTH("classifier"), BOTH("convolutions"), BOTH("curves"), BOTH("detector"),
    BOTH("layouts"),    BOTH("open_batch"),   BOTH("pairs"),  BOTH("reductions"),
    BOTH("segmenter"),  BOTH("slices"),       BOTH("sums"),
};

static struct infer_graph graph;
static struct tg_error err;

TestSuite(tflite, .fini = support_fini, .timeout = TIMEOUT_S);

static void read_graph(struct blob file)
{
    cr_assert_eq(tflite_read_graph(file.data, file.size, &graph, &err), 0, "%s", err.message);
}

/* The record is a line of shapes, then the elements of each output. */
static void expect_recorded_outputs(const char *name, void **outputs)
{
    struct blob record = slurp(MODELS "%s.expected", name);
    char *elements = (char *)record.data;
    char *shapes = strsep(&elements, "\n");
    for (size_t i = 0; i < graph.output_count; i++) {
        struct infer_shape_text shape = infer_shape_text(&graph.outputs[i]->shape);
        size_t count = infer_tensor_bytes(graph.outputs[i]);
        const char *expected_shape = strsep(&shapes, " ");
        cr_assert_str_eq(shape.text, expected_shape, "%s, output %zu", name, i);
        cr_expect(memcmp(outputs[i], elements, count) == 0, "%s, output %zu", name, i);
        elements += count;
    }
    cr_expect_null(shapes);
}

Test(tflite, every_form_of_every_operator_gives_the_recorded_bytes)
{
    for (size_t i = 0; i < TG_COUNT(names); i++) {
        read_graph(slurp(MODELS "%s.tflite", names[i]));
        void *input = elements_of(slurp(MODELS "%s.input.npy", names[i]), graph.input);
        expect_recorded_outputs(names[i], run_graph(&graph, input));
        infer_graph_fini(&graph);
    }
}

Test(tflite, stopping_before_softmax_keeps_the_other_outputs)
{
    read_graph(slurp(MODELS "classifier_int8.tflite"));
    size_t node_count = graph.node_count;
    const struct infer_tensor *second = graph.outputs[1];
    cr_assert(infer_graph_stop_before_softmax(&graph));
    cr_expect_eq(graph.node_count, node_count - 3);
    cr_expect_eq(graph.outputs[1], second);
    cr_expect_eq(graph.outputs[4], graph.input);
    cr_expect_not(infer_graph_stop_before_softmax(&graph));
    infer_graph_fini(&graph);
}

Test(tflite, a_model_cut_anywhere_is_refused)
{
    struct blob file = slurp(MODELS "sums_int8.tflite");
    for (size_t size = 8; size < file.size; size++) {
        uint8_t *copy = exact_copy(file, size);
        struct tflite_metadata metadata;
        int status = tflite_read_graph(copy, size, &graph, &err);
        infer_graph_fini(&graph);
        if (status == 0)
            status = tflite_read_metadata(copy, size, &metadata, &err);
        cr_assert(status < 0 && strstr(err.message, "truncated"), "at %zu: %s", size, err.message);
        free(copy);
    }
}

static void mutate(uint8_t *data, size_t size, struct tg_rng *rng)
{
    static const uint32_t edges[] = {0,          1,          2,         3,         7,
                                     255,        1 << 16,    1 << 24,   INT32_MAX, 1U << 31,
                                     UINT32_MAX, 0x7f800000, 0x7f7fffff};
    uint32_t at = tg_rng_below(rng, (uint32_t)size - 3);
    if (tg_rng_below(rng, 2))
        data[at] ^= (uint8_t)(1 << tg_rng_below(rng, 8));
    else
        memcpy(data + at / 4 * 4, &edges[tg_rng_below(rng, TG_COUNT(edges))], sizeof *edges);
}

static bool is_quick(void)
{
    uint64_t steps = infer_graph_macs(&graph) + infer_shape_count(&graph.input->shape);
    for (size_t i = 0; i < graph.node_count; i++)
        steps += infer_shape_count(&graph.nodes[i].output->shape);
    return steps < 1000000;
}

/* The back ends check nothing, so whatever the reader lets through must suit them all. */
static void try_backends(void)
{
    const struct infer_grant grant = {0};
    cr_assert_eq(random_compare(&infer_cpu_backend, &grant, &graph, 1, &err), 0, "%s", err.message);
    infer_peakshift_backend.expect(&graph, &grant);
    struct cuda_plan plan;
    cuda_plan_init(&plan, &graph);
    cuda_plan_fini(&plan);
}

/* Reads all that the worker would, and runs the graph if it is accepted. */
static bool try_model(const uint8_t *data, size_t size)
{
    struct tflite_metadata metadata;
    struct tg_buffer labels = {0};
    if (tflite_read_metadata(data, size, &metadata, &err) == 0)
        tflite_read_labels(data, size, metadata.labels_name, 1000, &labels, &err);
    tg_buffer_fini(&labels);

    if (tflite_read_graph(data, size, &graph, &err) < 0) {
        cr_assert(err.code == EINVAL && *err.message);
        return false;
    }
    if (is_quick())
        try_backends();
    infer_graph_fini(&graph);
    return true;
}

static void try_mutants(struct blob file, uint64_t seed, int count)
{
    struct tg_rng rng = tg_rng_seeded(seed);
    int accepted = 0;
    for (int i = 0; i < count; i++) {
        uint8_t *copy = exact_copy(file, file.size);
        for (uint32_t changes = 1 + tg_rng_below(&rng, 4); changes > 0; changes--)
            mutate(copy, file.size, &rng);
        accepted += try_model(copy, file.size);
        free(copy);
    }
    cr_expect(accepted > 0 && accepted < count, "%d of %d were accepted", accepted, count);
}

Test(tflite, a_mutated_model_is_refused_or_runs)
{
    for (size_t i = 0; i < TG_COUNT(names); i++)
        try_mutants(slurp(MODELS "%s.tflite", names[i]), i, 300);
    try_mutants(slurp(DIGITS), 0, 300);
}
