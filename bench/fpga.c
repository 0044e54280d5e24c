/* Measures the peak-shift core in its RTL, against every target for cycles and traffic.
 *
 *     bench-fpga MODEL SMALLER_MODEL   the table of docs/fpga.md, for the two MobileNetV2
 *     bench-fpga MODEL                 only that model without its input layer, and the counters
 *
 * Every run's logits are compared with the reference back end's. A missed target exits with 1. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "agents/infer/backend.h"
#include "agents/infer/model.h"
#include "agents/infer/peakshift/core.h"
#include "agents/infer/peakshift/descriptor.h"
#include "agents/infer/reference/reference.h"
#include "common/alloc.h"
#include "common/macros.h"
#include "common/rng.h"

#define REFERENCE_BUS "sim:bus=reference"
#define SLOW_BUS "sim:bus=slow"

static const char *const counter_names[] = {
    "cycles",
    "descriptors",
    "array steps",
    "waiting for features",
    "waiting for weights",
    "waiting for residuals",
    "waiting for stores",
};

/* A model, and the reference back end's run of it on noise. */
struct subject {
    struct infer_model *model;
    void *reference;
    uint8_t *input;
    size_t first; /* the input layer */
};

struct run {
    double counters[TG_COUNT(counter_names)];
    double cycles;
    double predicted; /* 0 but on the reference bus */
    double megabytes;
    double refetched_bytes;
    double cpu_s;
};

static struct tg_error err;
static bool missed;

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "bench-fpga: %s\n", err.message);
        exit(2);
    }
}

static struct subject subject_init(const char *path)
{
    struct subject subject = {0};
    subject.model =
        infer_model_load(&(struct infer_model_options){.path = path, .logits = true}, &err);
    require(subject.model);
    const struct infer_graph *graph = &subject.model->graph;
    while (subject.first + 1 < graph->node_count && !infer_node_macs(&graph->nodes[subject.first]))
        subject.first++;
    for (size_t i = subject.first; i < graph->node_count; i++) {
        const char *refusal = peakshift_refusal(&graph->nodes[i]);
        require(!refusal || tg_fail(&err, EINVAL, "%s: node %zu: %s", path, i, refusal) == 0);
    }

    struct tg_rng rng = tg_rng_seeded(1);
    subject.input = tg_calloc(infer_tensor_bytes(graph->input), 1);
    for (size_t i = 0; i < infer_tensor_bytes(graph->input); i++)
        subject.input[i] = (uint8_t)tg_rng_next(&rng);

    void *output = tg_calloc(infer_tensor_bytes(graph->outputs[0]), 1);
    subject.reference = infer_reference_backend.create(graph, &(struct infer_grant){0}, &err);
    require(subject.reference &&
            infer_reference_backend.run(
                subject.reference, &(struct infer_frame){subject.input, &output}, 1, &err) == 0);
    free(output);
    return subject;
}

static void subject_fini(struct subject *subject)
{
    infer_reference_backend.destroy(subject->reference);
    infer_model_destroy(subject->model);
    free(subject->input);
}

static struct peakshift_program *compile(const struct subject *subject, bool whole,
                                         struct peakshift_options options)
{
    const struct infer_graph *graph = &subject->model->graph;
    size_t first = subject->first + !whole;
    struct peakshift_program *program =
        peakshift_compile(graph, first, graph->node_count - first, &options, &err);
    require(program);
    return program;
}

static void check_output(const struct subject *subject, const struct peakshift_buffer *buffer,
                         const struct board *board)
{
    size_t bytes = infer_tensor_bytes(buffer->tensor);
    uint8_t *elements = tg_calloc(bytes, 1);
    peakshift_unpack(buffer, board->memory, elements);
    tg_error_set(&err, EIO, "the core's output differs from the reference's");
    require(memcmp(elements, reference_elements(subject->reference, buffer->tensor), bytes) == 0);
    free(elements);
}

static struct run measure(const struct subject *subject, bool whole, const char *bus,
                          struct peakshift_options options)
{
    struct peakshift_program *program = compile(subject, whole, options);
    struct board_spec spec;
    require(board_spec_parse(bus, &spec, &err) == 0);
    struct board *board = driver_open(&spec, &peakshift_design, &err);
    require(board && peakshift_load(board, 0, program, &err) == 0);
    for (size_t i = 0; i < program->input_count; i++)
        peakshift_pack(&program->inputs[i],
                       reference_elements(subject->reference, program->inputs[i].tensor),
                       board->memory);

    clock_t start = clock();
    require(peakshift_start(board, 0, program, &err) == 0 &&
            peakshift_finish(board, 0, program, &err) == 0);
    struct run run = {
        .cpu_s = (double)(clock() - start) / CLOCKS_PER_SEC,
        .cycles = driver_read(board, REG_CYCLES),
        .predicted = strcmp(bus, REFERENCE_BUS) == 0 ? (double)program->cycles : 0,
        .refetched_bytes = (double)program->refetched_bytes,
    };
    for (uint32_t i = 0; i < TG_COUNT(run.counters); i++)
        run.counters[i] = driver_read(board, REG_CYCLES + 4 * i);
    for (uint32_t port = 0; port < CORE_PORTS; port++)
        run.megabytes += (driver_read(board, REG_READ_BYTES + port * REG_PORT_STRIDE) +
                          driver_read(board, REG_WRITE_BYTES + port * REG_PORT_STRIDE)) /
                         1e6;

    for (size_t i = 0; i < program->output_count; i++)
        check_output(subject, &program->outputs[i], board);
    driver_close(board);
    peakshift_program_destroy(program);
    return run;
}

