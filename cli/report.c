#include "cli/report.h"

#include <math.h>
#include <string.h>

#include "cli/progress.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/status.h"
#include "proto/tasks.h"
#include "proto/transfer.h"

static const char *const training_keys[] = {"steps", "steps_per_s", "mean_return", "solved"};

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

static json_t *make_row(const struct report *report, uint32_t task,
                        const Triga__ResultList__Result *result)
{
    json_t *row = json_object();
    json_object_set_new(row, "index", json_integer(tasks_label(report->spec, task)));
    if (report->inputs && task < report->inputs->n_files)
        json_object_set_new(row, "input",
                            tg_json_text(bytes_text(report->inputs->files[task]->path)));
    if (report->spec->n_sweeps > 0)
        json_object_set_new(row, "sweep", sweep_json(report->spec, task));
    json_object_set_new(row, "state", json_string(status_state_name(result->state)));
    json_object_set_new(row, "reason", tg_json_text(result->reason));
    json_object_set_new(row, "error", tg_json_text(error_of(report, task, result)));
    json_object_set_new(row, "runtime_s", tg_json_real(result->end ? result->end->runtime_s : NAN));

    json_t *summary = result->end ? json_loads(result->end->summary, 0, NULL) : NULL;
    json_object_update_missing(row, summary);
    json_decref(summary);
    return row;
}

struct reader {
    struct report *report;
    bool in_order;
};

static int add_rows(void *context, const Triga__ResultList__Result *result,
                    TG_UNUSED struct tg_error *err)
{
    const struct reader *reader = context;
    struct report *report = reader->report;
    struct task_span *unread = &report->unread;
    if (reader->in_order && result->task > unread->first)
        return 1;
    uint32_t end = TG_MIN(result->task + TG_MAX(result->count, 1), unread->end);
    for (unread->first = TG_MAX(unread->first, result->task); unread->first < end; unread->first++)
        json_array_append_new(report->rows, make_row(report, unread->first, result));
    return 0;
}

int report_read(struct report *report, struct cli *cli, bool in_order, struct tg_error *err)
{
    if (!report->rows)
        report->rows = json_array();
    if (!report->inputs && *report->spec->task_inputs) {
        report->inputs =
            transfer_get_manifest(cli->client, report->spec->task_inputs, &cli->arena, err);
        if (!report->inputs)
            return -1;
    }
    struct reader reader = {report, in_order};
    return remote_each_result(cli, report->job, report->unread, add_rows, &reader, err);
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

static void describe_classes(struct tg_buffer *line, const json_t *row)
{
    const json_t *top = json_object_get(row, "top");
    for (size_t i = 0; i < json_array_size(top); i++) {
        const json_t *entry = json_array_get(top, i);
        const char *label = text_at(entry, "label");
        tg_buffer_printf(line, "%s", i > 0 ? "; " : "");
        if (*label)
            tg_buffer_printf(line, "%s", label);
        else
            tg_buffer_printf(line, "class %.0f", number_at(entry, "class"));
        tg_buffer_printf(line, " (%.2f)", number_at(entry, "score"));
    }
    if (json_array_size(top) == 0)
        tg_buffer_printf(line, "done");
}

static void describe_training(struct tg_buffer *line, const json_t *row)
{
    tg_buffer_printf(line, "%s after %.0f steps",
                     json_is_true(json_object_get(row, "solved")) ? "solved" : "not solved",
                     number_at(row, "steps"));
    if (isfinite(number_at(row, "mean_return")))
        tg_buffer_printf(line, ", with a mean return of %.1f", number_at(row, "mean_return"));
    tg_buffer_printf(line, " (%.0f steps/s)", number_at(row, "steps_per_s"));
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
    } else if (strcmp(text_at(row, "state"), "done") == 0 && !only_failures) {
        if (is_inference(report))
            describe_classes(&line, row);
        else
            describe_training(&line, row);
        terminal_say("%s", line.data);
    }
    tg_buffer_fini(&line);
}

void report_print(struct report *report, bool only_failures)
{
    for (; report->printed < json_array_size(report->rows); report->printed++) {
        progress_clear();
        print_row(report, json_array_get(report->rows, report->printed), only_failures);
    }
    fflush(stdout);
}

static double mean_runtime_s(const json_t *rows)
{
    double total_s = 0;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (strcmp(text_at(row, "state"), "done") == 0) {
            total_s += number_at(row, "runtime_s");
            count++;
        }
    }
    return count > 0 ? total_s / (double)count : NAN;
}

/* Null if it differs between the tasks. */
static json_t *common_value(const json_t *rows, const char *key)
{
    json_t *first = json_object_get(json_array_get(rows, 0), key);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!json_equal(first, json_object_get(json_array_get(rows, i), key)))
            return json_null();
    return first ? json_incref(first) : json_null();
}

void report_add_json(const struct report *report, json_t *job)
{
    if (is_inference(report)) {
        json_object_set_new(job, "seconds_per_input", tg_json_real(mean_runtime_s(report->rows)));
    } else {
        for (size_t i = 0; i < TG_COUNT(training_keys); i++)
            json_object_set_new(job, training_keys[i],
                                common_value(report->rows, training_keys[i]));
    }
    json_object_set(job, "results", report->rows);
}

void report_fini(struct report *report)
{
    json_decref(report->rows);
    report->rows = NULL;
}
