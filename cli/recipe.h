/* recipe.h - an infer or train job as a job file states it. The command of that name makes the
 * submission, so a file and a command line cannot come to differ. */
#pragma once

#include "cli/submission.h"

struct recipe {
    struct cli *cli;
    const char *path;
    const char *origin;            /* the path and the job's line, for errors */
    const struct job_entry *entry; /* its arguments are the command's own */
    const struct job_settings *settings;
    const struct job_settings *overrides;
    bool is_dry_run; /* so no file may be sent */
};

/* Hands over the options among the arguments, and then the settings. Returns the operands, which
 * end with NULL, and their count; or NULL. */
char **recipe_parse(const struct recipe *recipe, const struct tg_syntax *syntax,
                    tg_option_handler *take, void *context, int *count, struct tg_error *err);

/* These are in commands/. The submission has been checked, and lives in the arena; NULL on failure.
 */
struct submission *infer_from_recipe(const struct recipe *recipe, struct tg_error *err);
struct submission *train_from_recipe(const struct recipe *recipe, struct tg_error *err);
