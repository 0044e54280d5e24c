/* `triga-worker pipe`: a control loop cannot afford a job for each observation. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "agents/worker/tensor_model.h"
#include "agents/worker/tools.h"
#include "common/macros.h"
#include "common/options.h"
#include "common/text.h"
#include "common/units.h"

enum {
    ON = 1,
    BACKEND,
    ALL,
    BINARY,
};

static const struct tg_option options[] = {
    {ON, "on", "TYPE", "the type of device: cpu (the default), gpu or fpga", 0},
    {BACKEND, "backend", "NAME", "this back end, rather than the best for the device", 0},
    {ALL, "all", NULL, "answer with every output in turn, not only the last", 0},
    {BINARY, "binary", NULL, "read and write the tensors' own bytes instead of lines", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga-worker pipe MODEL [OPTIONS]",
    .summary = "Answers each line of numbers on standard input with a line of the model's output.",
    .groups = {options},
    .details = "For a policy.tflite, that is an action for each observation. Numbers have spaces\n"
               "or commas between them.\n\n"
               "Example:\n"
               "  triga run --on fpga -- triga-worker pipe policy.tflite --on fpga",
};

static const char separators[] = " \t\r\n,;[]\"";
static const char byte_order_mark[] = "\xef\xbb\xbf";

struct request {
    const char *device_type;
    const char *backend;
    bool all;
    bool binary;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err TG_UNUSED)
{
    struct request *request = context;
    if (id == ON)
        request->device_type = value;
    if (id == BACKEND)
        request->backend = value;
    request->all |= id == ALL;
    request->binary |= id == BINARY;
    return 0;
}

static void store(const struct infer_tensor *tensor, void *elements, size_t index, double real)
{
    if (tensor->type == INFER_FLOAT32) {
        ((float *)elements)[index] = (float)real;
        return;
    }
    double level = tensor->zero_point + round(real / tensor->scale);
    level = TG_CLAMP(level, infer_type_min(tensor->type), infer_type_max(tensor->type));
    ((uint8_t *)elements)[index] = (uint8_t)(int)level;
}

static int parse_line(struct tensor_model *model, char *line, struct tg_error *err)
{
    const struct infer_tensor *tensor = model->graph->input;
    size_t wanted = infer_shape_count(&tensor->shape);
    size_t count = 0;
    char *rest;
    for (char *word = strtok_r(line, separators, &rest); word;
         word = strtok_r(NULL, separators, &rest)) {
        double real;
        if (tg_parse_real(word, -FLT_MAX, FLT_MAX, &real, err) < 0)
            return -1;
        if (count < wanted)
            store(tensor, model->input, count, real);
        count++;
    }
    if (count != wanted)
        return tg_fail(err, EINVAL, "it has %zu numbers, but the model takes %zu", count, wanted);
    return 0;
}

static int answer(struct tensor_model *model, const struct request *request, struct tg_error *err)
{
    const struct infer_graph *graph = model->graph;
    if (tensor_model_run(model, err) < 0)
        return -1;
    const char *gap = "";
    for (size_t i = request->all ? 0 : graph->output_count - 1; i < graph->output_count; i++) {
        const struct infer_tensor *tensor = graph->outputs[i];
        if (request->binary) {
            fwrite(model->outputs[i], 1, infer_tensor_bytes(tensor), stdout);
            continue;
        }
        for (size_t k = 0; k < infer_shape_count(&tensor->shape); k++) {
            printf("%s%.*g", gap, FLT_DECIMAL_DIG, infer_real(tensor, model->outputs[i], k));
            gap = " ";
        }
    }
    if (!request->binary)
        putchar('\n');
    return fflush(stdout) == 0 ? 0 : tg_fail_errno(err, "cannot write an answer");
}

static int answer_lines(struct tensor_model *model, const struct request *request,
                        struct tg_error *err)
{
    enum infer_type type = model->graph->input->type;
    if (type != INFER_FLOAT32 && !infer_type_is_byte(type))
        return tg_fail(err, EINVAL, "the model takes %s; use --binary", infer_type_name(type));

    char *line = NULL;
    size_t capacity = 0;
    int status = 0;
    for (size_t number = 1; status == 0 && getline(&line, &capacity, stdin) > 0; number++) {
        char *text = line + (tg_text_starts_with(line, byte_order_mark) ? 3 : 0);
        if (!text[strspn(text, separators)])
            continue;
        status = parse_line(model, text, err) < 0 ? tg_fail_within(err, "line %zu", number)
                                                  : answer(model, request, err);
    }
    free(line);
    return status;
}

static int answer_tensors(struct tensor_model *model, const struct request *request,
                          struct tg_error *err)
{
    size_t size = infer_tensor_bytes(model->graph->input);
    size_t got;
    while ((got = fread(model->input, 1, size, stdin)) == size) {
        if (answer(model, request, err) < 0)
            return -1;
    }
    if (got > 0)
        return tg_fail(err, EINVAL, "the input ended after %zu of a tensor's %zu bytes", got, size);
    return 0;
}

int worker_pipe(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0)
        return -1;
    if (argc - first != 1)
        return tg_fail(err, EINVAL, "one model is needed; the usage is: %s", syntax.usage);
    struct tensor_model *model =
        tensor_model_create(argv[first], request.device_type, request.backend, err);
    if (!model)
        return -1;
    int status = (request.binary ? answer_tensors : answer_lines)(model, &request, err);
    tensor_model_destroy(model);
    return status;
}
