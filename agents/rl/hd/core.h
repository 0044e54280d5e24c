/* core.h - an integer model that lives on the HDQL core of a board.
 *
 * Each call does what its namesake in integer.h does. Those that return nothing of the model only
 * add to a program, which runs when an answer is needed, so a step of training costs one run.
 * Failures are those of driver.h: they may be an earlier call's, and leave the core fit only to be
 * closed. */
#pragma once

#include "agents/devices/fpga/driver.h"
#include "agents/rl/hd/integer.h"

extern const struct design hdql_design;

struct hdql_core;

/* As the RTL counted them, over the runs so far. */
struct hdql_counts {
    uint64_t cycles;
    uint64_t updates;
};

/* Fails with EINVAL if a model of this size would not fit. */
int hdql_core_check(const struct integer_settings *settings, struct tg_error *err);

/* Borrows the model, which must fit, and sends it. */
struct hdql_core *hdql_core_open(const struct board_spec *spec, struct integer_model *model,
                                 struct tg_error *err);
void hdql_core_close(struct hdql_core *core); /* Accepts NULL. */

/* Copy the borrowed model to the core, and its M and T back. */
int hdql_core_send(struct hdql_core *core, struct tg_error *err);
int hdql_core_fetch(struct hdql_core *core, struct tg_error *err);

int hdql_core_choose(struct hdql_core *core, const int16_t *state, struct integer_choice *choice,
                     struct tg_error *err);
int hdql_core_learn(struct hdql_core *core, const struct integer_transition *transition,
                    struct tg_error *err);
int hdql_core_refresh(struct hdql_core *core, struct tg_error *err);

struct hdql_counts hdql_core_counts(const struct hdql_core *core);
