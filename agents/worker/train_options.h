/* train_options.h - the arguments of a training job, checked and with defaults filled in. */
#pragma once

#include <jansson.h>

#include "agents/rl/learner.h"

struct train_options {
    const struct learner_type *algorithm;
    struct learner_plan plan;

    /* Only for a run with no cluster. */
    const char *out_folder; /* borrowed; NULL if not given */
    bool json;
};

/* Arguments are as kind.h describes them. --out and --json are refused unless `alone`. */
int train_parse_options(int argc, char **argv, bool alone, struct train_options *options,
                        struct tg_error *err);

/* A new object whose "options" lists those of a job, each with its "name", "value" and "help". */
json_t *train_describe_options(void);
