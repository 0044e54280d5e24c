#include "agents/node/gpu_watch.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "agents/devices/gpu_filter.h"
#include "agents/node/layout.h"
#include "agents/node/tree.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"

static const double longest_first_wait_s = 10;

struct gpu_watch {
    const struct gpu_settings *settings;
    const char *root;
    struct errands *errands;
    struct observer observer;
    uv_timer_t timer; /* for the next look, or for giving up on this one */

    struct errand errand;
    struct gpu_surveyor surveyor; /* These two are the errand's until `has_survey`. */
    struct gpu_survey survey;
    atomic_bool has_survey;

    struct gpu_list list;
    struct tg_error trouble;
    struct tg_buffer described; /* a packed NodeInfo, to tell what is news */
    bool has_unreported;
    bool is_pointless; /* This machine has no NVIDIA driver. */
};

/* Whatever a task starts carries its shepherd's mark, and each shepherd of ours has a socket. */
static bool is_ours(const void *context, pid_t pid)
{
    const struct gpu_watch *watch = context;
    struct tg_arena arena = {0};
    uint32_t mark = tree_mark_of(pid);
    bool found = mark && access(layout_socket(watch->root, mark, &arena), F_OK) == 0;
    tg_arena_fini(&arena);
    return found;
}

static void add_gpus(const struct gpu_watch *watch, Triga__NodeInfo *info, struct tg_arena *arena)
{
    info->probe_fault = (char *)watch->trouble.message;
    TG_FOREACH (gpu, &watch->list.gpus) {
        Triga__Device *device = message_new(arena, &triga__device__descriptor);
        device->name = gpu->name;
        device->type = "gpu";
        device->model = gpu->reading.model[0] ? gpu->reading.model : "gpu";
        device->uuid = gpu->reading.uuid;
        device->memory_bytes = gpu->reading.memory_bytes;
        device->multiprocessors = gpu->reading.multiprocessors;
        device->foreign_memory_bytes = gpu->foreign_bytes;
        device->fault = gpu->reading.fault;
        MESSAGE_ADD(arena, info, devices, device);
    }
}

static bool description_has_changed(struct gpu_watch *watch)
{
    struct tg_arena arena = {0};
    struct tg_buffer packed = {0};
    Triga__NodeInfo info = TRIGA__NODE_INFO__INIT;
    add_gpus(watch, &info, &arena);
    message_pack(&packed, &info);
    tg_arena_fini(&arena);
    bool differs =
        packed.size != watch->described.size ||
        memcmp(tg_buffer_text(&packed), tg_buffer_text(&watch->described), packed.size) != 0;
    tg_buffer_fini(&watch->described);
    watch->described = packed;
    return differs;
}

static void load_numbers(struct gpu_watch *watch)
{
    struct tg_arena arena = {0};
    const char *path = layout_gpu_numbers(watch->root, &arena);
    struct tg_buffer text = {0};
    struct tg_error missing;
    if (tg_read_file(path, TG_MIB, &text, &missing) == 0)
        gpu_list_load(&watch->list, tg_buffer_text(&text));
    tg_buffer_fini(&text);
    tg_arena_fini(&arena);
}

static void save_numbers(const struct gpu_watch *watch)
{
    struct tg_arena arena = {0};
    const char *path = layout_gpu_numbers(watch->root, &arena);
    struct tg_buffer text = {0};
    struct tg_error err;
    gpu_list_save(&watch->list, &text);
    if (tg_replace_file(path, text.data, text.size, 0600, &err) < 0)
        tg_log_warning("%s", err.message);
    tg_buffer_fini(&text);
    tg_arena_fini(&arena);
}

static void explain_no_gpus(struct gpu_watch *watch, const struct gpu_survey *survey)
{
    bool has_slices = false;
    TG_FOREACH (card, &survey->cards)
        has_slices |= !card->is_split || card->slices.count > 0;
    if (has_slices)
        tg_error_set(&watch->trouble, ENODEV,
                     "no GPU is allowed by both --gpus and CUDA_VISIBLE_DEVICES");
    else if (survey->cards.count > 0)
        tg_error_set(&watch->trouble, ENODEV, "MIG is on, but there are no slices; create some");
    else
        tg_error_set(&watch->trouble, ENODEV, "NVML lists no GPU that the agent may use");
}

static void take_survey(struct gpu_watch *watch, const struct gpu_survey *survey)
{
    size_t numbered = watch->list.numbers.count;
    gpu_list_update(&watch->list, survey);
    if (watch->list.numbers.count > numbered)
        save_numbers(watch);
    watch->has_unreported = true;

    struct tg_error before = watch->trouble;
    watch->trouble = survey->trouble;
    if (!watch->trouble.code && watch->list.gpus.count == 0)
        explain_no_gpus(watch, survey);
    watch->is_pointless = survey->trouble.code == ENOENT && !watch->settings->allowed &&
                          access("/proc/driver/nvidia", F_OK) != 0;
    if (watch->is_pointless)
        watch->trouble = (struct tg_error){0};
    else if (watch->trouble.code && strcmp(before.message, watch->trouble.message) != 0)
        tg_log_warning("%s", watch->trouble.message);
}

