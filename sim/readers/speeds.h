/* speeds.h - Gavel's table of measured speeds: table[model][job]["null"], in steps per second. */
#pragma once

#include <stdint.h>

#include "sim/trace.h"

struct speed_table;

/* With a NULL path, looks in the trace's folder and the one above. */
struct speed_table *speed_table_read(const char *path, const char *trace_path,
                                     struct tg_error *err);
void speed_table_destroy(struct speed_table *table); /* Accepts NULL. */

/* Fills in the runs, fastest model first, and the time on the first that can run the job. Returns
 * false if none can. */
bool speed_table_time(const struct speed_table *table, const char *job_type, uint32_t gpus,
                      double steps, struct tg_arena *arena, struct trace_truth *truth);
