/* ranges.h - the text of --array, --sweep and --gang. They add to a spec that is being built in the
 * arena, and leave it to tasks_count() to judge the whole. */
#pragma once

#include "common/arena.h"
#include "proto/job.pb-c.h"

/* "1-100", "0-90:10" or "7,1-3": indices and ranges, in any order. Then "%4" limits how many tasks
 * run at once; it may stand alone, for a sweep. */
int ranges_add_array(Triga__JobSpec *spec, const char *text, struct tg_arena *arena,
                     struct tg_error *err);

/* "lr=1e-3,3e-4" or "seed=1-5,9". What is not a range of plain integers is text, in which "\,"
 * stands for a comma. */
int ranges_add_sweep(Triga__JobSpec *spec, const char *text, struct tg_arena *arena,
                     struct tg_error *err);

/* "4", or "2..8" for an elastic role. */
int ranges_set_members(Triga__Role *role, const char *text, struct tg_arena *arena,
                       struct tg_error *err);
