/* report.h - what the tasks of an infer or train job found, in the order of the tasks.
 *
 * A row is a JSON object: the task's `index`, `input` if it has one, `state`, `reason`, `error`
 * and `runtime_s`, and the keys of the worker's summary. */
#pragma once

#include "cli/cli.h"
#include "cli/target.h"
#include "common/input_list.h"
#include "proto/pages.h"

struct report_mean {
    double total;
    size_t count;
};

/* Set the first group of fields, of which the last three are optional, and zero the rest. */
struct report {
    uint64_t job;
    const Triga__JobSpec *spec;
    struct task_span unread;
    bool is_live; /* Rows are printed as they are read; under --json, only failures. */
    const struct tg_input_list *inputs;
    char *const *errors; /* by task: a cause that this process knows better than a node */

    json_t *rows; /* Those of inference may be very many, and are kept only for report_print(). */
    struct pages pages;
    bool has_failure;
    uint32_t first_failure;                           /* a task */
    struct report_mean runtime_s, cycles, core_share; /* of the tasks that are done */
    bool lacks_scores;                                /* An input was done, and gave no classes. */
    json_t *core_row; /* the latest of those that an FPGA's core ran, or a GPU in part */
};

/* Adds rows for the tasks that have ended; with `in_order`, only up to the first that has not. */
int report_read(struct report *report, struct cli *cli, bool in_order, struct tg_error *err);

/* Prints results on standard output, and failures on standard error. Not for a live report, nor
 * under --json. */
void report_print(const struct report *report);

/* Says on standard error what an FPGA's core did, if one ran. */
void report_print_core(const struct report *report);

/* Adds `results` and the keys of the job's kind to what `show` gives. */
void report_add_json(const struct report *report, json_t *job);

void report_fini(struct report *report);
