/* pinning.h - keeping a job on the CPUs of the socket that its GPUs hang off, so that its memory is
 * allocated there too and transfers do not cross between sockets. */
#pragma once

#include "agents/devices/gpu_list.h"
#include "agents/node/shepherd.pb-c.h"
#include "common/arena.h"

struct pinning;

/* Blocks while it reads the machine's layout. If that fails, it pins nothing. */
struct pinning *pinning_create(void);

/* Sets the assignment's CPUs, unless its GPUs' share of those near them is less than it was
 * granted: then pinning would crowd some CPUs and idle others. */
void pinning_choose(const struct pinning *pinning, const struct gpu_list *gpus,
                    Triga__Assignment *assignment, struct tg_arena *arena);
