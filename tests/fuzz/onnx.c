/* An .onnx model, as far as triga itself reads it. */
#include "tests/fuzz/fuzz.h"

#include "agents/infer/onnx/onnx.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct infer_graph graph;
    if (!onnx_recognises(data, size) || onnx_read_graph(data, size, &graph, &err) < 0)
        return 0;
    FUZZ_REQUIRE(graph.output_count > 0 && infer_tensor_bytes(graph.input) > 0);
    infer_graph_fini(&graph);
    return 0;
}
