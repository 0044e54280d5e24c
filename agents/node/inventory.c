#include "agents/node/inventory.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/statvfs.h>

#include "agents/devices/health.h"
#include "agents/node/cuda_watch.h"
#include "agents/node/pinning.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"

enum {
    FULL_DISK_BYTES = 1 << 20
};

struct health {
    struct errand errand;
    struct inventory *inventory;
    const struct device *device;
    struct tg_error found; /* by the probe; its message is empty if all is well */
    struct tg_error known;
    double due_s;
    bool suspected; /* since the probe that is under way began */
};

struct inventory {
    const struct settings *settings;
    struct errands *errands;
    struct observer observer;
    struct health *healths; /* in the order of the declared devices */
    struct gpu_watch *gpus;
    struct cuda_watch *cuda;
    struct pinning *pinning; /* NULL until a GPU has been granted */
    const char *root;
    bool disk_is_full; /* as last seen */
};

static void probe(struct errand *errand)
{
    struct health *health = TG_CONTAINER(errand, struct health, errand);
    if (health_probe(health->device, &health->found) == 0)
        health->found.message[0] = '\0';
}

/* Returns true if the finding is news. */
static bool take_finding(struct health *health)
{
    health->due_s = health->suspected ? 0 : tg_monotonic_s() + health->device->check_every_s;
    if (strcmp(health->found.message, health->known.message) == 0)
        return false;
    health->known = health->found;
    if (health->known.message[0])
        tg_log_warning("%s is unhealthy: %s", health->device->name, health->known.message);
    else
        tg_log_info("%s is healthy again", health->device->name);
    return true;
}

static void finish_probe(struct errand *errand)
{
    struct health *health = TG_CONTAINER(errand, struct health, errand);
    if (take_finding(health))
        health->inventory->observer.changed(health->inventory->observer.context);
}

static void start_probe(struct health *health)
{
    if (!health->device->check || health->errand.runner)
        return;
    health->suspected = false;
    errand_start(health->inventory->errands, &health->errand);
}

struct inventory *inventory_create(const struct settings *settings, const char *root,
                                   struct errands *errands, struct observer observer)
{
    struct inventory *inventory = TG_NEW(struct inventory);
    *inventory = (struct inventory){
        .settings = settings,
        .errands = errands,
        .root = root,
        .observer = observer,
        .healths = tg_calloc(settings->devices.count, sizeof(struct health)),
        .gpus = gpu_watch_create(&settings->gpus, root, errands, observer),
    };
    for (size_t i = 0; i < settings->devices.count; i++) {
        struct health *health = &inventory->healths[i];
        health->errand.run = probe;
        health->errand.done = finish_probe;
        health->inventory = inventory;
        health->device = &settings->devices.items[i];
        probe(&health->errand);
        take_finding(health);
    }
    inventory->cuda = cuda_watch_create(&settings->devices, inventory->gpus, errands, observer);
    return inventory;
}

bool inventory_disk_is_full(struct inventory *inventory)
{
    struct statvfs disk;
    bool is_full = statvfs(inventory->root, &disk) == 0 && disk.f_blocks > 0 &&
                   ((uint64_t)disk.f_bavail * disk.f_frsize < FULL_DISK_BYTES ||
                    (disk.f_files > 0 && disk.f_favail == 0));
    if (is_full == inventory->disk_is_full)
        return is_full;
    if (is_full)
        tg_log_warning("the disk of %s is full, so this node takes no new work", inventory->root);
    else
        tg_log_info("the disk has room again");
    inventory->disk_is_full = is_full;
    inventory->observer.changed(inventory->observer.context);
    return is_full;
}

void inventory_tend(struct inventory *inventory)
{
    inventory_disk_is_full(inventory);
    cuda_watch_tend(inventory->cuda);
    for (size_t i = 0; i < inventory->settings->devices.count; i++)
        if (tg_monotonic_s() >= inventory->healths[i].due_s)
            start_probe(&inventory->healths[i]);
}

