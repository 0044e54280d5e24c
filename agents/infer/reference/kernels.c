/* The choice among the kernels. */
#include "agents/infer/reference/kernels.h"

#include <string.h>

#include "agents/infer/reference/reference.h"

void reference_run_node(const struct infer_node *node, const void *const *inputs, void *output)
{
    switch (node->op) {
    case INFER_CONV:
        reference_conv(node, inputs[0], output);
        break;
    case INFER_DEPTHWISE:
        reference_depthwise(node, inputs[0], output);
        break;
    case INFER_FULLY_CONNECTED:
        reference_fully_connected(node, inputs[0], output);
        break;
    case INFER_ADD:
    case INFER_MULTIPLY:
    case INFER_LOOKUP_PAIR:
        reference_pairwise(node, inputs, output);
        break;
    case INFER_AVERAGE_POOL:
    case INFER_MAX_POOL:
        reference_pool(node, inputs[0], output);
        break;
    case INFER_MEAN:
        reference_mean(node, inputs[0], output);
        break;
    case INFER_REQUANTIZE:
        reference_requantize_all(node, inputs[0], output);
        break;
    case INFER_RESHAPE:
        memcpy(output, inputs[0], infer_tensor_bytes(node->output));
        break;
    case INFER_SOFTMAX:
        reference_softmax(node, inputs[0], output);
        break;
    case INFER_LOOKUP:
        reference_lookup(node, inputs[0], output);
        break;
    case INFER_GATHER:
        reference_gather(node, inputs[0], output);
        break;
    case INFER_CONCATENATE:
        reference_concatenate(node, inputs, output);
        break;
    case INFER_INTERPOLATE:
        reference_interpolate(node, inputs[0], output);
        break;
    case INFER_QUANTIZE:
        reference_quantize(node, inputs[0], output);
        break;
    case INFER_ARG_MAX:
        reference_arg_max(node, inputs[0], output);
        break;
    case INFER_DETECT:
        reference_detect(node, inputs, output);
        break;
    }
}
