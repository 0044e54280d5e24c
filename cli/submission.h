/* submission.h - a job as run, submit, infer and train put it together from their common options.
 * All of it lives in the cli's arena. */
#pragma once

#include "cli/cli.h"
#include "cli/job_file.h"
#include "cli/upload.h"

struct submission {
    struct cli *cli;
    Triga__JobSpec spec;
    uint32_t task_count; /* set by submission_check() */
    bool spread;

    size_t n_input_paths;
    const char **input_paths;
    struct upload inputs; /* for the job's folder; the paths join it when the job is sent */

    const char *bitstream; /* Either may be NULL. */
    const char *overlay;
};

/* submission_options.c. Their ids are 100 and up. The handler's context is the submission. */
extern const struct tg_option submission_options[];
tg_option_handler submission_take_option;
const struct tg_option *submission_find_option(const char *name); /* It must exist. */

/* A group of those with these names, which end with NULL. */
const struct tg_option *submission_pick_options(const char *const *names, struct tg_arena *arena);

/* Takes the settings of the file at `path`, which may both be NULL, and then the command line's.
 * Those replace the file's for the same option, except that variables and parents add up. */
int submission_apply(struct submission *submission, const char *path,
                     const struct job_settings *settings, const struct job_settings *overrides,
                     struct tg_error *err);

/* The same, for a command that takes options with a handler of its own. */
int submission_hand_over(const char *path, const struct job_settings *settings,
                         const struct job_settings *overrides, tg_option_handler *take,
                         void *context, struct tg_error *err);

void submission_init(struct submission *submission, struct cli *cli, Triga__JobSpec__Kind kind);
void submission_add_argument(struct submission *submission, const char *argument);

/* Adds the argument --NAME=VALUE, or --NAME if the value is NULL. */
void submission_add_option(struct submission *submission, const char *name, const char *value);

/* Judges the options together, once they have all been taken. */
int submission_check(struct submission *submission, struct tg_error *err);

/* Sends the files. Ctrl-C may still end the process here, since there is no job yet. */
int submission_stage(struct submission *submission, struct tg_error *err);

/* Returns the job's id, or 0. Prints the daemon's warnings, and makes the cli's result the id. */
uint64_t submission_send(struct submission *submission, struct tg_error *err);

/* Stages and sends, and prints the id alone. */
int submission_detach(struct submission *submission, struct tg_error *err);
