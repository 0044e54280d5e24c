/* The kernels of PPO; kernels.h says how they fit together. */
#include "agents/rl/cuda/collect.cuh"
#include "agents/rl/cuda/gradient.cuh"
#include "agents/rl/cuda/prepare.cuh"
