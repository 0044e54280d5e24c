/* service.h - a service's dealings with whoever runs it: SIGHUP, and systemd's readiness, status
 * and watchdog. Without systemd only the signal is left. Link with -luv and -lsystemd. */
#pragma once

#include <uv.h>

#include "common/error.h"

/* Returns -1 if it has changed nothing. */
typedef int tg_service_reloader(void *context, struct tg_error *err);

struct tg_service {
    uv_signal_t hangup;
    uv_timer_t watchdog; /* fed from the loop, so that a stuck loop is noticed */
    tg_service_reloader *reload;
    void *context;
};

/* Says that the service is ready. */
void tg_service_start(struct tg_service *service, uv_loop_t *loop, tg_service_reloader *reload,
                      void *context);
void tg_service_stop(struct tg_service *service); /* Accepts a zeroed one. The loop must run on. */

/* The line that `systemctl status` shows. */
void tg_service_set_status(const char *format, ...) TG_PRINTF(1, 2);
