/* train_options.h - the arguments of a training job. */
#pragma once

#include <jansson.h>

#include "agents/rl/learner.h"
#include "agents/worker/policy_forms.h"
#include "agents/worker/train_scheme.h"

struct train_options {
    const struct learner_type *algorithm;
    struct env_request env;
    struct learner_plan plan;
    struct hypers stated; /* the plan's, before the defaults were added */
    bool has_goal;
    double goal; /* NAN for none */
    double checkpoint_every_s;
    struct scheme_request gang;
    struct forms_request forms;

    /* Only for a run with no cluster. */
    bool is_alone;
    const char *out_folder; /* Both are borrowed, and NULL if not given. */
    const char *checkpoint_folder;
    bool json;
};

/* Arguments are as kind.h describes them. The last options are refused unless `alone`. */
int train_parse_options(int argc, char **argv, bool alone, struct train_options *options,
                        struct tg_error *err);

/* Borrows the name of the device's type, which may be "cpu". */
void train_choose_device(struct train_options *options, const char *type);

/* Completes the plan. The caller closes plan.env, unless this fails. */
int train_open_environment(struct train_options *options, struct tg_error *err);

/* Appends the arguments that make it the run that it is, however far it goes. Checkpoints hold
 * this text and are compared by it, so it may not change for options that exist. */
void train_describe_run(const struct train_options *options, struct tg_buffer *text);

/* A new object whose "options" lists those of a job, each with its "name", "value" and "help". */
json_t *train_describe_options(void);
