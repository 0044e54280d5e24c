/* Real models, against the bytes that TensorFlow Lite's reference kernels gave. */

#include "agents/infer/backend.h"
#include "agents/infer/cpu/cpu.h"
#include "agents/infer/model.h"
#include "agents/infer/npy.h"
#include "agents/infer/reference/reference.h"
#include "common/digest.h"
#include "tests/unit/infer/support.h"

#define GOLDEN SHARED "/models/golden/%s/"

static struct tg_error err;

TestSuite(golden, .init = require_shared, .fini = support_fini, .timeout = TIMEOUT_S);

static struct infer_model *load(const char *name, bool logits)
{
    char *path = tg_format(SHARED "/models/%s.tflite", name);
    struct infer_model_options options = {.path = path, .logits = logits};
    struct infer_model *model = infer_model_load(&options, &err);
    cr_assert(model, "%s", err.message);
    free(path);
    return model;
}

static void expect_file(const void *engine, const struct infer_tensor *tensor, struct blob golden,
                        const char *example)
{
    struct tg_buffer file = {0};
    npy_encode(&file, tensor, reference_elements(engine, tensor));
    cr_expect(file.size == golden.size && memcmp(file.data, golden.data, file.size) == 0, "%s",
              example);
    tg_buffer_fini(&file);
}

static void expect_layers(const void *engine, const struct infer_graph *graph, const char *name)
{
    size_t count = 0;
    for (struct table row = table_of(slurp(GOLDEN "layers.tsv", name)); table_next(&row); count++) {
        cr_assert_lt(count, graph->node_count);
        const struct infer_node *node = &graph->nodes[count];
        struct infer_shape_text shape = infer_shape_text(&node->output->shape);
        struct tg_digest digest = tg_digest_of(reference_elements(engine, node->output),
                                               infer_shape_count(&node->output->shape));
        cr_assert_str_eq(shape.text, row.fields[5]);
        cr_assert_eq(infer_node_macs(node), strtoull(row.fields[7], NULL, 10));
        cr_assert_str_eq(digest.hex, row.fields[9], "layer %zu (%s)", count, row.fields[1]);
    }
    cr_expect_eq(count, graph->node_count);
}

static void expect_top(const struct infer_model *model, const void *elements, const char *expected)
{
    const struct infer_tensor *output = model->graph.outputs[0];
    struct infer_score top[5];
    struct tg_buffer text = {0};
    size_t count = infer_model_top(model, elements, top, 5);
    for (size_t i = 0; i < count; i++)
        tg_buffer_printf(&text, " %zu:%g", top[i].class_index,
                         top[i].score / output->scale + output->zero_point);
    cr_expect_str_eq(text.data + 1, expected);
    tg_buffer_fini(&text);
}

/* An example such as "00_cat" was made from one of these, or else is noise. */
static void expect_photo(const struct infer_model *model, const char *example, const void *expected)
{
    static const char *const photos[] = {"cat.png",    "coffee.png", "grace_hopper.bmp",
                                         "rocket.jpg", "coins.png",  NULL};
    const char *subject = example + strlen("00_");
    size_t count = infer_shape_count(&model->graph.input->shape);
    for (const char *const *photo = photos; *photo; photo++) {
        if (strncmp(*photo, subject, strlen(subject)) != 0)
            continue;
        struct blob file = slurp(SHARED "/images/%s", *photo);
        void *elements = scratch(count);
        cr_assert_eq(infer_input_decode(&model->input, file.data, file.size, elements, &err), 0);
        cr_expect(memcmp(elements, expected, count) == 0, "the tensor of %s", *photo);
    }
}

/* The CPU back end with the instruction set of that index; the best one has two threads. */
static void check_cpu(const struct infer_graph *graph, const char *name, const char *kind,
                      size_t index)
{
    setenv(CPU_KERNELS_VARIABLE, cpu_instruction_set(index), 1);
    struct infer_grant grant = {.threads = index == 0 ? 2 : 1};
    void *engine = infer_cpu_backend.create(graph, &grant, &err);
    size_t size = infer_tensor_bytes(graph->outputs[0]);
    void *output = scratch(size);
    for (struct table row = table_of(slurp(GOLDEN "cases.tsv", name)); table_next(&row);) {
        const char *example = row.fields[0];
        void *input = elements_of(slurp(GOLDEN "%s.input.npy", name, example), graph->input);
        struct blob golden = slurp(GOLDEN "%s.%s.npy", name, example, kind);
        cr_assert_eq(infer_cpu_backend.run(engine, &(struct infer_frame){input, &output}, 1, &err),
                     0);
        cr_expect(memcmp(output, elements_of(golden, graph->outputs[0]), size) == 0, "%s of %s, %s",
                  kind, example, cpu_instruction_set(index));
        /* Under a sanitizer the portable kernels take a second for each MobileNetV2. */
        if (!cpu_instruction_set(index + 1) && index > 0 && infer_graph_macs(graph) > 100000000)
            break;
    }
    infer_cpu_backend.destroy(engine);
}

static void check_model(const char *name)
{
    struct infer_model *model = load(name, false);
    struct infer_model *cut = load(name, true);
    const struct infer_graph *graph = &model->graph;
    void *engine = infer_reference_backend.create(graph, &(struct infer_grant){0}, &err);
    void *output = scratch(infer_shape_count(&graph->outputs[0]->shape));

    /* Tensors have the same ids in both graphs, so one run gives the logits too. */
    for (struct table row = table_of(slurp(GOLDEN "cases.tsv", name)); table_next(&row);) {
        const char *example = row.fields[0];
        void *input = elements_of(slurp(GOLDEN "%s.input.npy", name, example), graph->input);
        cr_assert_eq(
            infer_reference_backend.run(engine, &(struct infer_frame){input, &output}, 1, &err), 0);
        if (strncmp(example, "00", 2) == 0)
            expect_layers(engine, graph, name);
        expect_file(engine, graph->outputs[0], slurp(GOLDEN "%s.output.npy", name, example),
                    example);
        expect_file(engine, cut->graph.outputs[0], slurp(GOLDEN "%s.logits.npy", name, example),
                    example);
        expect_top(model, output, row.fields[3]);
        expect_photo(model, example, input);
    }
    /* All instruction sets share the softmax. */
    check_cpu(graph, name, "output", 0);
    for (size_t i = 0; cpu_instruction_set(i); i++)
        check_cpu(&cut->graph, name, "logits", i);
    infer_reference_backend.destroy(engine);
    infer_model_destroy(cut);
    infer_model_destroy(model);
}

Test(golden, keyword_spotter)
{
    check_model("kws_ref_model");
}

Test(golden, resnet)
{
    check_model("pretrainedResnet_quant");
}

Test(golden, visual_wake_words)
{
    check_model("vww_96_int8");
}

Test(golden, mobilenet_v1)
{
    check_model("mobilenet_v1_0.25_128_quant");
}

Test(golden, mobilenet_v2_uint8)
{
    check_model("mobilenet_v2_1.0_224_quant");
}

Test(golden, mobilenet_v2_uint8_at_256)
{
    check_model("mobilenet_v2_1.0_256_quant");
}

Test(golden, mobilenet_v2_int8)
{
    check_model("tf2_mobilenet_v2_1.0_224_ptq");
}
