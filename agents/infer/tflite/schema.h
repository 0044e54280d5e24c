/* schema.h - the numbers in TensorFlow Lite's schema: fields, by table, and enumerations. */
#pragma once

#include <stdint.h>

enum {
    MODEL_VERSION = 0,
    MODEL_OPERATOR_CODES = 1,
    MODEL_SUBGRAPHS = 2,
    MODEL_BUFFERS = 4,
    MODEL_METADATA = 6,

    METADATA_NAME = 0,
    METADATA_BUFFER = 1,

    CODE_SHORT_BUILTIN = 0,
    CODE_CUSTOM = 1,
    CODE_BUILTIN = 3,

    SUBGRAPH_TENSORS = 0,
    SUBGRAPH_INPUTS = 1,
    SUBGRAPH_OUTPUTS = 2,
    SUBGRAPH_OPERATORS = 3,

    TENSOR_SHAPE = 0,
    TENSOR_TYPE = 1,
    TENSOR_BUFFER = 2,
    TENSOR_QUANTIZATION = 4,
    TENSOR_SPARSITY = 6,

    QUANTIZATION_SCALE = 2,
    QUANTIZATION_ZERO_POINT = 3,

    BUFFER_DATA = 0,
    BUFFER_OFFSET = 1,
    BUFFER_SIZE = 2,

    OPERATOR_CODE = 0,
    OPERATOR_INPUTS = 1,
    OPERATOR_OUTPUTS = 2,
    OPERATOR_OPTIONS = 4,

    /* The options of every operator with a window start alike. */
    WINDOW_PADDING = 0,
    WINDOW_STRIDE_W = 1,
    WINDOW_STRIDE_H = 2,

    CONV_ACTIVATION = 3,
    CONV_DILATION_W = 4,
    CONV_DILATION_H = 5,

    DEPTHWISE_ACTIVATION = 4,
    DEPTHWISE_DILATION_W = 5,
    DEPTHWISE_DILATION_H = 6,

    POOL_WIDTH = 3,
    POOL_HEIGHT = 4,
    POOL_ACTIVATION = 5,

    FULLY_CONNECTED_ACTIVATION = 0,
    FULLY_CONNECTED_WEIGHTS_FORMAT = 1,
    FULLY_CONNECTED_KEEP_DIMS = 2,

    ADD_ACTIVATION = 0,
    REDUCER_KEEP_DIMS = 0,
    RESHAPE_NEW_SHAPE = 0,
    SOFTMAX_BETA = 0,
    SQUEEZE_DIMS = 0,
};

enum {
    TFLITE_SCHEMA_VERSION = 3,

    TFLITE_INT32 = 2,
    TFLITE_UINT8 = 3,
    TFLITE_INT8 = 9,

    TFLITE_PADDING_SAME = 0,
    TFLITE_PADDING_VALID = 1,

    TFLITE_ACTIVATION_NONE = 0,
    TFLITE_RELU = 1,
    TFLITE_RELU_N1_TO_1 = 2,
    TFLITE_RELU6 = 3,
};

const char *tflite_type_name(int64_t type);     /* "float32"; never NULL */
const char *tflite_operator_name(int64_t code); /* "CONV_2D"; NULL if the code is unknown */
