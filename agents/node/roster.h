/* roster.h - all the attempts that this node knows, as the daemon sees them. */
#pragma once

#include "agents/node/attempt.h"

struct roster {
    const struct attempt_services *services;
    struct attempt *attempts;

    /* Making and removing files waits a moment, so as not to take a CPU from a short job's path. */
    struct attempt *spare;
    struct attempt *finished;
    uv_timer_t tidying;
};

/* Adopts what earlier agents left. */
int roster_init(struct roster *roster, uv_loop_t *loop, const struct attempt_services *services,
                struct tg_error *err);

/* Only the attempts that the daemon has yet to hear the end of stay for the next agent. */
void roster_leave(struct roster *roster);

/* Whether an attempt that has not ended was granted the FPGA board. */
bool roster_has_board(const struct roster *roster);

void roster_obey(struct roster *roster, const Triga__Orders *orders);

/* Lists every attempt, and will report again whatever was not acknowledged. */
void roster_join(struct roster *roster, Triga__Join *join, struct tg_arena *arena);

/* The report borrows from the attempts, so send it at once. At most one may be unanswered. */
void roster_fill(struct roster *roster, Triga__Report *report, struct tg_arena *arena);
void roster_acknowledge(struct roster *roster);
