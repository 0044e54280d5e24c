/* prometheus.h - metrics.db in Prometheus's text format. queries/prometheus.sql names the metrics.
 */
#pragma once

#include "common/error.h"

/* The caller frees the result. Fails with EIO. */
char *prometheus_text(const char *database, struct tg_error *err);
