/* Usage: time-infer MODEL INPUT THREADS
 *
 * Times the CPU back end for infer.py, which takes turns with it. It first prints the instruction
 * sets and then answers each line of standard input, "run N" or "decode N", with the seconds that
 * each of N repeats took and the SHA-256 of the result. One thread is timed by the processor time
 * that it uses, and several by the clock. */
#include <stdio.h>
#include <string.h>

#include "agents/infer/cpu/cpu.h"
#include "agents/infer/model.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/fs.h"
#include "common/units.h"

struct subject {
    struct infer_model *model;
    struct tg_buffer file;
    struct infer_grant grant;
    void *engine;
    void *input;
    void **outputs;
};

static struct tg_error err;

static void require(bool success)
{
    if (success)
        return;
    fprintf(stderr, "time-infer: %s\n", err.message);
    exit(1);
}

static int decode(const struct subject *subject)
{
    return infer_input_decode(&subject->model->input, subject->file.data, subject->file.size,
                              subject->input, &err);
}

static int run(const struct subject *subject)
{
    struct infer_frame frame = {subject->input, subject->outputs};
    return infer_cpu_backend.run(subject->engine, &frame, 1, &err);
}

static void answer(const struct subject *subject, const char *request)
{
    bool decodes = strncmp(request, "decode", strlen("decode")) == 0;
    double (*now)(void) = subject->grant.threads > 1 ? tg_monotonic_s : tg_cpu_s;
    for (long left = strtol(request + strcspn(request, " "), NULL, 10); left > 0; left--) {
        double start = now();
        require((decodes ? decode(subject) : run(subject)) == 0);
        printf("%.9f ", now() - start);
    }
    const struct infer_graph *graph = &subject->model->graph;
    size_t size = infer_tensor_bytes(decodes ? graph->input : graph->outputs[0]);
    puts(tg_digest_of(decodes ? subject->input : subject->outputs[0], size).hex);
}

int main(int argc, char **argv)
{
    tg_error_set(&err, 0, "the arguments are MODEL INPUT THREADS");
    require(argc == 4);
    static struct subject subject;
    subject.model = infer_model_load(&(struct infer_model_options){.path = argv[1]}, &err);
    require(subject.model && tg_read_file(argv[2], TG_GIB, &subject.file, &err) == 0);

    const struct infer_graph *graph = &subject.model->graph;
    subject.grant.threads = (unsigned)strtoul(argv[3], NULL, 10);
    subject.engine = infer_cpu_backend.create(graph, &subject.grant, &err);
    subject.input = tg_calloc(infer_tensor_bytes(graph->input), 1);
    subject.outputs = infer_graph_allocate_outputs(graph, &subject.model->graph.arena);
    require(subject.engine && decode(&subject) == 0);

    setlinebuf(stdout);
    for (size_t i = 0; cpu_instruction_set(i); i++)
        printf("%s%c", cpu_instruction_set(i), cpu_instruction_set(i + 1) ? ' ' : '\n');
    for (char request[64]; fgets(request, sizeof request, stdin);)
        answer(&subject, request);
    infer_cpu_backend.destroy(subject.engine);
    return 0;
}
