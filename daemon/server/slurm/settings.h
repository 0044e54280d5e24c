/* settings.h - the limits within which trigad may ask Slurm for nodes. */
#pragma once

#include "common/options.h"
#include "policies/shape.h"

enum {
    SLURM_FIRST_OPTION = 700,
    SLURM_LAST_OPTION = 719,
    SLURM_MAX_WORDS = 32,
};

struct slurm_words {
    const char *items[SLURM_MAX_WORDS];
    size_t count;
};

/* The strings are borrowed. */
struct slurm_settings {
    uint32_t most;         /* allocations at once, pending ones included; 0 leaves Slurm alone */
    const char *partition; /* or NULL */
    struct shape shape;    /* of one allocation, in whole CPUs and GPUs */
    double length_s;
    double idle_s;
    double poll_s;
    const char *agent; /* NULL for the one beside trigad */
    struct slurm_words sbatch_arguments;
    struct slurm_words agent_arguments;
    bool states_most;
    bool states_more; /* any of the other options */
};

extern const struct slurm_settings slurm_default_settings;
extern const struct tg_option slurm_options[];
tg_option_handler slurm_take_option; /* The context is the settings. */
int slurm_check_settings(const struct slurm_settings *settings, struct tg_error *err);

/* How long an allocation's node offers to work. The rest is for starting, and for last results. */
double slurm_lifetime_s(const struct slurm_settings *settings);
