/* gpu_watch.h - finds the node's GPUs, and keeps looking at them.
 *
 * NVML is called only on an errand, because a sick driver can block its callers for ever. While it
 * does, the GPUs count as unhealthy and the rest of the node carries on. */
#pragma once

#include "agents/devices/gpu_list.h"
#include "agents/node/errand.h"
#include "agents/node/observer.h"
#include "common/options.h"

struct gpu_settings {
    const char *allowed; /* NULL if --gpus was not given */
    uint64_t tolerance_bytes;
    double every_s;
    double timeout_s;
};

enum {
    GPU_FIRST_OPTION = 700,
    GPU_LAST_OPTION = 709,
};

extern const struct gpu_settings gpu_default_settings;
extern const struct tg_option gpu_options[];
tg_option_handler gpu_take_option; /* The context is the settings. */

struct gpu_watch;

/* Waits a while for the first look, so that the node joins with its GPUs, and tells the observer
 * nothing meanwhile. `root` is the agent's state. Returns NULL if there is nothing to watch; the
 * functions below accept that. */
struct gpu_watch *gpu_watch_create(const struct gpu_settings *settings, const char *root,
                                   struct errands *errands, struct observer observer);

void gpu_watch_look_now(struct gpu_watch *watch);
const struct gpu_list *gpu_watch_list(const struct gpu_watch *watch);
const struct gpu *gpu_watch_find(const struct gpu_watch *watch, const char *name); /* or NULL */

/* Both lend the message their strings, so send it at once. */
void gpu_watch_describe(struct gpu_watch *watch, Triga__NodeInfo *info, struct tg_arena *arena);
void gpu_watch_report(struct gpu_watch *watch, Triga__Report *report, struct tg_arena *arena);
