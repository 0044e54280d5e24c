/* train_gang.h - one member's part in a training job that is a gang. */
#pragma once

#include "agents/worker/kind.h"
#include "agents/worker/train_options.h"

/* Trains, reports and saves, as a job that is no gang would. It borrows the learner. */
typedef json_t *train_fn(struct learner *learner, const struct train_options *options,
                         const struct worker_task *task, struct tg_error *err);

/* Rank 0 hands its learner to `train`. The others serve it until it ends, and their summary is only
 * their role. The environment is open. */
json_t *train_in_gang(const struct train_options *options, const struct worker_task *task,
                      train_fn *train, struct tg_error *err);
