/* attend.h - submitting an infer or train job and staying with it: progress, results as they
 * come, and at the end its files. Ctrl-C cancels the job. */
#pragma once

#include "cli/report.h"
#include "cli/submission.h"

/* Of the report, only `inputs` and `errors` need be set. Returns the command's exit status. */
int attend(struct submission *submission, struct report *report, struct tg_error *err);
