/* report.h - what the tasks of an infer or train job found, in the order of the tasks.
 *
 * A row is a JSON object: the task's `index`, `input` if it has one, `state`, `reason`, `error`
 * and `runtime_s`, and the keys of the worker's summary. */
#pragma once

#include "cli/cli.h"
#include "cli/target.h"

/* Set the first five fields, of which the last two may be NULL, and zero the rest. */
struct report {
    uint64_t job;
    const Triga__JobSpec *spec;
    struct task_span unread;
    const Triga__Manifest *inputs; /* fetched when it is needed */
    const char *const *errors;     /* by task: a cause that this process knows better than a node */

    json_t *rows;
    size_t printed;
};

/* Adds rows for the tasks that have ended; with `in_order`, only up to the first that has not. */
int report_read(struct report *report, struct cli *cli, bool in_order, struct tg_error *err);

/* Prints the rows that are new: results on standard output, failures on standard error. */
void report_print(struct report *report, bool only_failures);

/* Adds `results` and the keys of the job's kind to what `show` gives. */
void report_add_json(const struct report *report, json_t *job);

void report_fini(struct report *report);
