#include "common/service.h"

#include <stdarg.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "common/log.h"
#include "common/text.h"

enum {
    FEEDS_PER_TIMEOUT = 4
};

static void feed_watchdog(uv_timer_t *timer)
{
    (void)timer;
    sd_notify(0, "WATCHDOG=1");
}

static void on_hangup(uv_signal_t *handle, int number)
{
    struct tg_service *service = handle->data;
    (void)number;
    struct tg_error err;
    if (service->reload(service->context, &err) < 0)
        tg_log_warning("the old settings stay in force: %s", err.message);
}

void tg_service_start(struct tg_service *service, uv_loop_t *loop, tg_service_reloader *reload,
                      void *context)
{
    *service = (struct tg_service){.reload = reload, .context = context};
    uv_signal_init(loop, &service->hangup);
    service->hangup.data = service;
    uv_signal_start(&service->hangup, on_hangup, SIGHUP);

    uv_timer_init(loop, &service->watchdog);
    uint64_t timeout_us;
    if (sd_watchdog_enabled(0, &timeout_us) > 0)
        uv_timer_start(&service->watchdog, feed_watchdog, 0,
                       timeout_us / 1000 / FEEDS_PER_TIMEOUT + 1);
    sd_notify(0, "READY=1");
}

void tg_service_stop(struct tg_service *service)
{
    if (!service->reload)
        return;
    sd_notify(0, "STOPPING=1");
    uv_close((uv_handle_t *)&service->hangup, NULL);
    uv_close((uv_handle_t *)&service->watchdog, NULL);
}

void tg_service_set_status(const char *format, ...)
{
    char status[512];
    va_list args;
    va_start(args, format);
    vsnprintf(status, sizeof status, format, args);
    va_end(args);
    char *one_line = tg_text_printable(status);
    sd_notifyf(0, "STATUS=%s", one_line);
    free(one_line);
}
