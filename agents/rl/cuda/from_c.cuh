/* from_c.cuh - the CPU's own sources for the tasks and the distributions, compiled for the GPU, so
 * that neither is written twice. Each task has a namespace, as their functions have the same names.
 * The tables that describe them are never used here, and vanish. */
#pragma once

/* These come first, so that the pragmas below do not reach them. */
#include <math.h>
#include <stdbool.h>

#include "common/arena.h"
#include "common/buffer.h"

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wc99-designator"
#pragma clang diagnostic ignored "-Wreorder-init-list"
#pragma clang diagnostic ignored "-Wundefined-internal"
#pragma clang diagnostic ignored "-Wunused"
#pragma clang force_cuda_host_device begin
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)

namespace
{

#include "agents/rl/adam.h"
#include "agents/rl/cuda/kernels.h"
#include "agents/rl/distribution.c"
#include "agents/rl/envs/classic.h"
#include "agents/rl/envs/tag_rules.h"

namespace acrobot
{
#include "agents/rl/envs/acrobot.c"
}
namespace cartpole
{
#include "agents/rl/envs/cartpole.c"
}
namespace mountain_car
{
#include "agents/rl/envs/mountain_car.c"
}
namespace pendulum
{
#include "agents/rl/envs/pendulum.c"
}

} // namespace

#pragma clang attribute pop
#pragma clang force_cuda_host_device end
#pragma clang diagnostic pop