static void take_silence(struct gpu_watch *watch, double waited_s)
{
    struct gpu_survey silence = {0};
    tg_error_set(&silence.trouble, ETIMEDOUT, "NVML has not answered for over %s",
                 tg_duration_text(waited_s).text);
    take_survey(watch, &silence);
}

static void tell(struct gpu_watch *watch)
{
    if (description_has_changed(watch))
        watch->observer.changed(watch->observer.context);
    else if (watch->list.gpus.count > 0)
        watch->observer.measured(watch->observer.context);
}

static void give_up(uv_timer_t *timer)
{
    struct gpu_watch *watch = timer->data;
    if (watch->has_survey)
        return; /* The loop was held up, and the errand's end is next. */
    take_silence(watch, watch->settings->timeout_s);
    tell(watch);
}

void gpu_watch_look_now(struct gpu_watch *watch)
{
    if (!watch || watch->errand.runner || watch->is_pointless)
        return;
    watch->has_survey = false;
    errand_start(watch->errands, &watch->errand);
    uv_timer_start(&watch->timer, give_up, (uint64_t)(watch->settings->timeout_s * 1000), 0);
}

static void look_again(uv_timer_t *timer)
{
    gpu_watch_look_now(timer->data);
}

static void look(struct errand *errand)
{
    struct gpu_watch *watch = TG_CONTAINER(errand, struct gpu_watch, errand);
    watch->survey = gpu_survey_take(&watch->surveyor);
    watch->has_survey = true;
}

static void finish_look(struct errand *errand)
{
    struct gpu_watch *watch = TG_CONTAINER(errand, struct gpu_watch, errand);
    take_survey(watch, &watch->survey);
    gpu_survey_fini(&watch->survey);
    uv_timer_start(&watch->timer, look_again, (uint64_t)(watch->settings->every_s * 1000), 0);
    tell(watch);
}

static void await_first_look(struct gpu_watch *watch)
{
    double wait_s = fmin(watch->settings->timeout_s, longest_first_wait_s);
    double until_s = tg_monotonic_s() + wait_s;
    while (!watch->has_survey && tg_monotonic_s() < until_s)
        usleep(500);
    if (watch->has_survey)
        take_survey(watch, &watch->survey);
    else
        take_silence(watch, wait_s);
    description_has_changed(watch);
}

struct gpu_watch *gpu_watch_create(const struct gpu_settings *settings, const char *root,
                                   struct errands *errands, struct observer observer)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (gpu_filter_is_empty(settings->allowed) ||
        (gpu_filter_is_empty(visible) && !settings->allowed))
        return NULL;
    struct gpu_watch *watch = TG_NEW(struct gpu_watch);
    watch->settings = settings;
    watch->root = root;
    watch->errands = errands;
    watch->observer = observer;
    watch->errand.run = look;
    watch->errand.done = finish_look;
    watch->surveyor.reader.is_ours = is_ours;
    watch->surveyor.reader.context = watch;
    watch->list.allowed = settings->allowed;
    watch->list.visible = visible;
    watch->list.tolerance_bytes = settings->tolerance_bytes;
    load_numbers(watch);

    uv_timer_init(uv_default_loop(), &watch->timer);
    watch->timer.data = watch;
    gpu_watch_look_now(watch);
    await_first_look(watch);
    return watch;
}

const struct gpu_list *gpu_watch_list(const struct gpu_watch *watch)
{
    return &watch->list;
}

const struct gpu *gpu_watch_find(const struct gpu_watch *watch, const char *name)
{
    return watch ? gpu_list_find(&watch->list, name) : NULL;
}

void gpu_watch_describe(struct gpu_watch *watch, Triga__NodeInfo *info, struct tg_arena *arena)
{
    if (!watch)
        return;
    add_gpus(watch, info, arena);
    watch->has_unreported = true; /* This may be for a daemon that has just started. */
}

void gpu_watch_report(struct gpu_watch *watch, Triga__Report *report, struct tg_arena *arena)
{
    if (!watch || !watch->has_unreported)
        return;
    watch->has_unreported = false;
    TG_FOREACH (gpu, &watch->list.gpus) {
        Triga__Reading *reading = message_new(arena, &triga__reading__descriptor);
        reading->device = gpu->name;
        reading->utilisation = gpu->reading.utilisation;
        reading->used_memory_bytes = gpu->reading.used_bytes;
        reading->power_w = gpu->reading.power_w;
        reading->temperature_c = gpu->reading.temperature_c;
        MESSAGE_ADD(arena, report, readings, reading);
    }
}