/* Of every number of ports for each stream, the split with the fewest predicted cycles. */
static struct peakshift_ports best_fixed_split(const struct subject *subject)
{
    static const uint8_t features[] = {0x1, 0x9};
    static const uint8_t weights[] = {0x2, 0x6};
    static const uint8_t outputs[] = {0x1, 0x9, 0xb, 0xf};

    struct peakshift_ports best = {0};
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < 4 * TG_COUNT(outputs); i++) {
        struct peakshift_ports ports = {features[i % 2], weights[i / 2 % 2], 0x4, outputs[i / 4]};
        struct peakshift_program *program =
            compile(subject, false, (struct peakshift_options){.ports = ports});
        if (program->cycles < least) {
            least = program->cycles;
            best = ports;
        }
        peakshift_program_destroy(program);
    }
    return best;
}

static void print_run(const char *name, const struct run *run)
{
    printf("%-46s %9.0f %6.2f %6.2f %6.1f", name, run->cycles,
           run->cycles * 1e3 / PEAKSHIFT_CLOCK_HZ, run->megabytes, run->cpu_s);
    if (run->predicted > 0)
        printf(" %9.0f %+6.1f%%", run->predicted, 100 * (run->predicted / run->cycles - 1));
    printf("\n");
    fflush(stdout);
}

static struct run row(const char *name, const struct subject *subject, bool whole, const char *bus,
                      struct peakshift_options options)
{
    struct run run = measure(subject, whole, bus, options);
    print_run(name, &run);
    return run;
}

static double ablate_order(const char *name, const struct subject *subject,
                           enum peakshift_order order)
{
    return row(name, subject, false, REFERENCE_BUS, (struct peakshift_options){.order = order})
        .cycles;
}

static double ablate_ports(const char *name, const struct subject *subject,
                           struct peakshift_ports ports)
{
    char text[64];
    snprintf(text, sizeof text, "%s (%d, %d, %d)", name, __builtin_popcount(ports.features),
             __builtin_popcount(ports.weights), __builtin_popcount(ports.outputs));
    return row(text, subject, false, REFERENCE_BUS, (struct peakshift_options){.ports = ports})
        .cycles;
}

static void report(const char *name, double value)
{
    printf("%-46s %12.7g\n", name, value);
}

/* `relation` is "<=" or ">=". */
static bool compare(const char *name, double value, const char *relation, double target)
{
    bool met = relation[0] == '<' ? value <= target : value >= target;
    printf("%-46s %12.7g  %s %-9.7g %s\n", name, value, relation, target, met ? "met" : "MISSED");
    return met;
}

static void judge(const char *name, double value, const char *relation, double target)
{
    missed |= !compare(name, value, relation, target);
}

static void judge_all(const struct subject *subject, const struct subject *smaller,
                      const struct run *best)
{
    const struct peakshift_options plain = {0};
    struct run whole = row("with the input layer", subject, true, REFERENCE_BUS, plain);
    row("with it, on the slow bus", subject, true, SLOW_BUS, plain);
    row("the smaller model, with it", smaller, true, REFERENCE_BUS, plain);

    double naive_features = ablate_order("always hold features, one array load", subject,
                                         PEAKSHIFT_ORDER_NAIVE_FEATURES);
    double naive_weights =
        ablate_order("always hold weights, one array load", subject, PEAKSHIFT_ORDER_NAIVE_WEIGHTS);
    double held_features =
        ablate_order("always hold features, a RAM bank", subject, PEAKSHIFT_ORDER_HOLD_FEATURES);
    double held_weights =
        ablate_order("always hold weights, a RAM bank", subject, PEAKSHIFT_ORDER_HOLD_WEIGHTS);
    double one_port =
        ablate_ports("one port per stream", subject, (struct peakshift_ports){0x1, 0x2, 0x4, 0x8});
    double fixed = ablate_ports("best fixed split", subject, best_fixed_split(subject));

    printf("\n");
    judge("cycles", best->cycles, "<=", 1920000);
    compare("cycles with the input layer (stretch)", whole.cycles, "<=", 1920000);
    judge("error of the prediction, %", 100 * fabs(best->predicted / best->cycles - 1), "<=", 5);
    judge("DDR traffic, MB", best->megabytes, "<=", 22);
    judge("bytes fetched twice", best->refetched_bytes, "<=", 0);
    judge("gain over naive features", naive_features / best->cycles, ">=", 1.5);
    judge("gain over naive weights", naive_weights / best->cycles, ">=", 1.15);
    report("gain over a bank of features", held_features / best->cycles);
    report("gain over a bank of weights", held_weights / best->cycles);
    judge("gain over one port per stream", one_port / best->cycles, ">=", 1.25);
    report("gain over the best fixed split", fixed / best->cycles);
    judge("CPU seconds to simulate a whole frame", whole.cpu_s, "<=", 30);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        fprintf(stderr, "usage: bench-fpga MODEL [SMALLER_MODEL]\n");
        return 2;
    }
    struct subject subject = subject_init(argv[1]);
    printf("%-46s %9s %6s %6s %6s %9s %7s\n", "Simulated; ms at an assumed 300 MHz", "cycles", "ms",
           "MB", "CPU s", "predicted", "error");
    struct run best = row("peak shift and dynamic ports, no input layer", &subject, false,
                          REFERENCE_BUS, (struct peakshift_options){0});

    if (argc == 3) {
        struct subject smaller = subject_init(argv[2]);
        judge_all(&subject, &smaller, &best);
        subject_fini(&smaller);
    }
    printf("\n");
    for (size_t i = 0; i < TG_COUNT(counter_names); i++)
        report(counter_names[i], best.counters[i]);
    subject_fini(&subject);
    return missed;
}
