#include "agents/node/cuda_watch.h"

#include <inttypes.h>

#include "agents/devices/cuda.h"
#include "agents/devices/health.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "proto/message.h"

enum {
    SELF_TEST_LIMIT_S = 300, /* The first has the driver compile the kernels. */
    RETRY_AFTER_S = 600,
};

struct trial {
    char device[DEVICE_TYPE_BYTES + 16];
    char cuda_name[NVML_TEXT_BYTES];
    struct tg_error failure; /* Its message is empty if the GPU passed. */
    double ended_s;
};

struct cuda_watch {
    const device_list *declared;
    const struct gpu_watch *found;
    struct errands *errands;
    struct observer observer;
    struct errand errand;
    struct trial running; /* the errand's */
    TG_ARRAY(struct trial) trials;
};

static struct trial *find_trial(const struct cuda_watch *watch, const char *device)
{
    TG_FOREACH (trial, &watch->trials)
        if (strcmp(trial->device, device) == 0)
            return trial;
    return NULL;
}

static void run_trial(struct errand *errand)
{
    struct trial *trial = &TG_CONTAINER(errand, struct cuda_watch, errand)->running;
    char *program = tg_sibling_program("triga-worker");
    char *arguments[] = {program, "self-test", "--gpu", trial->cuda_name, NULL};
    health_run(arguments, SELF_TEST_LIMIT_S, &trial->failure);
    free(program);
}

static void finish_trial(struct errand *errand)
{
    struct cuda_watch *watch = TG_CONTAINER(errand, struct cuda_watch, errand);
    struct trial *trial = &watch->running;
    struct trial *earlier = find_trial(watch, trial->device);
    bool is_news = !earlier || strcmp(earlier->failure.message, trial->failure.message) != 0;
    trial->ended_s = tg_monotonic_s();
    if (earlier)
        *earlier = *trial;
    else
        TG_PUSH(&watch->trials, *trial);

    if (is_news && trial->failure.message[0])
        tg_log_warning("%s failed its self-test: %s", trial->device, trial->failure.message);
    else if (is_news)
        tg_log_info("%s passed its self-test", trial->device);
    if (is_news)
        watch->observer.changed(watch->observer.context);
    cuda_watch_tend(watch);
}

static void start_if_due(struct cuda_watch *watch, const char *device, const char *cuda_name,
                         bool may_retry)
{
    const struct trial *earlier = find_trial(watch, device);
    bool is_due = !earlier || (may_retry && earlier->failure.message[0] &&
                               tg_monotonic_s() > earlier->ended_s + RETRY_AFTER_S);
    if (!is_due || watch->errand.runner)
        return;
    watch->running = (struct trial){0};
    snprintf(watch->running.device, sizeof watch->running.device, "%s", device);
    snprintf(watch->running.cuda_name, sizeof watch->running.cuda_name, "%s", cuda_name);
    errand_start(watch->errands, &watch->errand);
}

/* A test takes memory, so it is repeated only on a GPU that is known to be nearly empty. */
void cuda_watch_tend(struct cuda_watch *watch)
{
    TG_FOREACH (device, watch->declared) {
        char index[16];
        snprintf(index, sizeof index, "%" PRIu32, device->index);
        if (strcmp(device->type, "gpu") == 0 && !device->simulated)
            start_if_due(watch, device->name, index, false);
    }
    if (!watch->found)
        return;
    const struct gpu_list *list = gpu_watch_list(watch->found);
    TG_FOREACH (gpu, &list->gpus)
        if (!gpu->reading.fault[0])
            start_if_due(watch, gpu->name, gpu->cuda_name,
                         gpu->reading.used_bytes <= (double)list->tolerance_bytes);
}

struct cuda_watch *cuda_watch_create(const device_list *declared, const struct gpu_watch *found,
                                     struct errands *errands, struct observer observer)
{
    struct cuda_watch *watch = TG_NEW(struct cuda_watch);
    watch->declared = declared;
    watch->found = found;
    watch->errands = errands;
    watch->observer = observer;
    watch->errand = (struct errand){.run = run_trial, .done = finish_trial};
    cuda_watch_tend(watch);
    return watch;
}

/* NULL if there is none. */
static char *objection_to(const struct cuda_watch *watch, const Triga__Device *device,
                          struct tg_arena *arena)
{
    const struct trial *trial = find_trial(watch, device->name);
    if (!trial)
        return tg_arena_format(arena, "%s awaits its self-test", device->name);
    if (!trial->failure.message[0])
        return NULL;
    return tg_arena_format(arena, "%s failed its self-test: %s", device->name,
                           trial->failure.message);
}

/* An unhealthy GPU gets no work, so it has no say. A simulated one is none that CUDA knows. */
void cuda_watch_describe(const struct cuda_watch *watch, Triga__NodeInfo *info,
                         struct tg_arena *arena)
{
    bool has_passed = false;
    bool has_objection = false;
    for (size_t i = 0; i < info->n_devices; i++) {
        const Triga__Device *device = info->devices[i];
        if (strcmp(device->type, "gpu") != 0 || device->simulated)
            continue;
        char *objection = objection_to(watch, device, arena);
        has_passed |= !objection;
        if (!objection || device->fault[0] || has_objection)
            continue;
        has_objection = true;
        Triga__WithheldLabel *withheld = message_new(arena, &triga__withheld_label__descriptor);
        withheld->label = CUDA_LABEL;
        withheld->reason = tg_arena_format(arena, "its GPUs run no models, since %s", objection);
        MESSAGE_ADD(arena, info, withheld, withheld);
    }
    if (has_passed && !has_objection)
        MESSAGE_ADD(arena, info, labels, CUDA_LABEL);
}
