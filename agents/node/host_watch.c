#include "agents/node/host_watch.h"

#include "agents/devices/host_reading.h"
#include "common/clock.h"
#include "common/macros.h"
#include "proto/progress.h"

static const double first_pause_s = 0.5; /* Use and power take two looks. */
static const double pause_s = 4.5;       /* Being tended each second, it looks every five. */

struct host_watch {
    struct errands *errands;
    struct observer observer;
    double look_due_s;

    struct errand errand;
    struct host_counters counters; /* These two are the errand's while it runs. */
    struct host_reading taken;

    struct host_reading reading;
    bool has_unreported;
};

static void look(struct errand *errand)
{
    struct host_watch *watch = TG_CONTAINER(errand, struct host_watch, errand);
    watch->taken = host_read("", &watch->counters, tg_monotonic_s());
}

static void finish_look(struct errand *errand)
{
    struct host_watch *watch = TG_CONTAINER(errand, struct host_watch, errand);
    watch->reading = watch->taken;
    watch->has_unreported = true;
    watch->observer.measured(watch->observer.context);
}

struct host_watch *host_watch_create(struct errands *errands, struct observer observer)
{
    struct host_watch *watch = TG_NEW(struct host_watch);
    watch->errands = errands;
    watch->observer = observer;
    watch->errand = (struct errand){.run = look, .done = finish_look};
    return watch;
}

void host_watch_tend(struct host_watch *watch)
{
    double now_s = tg_monotonic_s();
    if (watch->errand.runner || now_s < watch->look_due_s)
        return;
    watch->look_due_s = now_s + (watch->look_due_s > 0 ? pause_s : first_pause_s);
    errand_start(watch->errands, &watch->errand);
}

void host_watch_report(struct host_watch *watch, Triga__Report *report, struct tg_arena *arena)
{
    if (!watch->has_unreported)
        return;
    watch->has_unreported = false;
    Triga__Reading *reading = message_new(arena, &triga__reading__descriptor);
    reading->device = READING_HOST;
    reading->utilisation = watch->reading.utilisation;
    reading->used_memory_bytes = watch->reading.used_bytes;
    reading->power_w = watch->reading.power_w;
    reading->temperature_c = watch->reading.temperature_c;
    MESSAGE_ADD(arena, report, readings, reading);
}
