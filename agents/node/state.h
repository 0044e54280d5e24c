/* state.h - the agent's folder as a whole; layout.h says what is in it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/arena.h"

struct state {
    char *root; /* absolute */
    char *epoch;
    int epoch_fd;
};

/* Claims the folder for this process, creating it if need be. After a reboot, when nothing that
 * was left unsynced can be trusted, it starts empty and with a new epoch. A folder that a
 * newer version has used is refused untouched. */
int state_init(struct state *state, const char *folder, struct tg_error *err);

/* Lets other accounts through to the work folders that they are given, and nowhere else. */
int state_admit_accounts(const struct state *state, struct tg_error *err);

bool state_is_deleted(const struct state *state);

/* The names in one of the state's folders, ending with NULL; in the arena. */
char **state_list(const char *root, const char *folder, struct tg_arena *arena);

/* Removes the logs, outputs and work folders that have no journal. */
void state_sweep(const char *root);

uint64_t state_random(void);
