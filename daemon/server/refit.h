/* refit.h - keeps the cost model's trees up to date. */
#pragma once

#include "daemon/server/scheduler.h"
#include "proto/cost.pb-c.h"

/* The serving model and how well it has done lately. All of it is in the arena. */
Triga__CostModelStatus *refit_describe(const struct scheduler *scheduler, struct tg_arena *arena);
