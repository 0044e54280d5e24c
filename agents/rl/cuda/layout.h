/* layout.h - how a run of PPO lies on the GPU, worked out without touching one. */
#pragma once

#include "agents/rl/cuda/kernels.h"
#include "agents/rl/ppo.h"

/* The kernel that plays a task; NULL if it has none. */
const char *layout_collector(const struct env_type *type);

/* Everything but the addresses and what differs between launches. */
struct train_arguments layout_arguments(const struct ppo *ppo);

/* Of shared memory, for a block that runs either network. */
unsigned layout_shared_bytes(const struct train_arguments *run);

/* Between an array with an element for each of a network's parameters, and that network's span of
 * such an array on the GPU. The padding is left as it is. */
void layout_pad(const struct network_shape *shape, const float *plain, float *padded);
void layout_unpad(const struct network_shape *shape, const float *padded, float *plain);

static inline uint32_t layout_padded(size_t width)
{
    return (uint32_t)(width + 3) / 4 * 4;
}
