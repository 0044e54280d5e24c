/* policy_forms.h - the option --as of `eval` and `train`: conversions of a policy, beside fp32. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "agents/rl/conversion.h"

/* A zeroed request asks for nothing. */
struct forms_request {
    bool wanted[FORM_COUNT];
    uint32_t ticks; /* 0 for the default */
};

#define FORMS_HELP "also score it as fixed, ternary, binary or spiking; a list, or all"
#define TICKS_HELP "that a spiking network runs for each action (default 32)"

int forms_parse(struct forms_request *request, const char *text, struct tg_error *err);
int forms_parse_ticks(struct forms_request *request, const char *text, struct tg_error *err);

static inline bool forms_are_wanted(const struct forms_request *request)
{
    return request->wanted[FORM_FP32];
}

/* Refuses a request that such a network cannot meet. */
int forms_check(const struct forms_request *request, enum network_activation activation,
                size_t hidden_layers, struct tg_error *err);

/* Plays each form of a checked request; `goal` is the return that solves the task. Returns a new
 * array, with an object for each, or NULL. */
json_t *forms_evaluate(const struct forms_request *request, const struct policy *policy,
                       const struct env_type *type, const struct evaluation_plan *plan, double goal,
                       struct tg_error *err);

void forms_print(const json_t *forms, FILE *out);
