/* A small network's program for the peak-shift core, as a file that holds the block of memory.
 *
 *     program write FILE   with the inputs in place; prints where the descriptors are, as JSON
 *     program check FILE   after a run: are the outputs the reference back end's? */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "agents/infer/backend.h"
#include "agents/infer/peakshift/compiler.h"
#include "agents/infer/reference/reference.h"
#include "common/alloc.h"
#include "common/rng.h"
#include "tests/unit/peakshift/rig.h"

static struct tg_error err;

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "program: %s\n", err.message);
        exit(1);
    }
}

static uint8_t *noise(struct tg_arena *arena, size_t count)
{
    struct tg_rng rng = tg_rng_seeded(count);
    uint8_t *bytes = tg_arena_calloc(arena, count, 1);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)tg_rng_next(&rng);
    return bytes;
}

/* A block of MobileNetV2 and a dense layer after it, which need every engine. */
static struct infer_graph *small_network(void)
{
    const struct infer_tensor *input = net_input(INFER_INT8, 1, 17, 18, 16);
    net_filter(24, 1, 1, 1);
    net_filter(0, 3, 3, 1);
    net_filter(16, 1, 1, 1);
    net_add(input);
    net_filter(12, 3, 3, 2);
    return &net;
}

static void *run_reference(struct infer_graph *graph)
{
    void *input = noise(&graph->arena, infer_tensor_bytes(graph->input));
    void *output = noise(&graph->arena, infer_tensor_bytes(graph->outputs[0]));
    void *reference = infer_reference_backend.create(graph, &(struct infer_grant){0}, &err);
    require(reference);
    require(infer_reference_backend.run(reference, &(struct infer_frame){input, &output}, 1,
                                        &err) == 0);
    return reference;
}

static void write_block(const struct peakshift_program *program, const void *reference,
                        uint8_t *block, FILE *file)
{
    memcpy(block, program->image, program->image_bytes);
    for (const struct peakshift_buffer *input = program->inputs;
         input < program->inputs + program->input_count; input++)
        peakshift_pack(input, reference_elements(reference, input->tensor), block);

    tg_error_set(&err, EIO, "cannot write the block");
    require(fwrite(block, program->memory_bytes, 1, file) == 1 && fflush(file) == 0);
    printf("{\"offset\": %zu, \"length\": %zu, \"read\": %ju, \"written\": %ju}\n",
           program->descriptor_offset, program->descriptor_bytes, (uintmax_t)program->read_bytes,
           (uintmax_t)program->written_bytes);
}

static void check_block(const struct peakshift_program *program, const void *reference,
                        uint8_t *block, FILE *file)
{
    tg_error_set(&err, EIO, "cannot read the block");
    require(fread(block, program->memory_bytes, 1, file) == 1);

    tg_error_set(&err, EIO, "the core's output differs from the reference's");
    for (const struct peakshift_buffer *output = program->outputs;
         output < program->outputs + program->output_count; output++) {
        size_t bytes = infer_tensor_bytes(output->tensor);
        uint8_t *elements = tg_calloc(bytes, 1);
        peakshift_unpack(output, block, elements);
        require(memcmp(elements, reference_elements(reference, output->tensor), bytes) == 0);
        free(elements);
    }
}

int main(int argc, char **argv)
{
    bool writes = argc == 3 && strcmp(argv[1], "write") == 0;
    if (!writes && (argc != 3 || strcmp(argv[1], "check") != 0)) {
        fprintf(stderr, "usage: program write|check FILE\n");
        return 2;
    }
    struct infer_graph *graph = small_network();

    /* Bursts are short, so that even a small model keeps several open on every port. */
    struct peakshift_options options = {.ports = {0x9, 0x6, 0x4, 0xf}, .burst_beats = 12};
    struct peakshift_program *program =
        peakshift_compile(graph, 0, graph->node_count, &options, &err);
    require(program);
    void *reference = run_reference(graph);
    uint8_t *block = noise(&graph->arena, program->memory_bytes);

    FILE *file = fopen(argv[2], writes ? "wb" : "rb");
    require(file || tg_fail(&err, errno, "cannot open %s", argv[2]) == 0);
    if (writes)
        write_block(program, reference, block, file);
    else
        check_block(program, reference, block, file);

    fclose(file);
    infer_reference_backend.destroy(reference);
    peakshift_program_destroy(program);
    infer_graph_fini(graph);
    return 0;
}
