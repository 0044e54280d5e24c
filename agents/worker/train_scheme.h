/* train_scheme.h - the options that spread a training job over a gang, and the roles they imply. */
#pragma once

#include <jansson.h>

#include "agents/rl/distributed/scheme.h"
#include "common/options.h"

enum {
    FIRST_SCHEME_OPTION = 500
};

extern const struct tg_option scheme_options[];

/* Zeroed, none has been given. */
struct scheme_request {
    struct scheme scheme; /* whole once it is settled */
    bool has_learners;
    bool has_actors;
    bool is_async;
    double link_timeout_s;
};

int scheme_take_option(struct scheme_request *request, int id, const char *value,
                       struct tg_error *err);

/* Judges the options together. */
int scheme_settle(struct scheme_request *request, struct tg_error *err);

/* Members, counting rank 0. */
uint32_t scheme_least_members(const struct scheme *scheme);
uint32_t scheme_most_members(const struct scheme *scheme);

const char *scheme_role(const struct scheme *scheme, uint32_t rank);

/* A new array, with each role's "name", "least" and "most". */
json_t *scheme_roles(const struct scheme *scheme);

/* Appends the options that a checkpoint depends on. */
void scheme_describe(const struct scheme *scheme, struct tg_buffer *text);
