/* tflite.h - reads a TensorFlow Lite file, which may be cut short or hostile.
 *
 * Sizes are checked against limits before anything is allocated. A model that cannot run is refused
 * with EINVAL and the cause; if that is its operators, all the unsupported ones are listed. The
 * results do not refer to the file's bytes. */
#pragma once

#include "agents/infer/graph.h"
#include "common/buffer.h"

/* On failure the graph is empty. */
int tflite_read_graph(const void *data, size_t size, struct infer_graph *graph,
                      struct tg_error *err);

/* What the optional TFLITE_METADATA record says about the input and the first output. */
struct tflite_metadata {
    bool has_normalisation; /* the model wants (pixel - mean) / std */
    double mean[3];
    double std[3];
    char labels_name[256]; /* of a file in the archive that follows the model, or "" */
};

int tflite_read_metadata(const void *data, size_t size, struct tflite_metadata *metadata,
                         struct tg_error *err);

/* Appends the named file of the archive to `out`; if `name` is "", the first with "label" in its
 * name. Appends nothing if there is no such file. */
int tflite_read_labels(const void *data, size_t size, const char *name, size_t limit_bytes,
                       struct tg_buffer *out, struct tg_error *err);
