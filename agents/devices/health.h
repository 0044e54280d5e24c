/* health.h - asking a device's check program whether the device works.
 *
 * The program gets the device's name and index as arguments, and exits with 0 if all is well.
 * Otherwise the first line that it prints is the reason. */
#pragma once

#include "agents/devices/device.h"

/* Fails, with the reason as the message, if the device is unhealthy. Blocks for little more than
 * the device's time-out, even if the program cannot be killed. Any thread may call it. */
int health_probe(const struct device *device, struct tg_error *err);

/* The same for any program. The arguments start with its path, and end with NULL. */
int health_run(char *const *arguments, double timeout_s, struct tg_error *err);
