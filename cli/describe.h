/* describe.h - what the daemon knows of a job, as JSON and in words. Each JSON value is new, and
 * text is in the arena and not yet escaped. */
#pragma once

#include "common/arena.h"
#include "common/json.h"
#include "proto/client.pb-c.h"

json_t *describe_words_json(char *const *words, size_t count);
json_t *describe_status_json(const Triga__JobStatus *status);

/* `position` is in the line, from 1; 0 if it is not in it. `start_s` is from now, or NAN. */
json_t *describe_listed_json(const Triga__JobStatus *status, size_t position, double start_s);
json_t *describe_details_json(const Triga__JobDetails *details, const Triga__Target *target);

uint32_t describe_task_total(const Triga__JobStatus *status);
uint32_t describe_tasks_ended(const Triga__JobStatus *status);

/* As in "failed (timeout)", "2 done, 1 failed" and "simulated fpga". */
const char *describe_state(const Triga__JobStatus *status, struct tg_arena *arena);
const char *describe_tasks(const Triga__JobStatus *status, struct tg_arena *arena);
const char *describe_device(const Triga__JobStatus *status, struct tg_arena *arena);
const char *describe_values(const Triga__JobStatus *status, struct tg_arena *arena); /* "a=1 b=2" */

/* Its name, or else the start of its command. */
const char *describe_title(const Triga__JobStatus *status, struct tg_arena *arena);

/* Draws the job's progress bar; see progress.h. */
void describe_progress(const Triga__JobStatus *status);

/* Says on standard error how a target that is not done has ended. */
void describe_bad_end(const Triga__Target *target, const Triga__JobStatus *status);
