/* log.h - a service's own log, on standard error: one line for each call, whatever the
 * arguments hold. Where that is systemd's journal, which adds the time and the program itself, a
 * line starts with its priority instead. */
#pragma once

#include "common/error.h"

void tg_log_info(const char *format, ...) TG_PRINTF(1, 2);
void tg_log_warning(const char *format, ...) TG_PRINTF(1, 2);

/* For commands rather than services: "program: message", with no time. */
void tg_complain(const char *format, ...) TG_PRINTF(1, 2);
