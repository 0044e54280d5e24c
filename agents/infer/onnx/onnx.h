/* onnx.h - models that ONNX Runtime runs. Their bytes may differ from one machine to another.
 *
 * Such a model is a graph with an input and outputs but no nodes, which only this back end takes.
 */
#pragma once

#include "agents/infer/backend.h"

struct onnx_model {
    const void *file;
    size_t size;
    const char *input_name;
    const char **output_names;
    bool has_open_outputs; /* whose shapes only a run can tell */
};

bool onnx_recognises(const void *data, size_t size);

/* Reads the input and outputs of a file that may be cut short or hostile. It needs no runtime, so
 * open dimensions are taken as 1. Fails with EINVAL, and the graph is then empty. */
int onnx_read_graph(const void *data, size_t size, struct infer_graph *graph, struct tg_error *err);

/* Has the runtime judge the model and settle the open dimensions of its outputs. Does nothing where
 * it is not installed, as jobs may be submitted from there. */
int onnx_settle_graph(struct infer_graph *graph, struct tg_error *err);

int onnx_type_code(enum infer_type type); /* ONNX's number for it */
