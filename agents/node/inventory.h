/* inventory.h - what the node offers, with the health of its devices kept up to date. */
#pragma once

#include "agents/node/errand.h"
#include "agents/node/settings.h"
#include "agents/node/shepherd.pb-c.h"

struct inventory;

/* Blocks while it probes each device, so that a broken one is never offered as healthy. */
struct inventory *inventory_create(const struct settings *settings, const char *root,
                                   struct errands *errands, struct observer observer);

/* Starts the probes that are due. */
void inventory_tend(struct inventory *inventory);

/* A task has failed on the device, which may be why: probe it now. */
void inventory_suspect(struct inventory *inventory, const char *device);

/* If the agent's disk is full, the node is offered no more work until there is room again. */
bool inventory_disk_is_full(struct inventory *inventory);

/* Without warm keys. It borrows from the inventory, so send it at once. */
Triga__NodeInfo *inventory_describe(const struct inventory *inventory, struct tg_arena *arena);

/* Adds what the devices have been seen doing, if that is news. */
void inventory_report(const struct inventory *inventory, Triga__Report *report,
                      struct tg_arena *arena);

/* The value of CUDA_VISIBLE_DEVICES for these grants; NULL if one names no device of this node. */
char *inventory_gpus(const struct inventory *inventory, const Triga__Start *start,
                     struct tg_arena *arena, struct tg_error *err);

/* The files in /dev of the GPUs granted, ending with NULL; NULL if one of them is not known. */
char **inventory_gpu_files(const struct inventory *inventory, const Triga__Start *start,
                           struct tg_arena *arena);

/* Gives the assignment the CPUs near its GPUs, if it should keep to those. */
void inventory_pin(struct inventory *inventory, Triga__Assignment *assignment,
                   struct tg_arena *arena);
