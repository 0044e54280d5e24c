/* A .tflite model: its graph, its metadata and the archive of its labels. */
#include "tests/fuzz/fuzz.h"

#include "agents/infer/labels.h"
#include "agents/infer/tflite/tflite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct infer_graph graph;
    if (tflite_read_graph(data, size, &graph, &err) == 0)
        infer_graph_fini(&graph);

    struct tflite_metadata metadata;
    struct tg_buffer labels = {0};
    if (tflite_read_metadata(data, size, &metadata, &err) == 0)
        tflite_read_labels(data, size, metadata.labels_name, INFER_LABELS_LIMIT_BYTES, &labels,
                           &err);
    tg_buffer_fini(&labels);
    return 0;
}
