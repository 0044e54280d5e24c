#include "cli/report.h"

#include <math.h>
#include <string.h>

#include "cli/long_list.h"
#include "cli/progress.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/status.h"
#include "proto/summary.h"
#include "proto/tasks.h"
#include "proto/transfer.h"

static const char *const training_keys[] = {"steps",  "steps_per_s",       "mean_return",
                                            "solved", "cycles_per_update", "forms"};

static bool is_inference(const struct report *report)
{
    return report->spec->kind == TRIGA__JOB_SPEC__KIND__INFER;
}

static const char *error_of(const struct report *report, uint32_t task,
                            const Triga__ResultList__Result *result)
{
    if (result->state != TRIGA__STATE__FAILED)
        return NULL;
    if (report->errors && report->errors[task])
        return report->errors[task];
    return result->end && result->end->message.len > 0 ? bytes_text(result->end->message)
                                                       : result->reason;
}

static json_t *sweep_json(const Triga__JobSpec *spec, uint32_t task)
{
    struct tg_arena arena = {0};
    json_t *values = json_object();
    for (size_t i = 0; i < spec->n_sweeps; i++)
        json_object_set_new(values, spec->sweeps[i]->name,
                            tg_json_text(tasks_sweep_value(spec, task, i, &arena)));
    tg_arena_fini(&arena);
    return values;
}

