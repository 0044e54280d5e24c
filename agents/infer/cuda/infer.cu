/* Every kernel of inference, as one module. */
#include "agents/infer/cuda/conv.cuh"
#include "agents/infer/cuda/depthwise.cuh"
#include "agents/infer/cuda/elementwise.cuh"
#include "agents/infer/cuda/reductions.cuh"
