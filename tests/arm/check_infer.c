/* Usage: check-infer graphs COUNT
 *        check-infer cpu|reference MODEL INPUT...
 *
 * The first form compares every instruction set with the reference on random graphs. The second
 * prints, for each input and each way to fit it, the SHA-256 of the input tensor and of the
 * outputs, with and without a final softmax. Criterion cannot do this under qemu, as it starts
 * itself anew for each test. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "agents/infer/cpu/cpu.h"
#include "agents/infer/model.h"
#include "agents/infer/random/graph.h"
#include "common/digest.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/units.h"

static struct tg_error err;

static int compare_graphs(uint64_t count, const char *instruction_set)
{
    setenv(CPU_KERNELS_VARIABLE, instruction_set, 1);
    for (uint64_t seed = 0; seed < count; seed++) {
        bool large = seed % 32 == 0;
        struct infer_graph graph =
            random_graph(seed, &(struct random_limits){.side = large ? 40 : 0});
        struct infer_grant grant = {.threads = large ? 2 : 1};
        int status = random_compare(&infer_cpu_backend, &grant, &graph, 1, &err);
        infer_graph_fini(&graph);
        if (status < 0)
            return tg_fail_within(&err, "%s, seed %" PRIu64, instruction_set, seed);
    }
    printf("%s equals the reference on %" PRIu64 " random graphs\n", instruction_set, count);
    return 0;
}

static int print_outputs(const struct infer_backend *backend, void *engine,
                         const struct infer_graph *graph, const void *input, struct tg_arena *arena)
{
    void **outputs = infer_graph_allocate_outputs(graph, arena);
    if (backend->run(engine, &(struct infer_frame){input, outputs}, 1, &err) < 0)
        return -1;
    for (size_t i = 0; i < graph->output_count; i++)
        printf("\t%s", tg_digest_of(outputs[i], infer_tensor_bytes(graph->outputs[i])).hex);
    return 0;
}

/* Without an engine, only the input tensor is printed. */
static int print_row(const struct infer_backend *backend, void *engine,
                     const struct infer_model *model, const char *path)
{
    struct tg_arena arena = {0};
    struct tg_buffer file = {0};
    size_t size = infer_tensor_bytes(model->graph.input);
    void *input = tg_arena_calloc(&arena, size, 1);
    int status = tg_read_file(path, TG_GIB, &file, &err);
    if (status == 0)
        status = infer_input_decode(&model->input, file.data, file.size, input, &err);
    printf("%s\t%s", path, tg_digest_of(input, size).hex);
    if (status == 0 && engine)
        status = print_outputs(backend, engine, &model->graph, input, &arena);
    putchar('\n');
    tg_buffer_fini(&file);
    tg_arena_fini(&arena);
    return status < 0 ? tg_fail_within(&err, "%s", path) : 0;
}

static int print_rows(const struct infer_backend *backend,
                      const struct infer_model_options *options, char **paths)
{
    struct infer_model *model = infer_model_load(options, &err);
    if (!model)
        return -1;
    void *engine = backend ? backend->create(&model->graph, &(struct infer_grant){0}, &err) : NULL;
    int status = backend && !engine ? -1 : 0;
    for (; *paths && status == 0; paths++)
        status = print_row(backend, engine, model, *paths);
    if (backend)
        backend->destroy(engine);
    infer_model_destroy(model);
    return status;
}

static int check(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "graphs") == 0) {
        for (size_t i = 0; cpu_instruction_set(i); i++)
            if (compare_graphs(strtoull(argv[2], NULL, 10), cpu_instruction_set(i)) < 0)
                return -1;
        return 0;
    }
    if (argc < 4)
        return tg_fail(&err, 0, "the arguments are graphs COUNT, or cpu|reference MODEL INPUT...");

    const struct infer_backend *backend =
        strcmp(argv[1], "cpu") == 0 ? &infer_cpu_backend : &infer_reference_backend;
    const struct infer_model_options ways[] = {
        {.path = argv[2]},
        {.path = argv[2], .logits = true},
        {.path = argv[2], .fit = IMAGE_CROP},
        {.path = argv[2], .fit = IMAGE_PAD},
    };
    for (size_t i = 0; i < TG_COUNT(ways); i++)
        if (print_rows(ways[i].fit == IMAGE_STRETCH ? backend : NULL, &ways[i], argv + 3) < 0)
            return -1;
    return 0;
}

int main(int argc, char **argv)
{
    if (check(argc, argv) == 0)
        return 0;
    fprintf(stderr, "check-infer: %s\n", err.message);
    return 1;
}