static json_t *make_row(const struct report *report, uint32_t task, const char *input,
                        const Triga__ResultList__Result *result)
{
    json_t *row = json_object();
    json_object_set_new(row, "index", json_integer(tasks_label(report->spec, task)));
    if (input)
        json_object_set_new(row, "input", tg_json_text(input));
    if (report->spec->n_sweeps > 0)
        json_object_set_new(row, "sweep", sweep_json(report->spec, task));
    json_object_set_new(row, "state", json_string(status_state_name(result->state)));
    json_object_set_new(row, "reason", tg_json_text(result->reason));
    json_object_set_new(row, "error", tg_json_text(error_of(report, task, result)));
    json_object_set_new(row, "node", tg_json_text(result->end ? result->node : NULL));
    json_object_set_new(row, "device", tg_json_text(result->end ? result->device : NULL));
    json_object_set_new(row, "runtime_s", tg_json_real(result->end ? result->end->runtime_s : NAN));

    json_t *summary = result->end ? json_loads(result->end->summary, 0, NULL) : NULL;
    json_object_update_missing(row, summary);
    json_decref(summary);
    return row;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* "cat.png: ", or "12.3 seed=4: ", or nothing for the only task of a job. */
static void name_row(struct tg_buffer *line, const struct report *report, const json_t *row)
{
    if (*text_at(row, "input")) {
        tg_buffer_printf(line, "%s: ", text_at(row, "input"));
    } else if (target_job_size(report->spec) > 1) {
        tg_buffer_printf(line, "%ju.%.0f", (uintmax_t)report->job, number_at(row, "index"));
        const char *name;
        const json_t *value;
        json_object_foreach (json_object_get(row, "sweep"), name, value)
            tg_buffer_printf(line, " %s=%s", name, json_string_value(value));
        tg_buffer_printf(line, ": ");
    }
}

static void describe_training(struct tg_buffer *line, const json_t *row)
{
    tg_buffer_printf(line, "%s after %.0f steps",
                     json_is_true(json_object_get(row, "solved")) ? "solved" : "not solved",
                     number_at(row, "steps"));
    if (isfinite(number_at(row, "mean_return")))
        tg_buffer_printf(line, ", with a mean return of %.1f", number_at(row, "mean_return"));
    tg_buffer_printf(line, " (%.0f steps/s", number_at(row, "steps_per_s"));
    if (isfinite(number_at(row, "cycles_per_update")))
        tg_buffer_printf(line, ", %.0f FPGA cycles an update", number_at(row, "cycles_per_update"));
    tg_buffer_printf(line, ")");

    const json_t *forms = json_object_get(row, "forms");
    for (size_t i = 0; i < json_array_size(forms); i++) {
        const json_t *form = json_array_get(forms, i);
        tg_buffer_printf(line, "; as %s %.1f", text_at(form, "form"),
                         number_at(form, "mean_return"));
    }
}

/* It has only helped rank 0 to the job's result. */
static bool is_assistant(const struct report *report, const json_t *row)
{
    return target_has_one_result(report->spec) && number_at(row, "index") > 0;
}

static void print_row(const struct report *report, const json_t *row, bool only_failures)
{
    struct tg_buffer line = {0};
    name_row(&line, report, row);
    const char *error = text_at(row, "error");
    if (strcmp(text_at(row, "state"), "failed") == 0) {
        bool is_named = tg_text_starts_with(error, tg_buffer_text(&line));
        fflush(stdout);
        tg_complain("%s%s", is_named ? "" : tg_buffer_text(&line), error);
    } else if (strcmp(text_at(row, "state"), "done") == 0 && !only_failures &&
               !is_assistant(report, row)) {
        if (!is_inference(report))
            describe_training(&line, row);
        else if (!summary_describe_classes(&line, row))
            tg_buffer_printf(&line, "done");
        terminal_say("%s", line.data);
    }
    tg_buffer_fini(&line);
}

void report_print(const struct report *report)
{
    for (size_t i = 0; i < json_array_size(report->rows); i++)
        print_row(report, json_array_get(report->rows, i), false);
}

static void add_to_mean(struct report_mean *mean, double value)
{
    if (isfinite(value)) {
        mean->total += value;
        mean->count++;
    }
}

static double mean_of(struct report_mean mean)
{
    return mean.count > 0 ? mean.total / (double)mean.count : NAN;
}

void report_print_core(const struct report *report)
{
    if (!report->core_row)
        return;
    const char *on_cpu = text_at(report->core_row, "on_cpu");
    if (strcmp(text_at(report->core_row, "device"), "gpu") == 0) {
        tg_complain("the GPU has no kernel for part of this model, so its CPU ran: %s", on_cpu);
        return;
    }
    if (!json_object_get(report->core_row, "cycles")) {
        tg_complain("the FPGA's core did nothing; its CPU ran: %s", on_cpu);
        return;
    }
    tg_complain("the %sFPGA's core did %.1f%% of the multiply-accumulates, in %.0f cycles for each "
                "input%s%s",
                json_is_true(json_object_get(report->core_row, "simulated")) ? "simulated " : "",
                100 * mean_of(report->core_share), mean_of(report->cycles),
                *on_cpu ? "; its CPU ran: " : "", on_cpu);
}

struct reader {
    struct report *report;
    struct cli *cli;
    bool in_order;
};

static int take_row(const struct reader *reader, json_t *row, struct tg_error *err)
{
    struct report *report = reader->report;
    if (strcmp(text_at(row, "state"), "done") == 0) {
        report->lacks_scores = json_array_size(json_object_get(row, "top")) == 0;
        add_to_mean(&report->runtime_s, number_at(row, "runtime_s"));
        add_to_mean(&report->cycles, number_at(row, "cycles"));
        add_to_mean(&report->core_share, number_at(row, "core_share"));
    }
    if (json_object_get(row, "cycles") || json_object_get(row, "on_cpu")) {
        json_decref(report->core_row);
        report->core_row = json_incref(row);
    }
    if (report->is_live) {
        progress_clear();
        print_row(report, row, reader->cli->json);
    }
    if (is_inference(report) && reader->cli->json)
        return long_list_add(&reader->cli->long_list, "results", row, err);
    if (!is_inference(report) || !report->is_live)
        json_array_append(report->rows, row);
    return 0;
}

/* Sets `*name` to NULL for a task without an input. */
static int name_input(struct report *report, uint32_t task, const char **name, struct tg_error *err)
{
    *name = report->inputs ? report->inputs->inputs.items[task].path : NULL;
    if (!report->pages.manifest)
        return 0;
    const Triga__File *file = pages_find(&report->pages, task, err);
    if (file)
        *name = bytes_text(file->path);
    return file ? 0 : -1;
}

static int add_rows(void *context, const Triga__ResultList__Result *result, struct tg_error *err)
{
    const struct reader *reader = context;
    struct report *report = reader->report;
    struct task_span *unread = &report->unread;
    if (reader->in_order && result->task > unread->first)
        return 1;
    uint32_t end = TG_MIN(result->task + TG_MAX(result->count, 1), unread->end);
    for (unread->first = TG_MAX(unread->first, result->task); unread->first < end;
         unread->first++) {
        const char *input;
        if (name_input(report, unread->first, &input, err) < 0)
            return -1;
        if (result->state == TRIGA__STATE__FAILED && !report->has_failure) {
            report->has_failure = true;
            report->first_failure = unread->first;
        }
        json_t *row = make_row(report, unread->first, input, result);
        int status = take_row(reader, row, err);
        json_decref(row);
        if (status < 0)
            return -1;
    }
    return 0;
}

int report_read(struct report *report, struct cli *cli, bool in_order, struct tg_error *err)
{
    if (!report->rows)
        report->rows = json_array();
    if (!report->inputs && !report->pages.manifest && *report->spec->task_inputs) {
        report->pages.client = cli->client;
        report->pages.manifest =
            transfer_get_manifest(cli->client, report->spec->task_inputs, &cli->arena, err);
        if (!report->pages.manifest)
            return -1;
    }
    struct reader reader = {report, cli, in_order};
    int status = remote_each_result(cli, report->job, report->unread, add_rows, &reader, err);
    fflush(stdout);
    return status;
}

/* Null if it differs between the tasks. */
static json_t *common_value(const struct report *report, const char *key)
{
    const json_t *rows = report->rows;
    json_t *first = json_object_get(json_array_get(rows, 0), key);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!is_assistant(report, row) && !json_equal(first, json_object_get(row, key)))
            return json_null();
    }
    return first ? json_incref(first) : json_null();
}

void report_add_json(const struct report *report, json_t *job)
{
    if (is_inference(report)) {
        json_object_set_new(job, "seconds_per_input", tg_json_real(mean_of(report->runtime_s)));
        json_object_set_new(job, "cycles_per_input", tg_json_real(mean_of(report->cycles)));
        json_object_set_new(job, "core_share", tg_json_real(mean_of(report->core_share)));
        json_object_set_new(job, "on_cpu", tg_json_text(text_at(report->core_row, "on_cpu")));
    } else {
        for (size_t i = 0; i < TG_COUNT(training_keys); i++)
            json_object_set_new(job, training_keys[i], common_value(report, training_keys[i]));
    }
    json_object_set(job, "results", report->rows);
}

void report_fini(struct report *report)
{
    json_decref(report->rows);
    json_decref(report->core_row);
    report->rows = report->core_row = NULL;
    pages_fini(&report->pages);
}
