/* zynq.h - a real Zynq, through Linux: the registers and the interrupt are a UIO device, and the
 * buffer is u-dma-buf's. A design's overlay gives them these names.
 *
 * Every path is below `root`, which is "" but in tests. */
#pragma once

#include "agents/devices/fpga/board.h"
#include "agents/devices/sysfs.h"

#define ZYNQ_UIO_NAME "triga-core"
#define ZYNQ_BUFFER_NAME "triga-dma"

/* The folder of the FPGA Manager, for the caller to free; NULL if this is no Zynq. */
char *zynq_manager(const char *root);

struct sysfs_text zynq_model(const char *root); /* as the device tree names the board */
bool zynq_has_core(const char *root);           /* whether the UIO device exists */

/* Makes this process the one that offers the fabric, until it ends. False if another is. */
bool zynq_claim(const char *root);

/* Waits a bounded time for whoever is using or loading the fabric. Returns a descriptor that keeps
 * the others out until it is closed. */
int zynq_lock(const char *root, struct tg_error *err);

/* Takes the lock, and maps the design that is loaded. */
struct board *zynq_open(const char *root, struct tg_error *err);

/* These two are 0 if unknown. */
double zynq_clock_hz(const char *root);
double zynq_watts(const char *root); /* of the whole module */