void inventory_suspect(struct inventory *inventory, const char *device)
{
    if (gpu_watch_find(inventory->gpus, device))
        gpu_watch_look_now(inventory->gpus);
    const struct device *found = device_find(&inventory->settings->devices, device);
    if (!found)
        return;
    struct health *health = &inventory->healths[found - inventory->settings->devices.items];
    health->suspected = true;
    start_probe(health);
}

static Triga__Device *describe_device(const struct health *health, struct tg_arena *arena)
{
    const struct device *device = health->device;
    Triga__Device *message = message_new(arena, &triga__device__descriptor);
    message->name = (char *)device->name;
    message->type = (char *)device->type;
    message->model = (char *)device->model;
    message->memory_bytes = device->memory_bytes;
    message->simulated = device->simulated;
    message->fault = (char *)health->known.message;
    message->speed = device->speed;
    message->watts = device->watts;
    return message;
}

Triga__NodeInfo *inventory_describe(const struct inventory *inventory, struct tg_arena *arena)
{
    const struct settings *settings = inventory->settings;
    Triga__NodeInfo *info = message_new(arena, &triga__node_info__descriptor);
    info->name = (char *)settings->name;
    info->cpu_model = (char *)settings->cpu.model;
    info->cpus = settings->cpu.count;
    info->cpu_watts = settings->cpu_watts;
    info->memory_bytes = settings->cpu.memory_bytes;
    TG_FOREACH (label, &settings->labels)
        MESSAGE_ADD(arena, info, labels, *label);
    info->version = TRIGA_VERSION;
    info->disk_is_full = inventory->disk_is_full;
    for (size_t i = 0; i < settings->devices.count; i++)
        MESSAGE_ADD(arena, info, devices, describe_device(&inventory->healths[i], arena));
    gpu_watch_describe(inventory->gpus, info, arena);
    cuda_watch_describe(inventory->cuda, info, arena);
    tenure_describe(&settings->tenure, info);
    return info;
}

void inventory_report(const struct inventory *inventory, Triga__Report *report,
                      struct tg_arena *arena)
{
    gpu_watch_report(inventory->gpus, report, arena);
}

char *inventory_gpus(const struct inventory *inventory, const Triga__Start *start,
                     struct tg_arena *arena, struct tg_error *err)
{
    char *gpus = tg_arena_strdup(arena, "");
    for (size_t i = 0; i < start->n_grants; i++) {
        const char *name = start->grants[i]->device;
        const struct device *device = device_find(&inventory->settings->devices, name);
        const struct gpu *found = gpu_watch_find(inventory->gpus, name);
        if (!device && !found) {
            tg_error_set(err, ENODEV, "this node no longer has the device %s", name);
            return NULL;
        }
        if (found)
            gpus = tg_arena_format(arena, "%s%s%s", gpus, gpus[0] ? "," : "", found->cuda_name);
        else if (strcmp(device->type, "gpu") == 0)
            gpus = tg_arena_format(arena, "%s%s%" PRIu32, gpus, gpus[0] ? "," : "", device->index);
    }
    return gpus;
}

char **inventory_gpu_files(const struct inventory *inventory, const Triga__Start *start,
                           struct tg_arena *arena)
{
    char **files = tg_arena_calloc(arena, start->n_grants + 1, sizeof *files);
    for (size_t i = 0; strcmp(start->device_type, "gpu") == 0 && i < start->n_grants; i++) {
        const struct gpu *found = gpu_watch_find(inventory->gpus, start->grants[i]->device);
        if (!found || !found->reading.file[0])
            return NULL;
        files[i] = tg_arena_strdup(arena, found->reading.file);
    }
    return files;
}

void inventory_pin(struct inventory *inventory, Triga__Assignment *assignment,
                   struct tg_arena *arena)
{
    const Triga__Start *start = assignment->start;
    if (start->n_grants == 0 || !gpu_watch_find(inventory->gpus, start->grants[0]->device))
        return;
    if (!inventory->pinning)
        inventory->pinning = pinning_create();
    pinning_choose(inventory->pinning, gpu_watch_list(inventory->gpus), assignment, arena);
}
