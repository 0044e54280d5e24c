#include "sim/predict.h"

#include <math.h>

#include "common/macros.h"

struct cost_record predict_record_of(const struct trace_job *job, uint64_t id)
{
    const struct shape *shape = job->options;
    struct trace_run run = {*shape->device_type ? shape->device_type : "cpu", shape->model, 1,
                            job->truth.run_s, 0};
    for (size_t i = job->truth.run_count; i-- > 0;)
        if (isfinite(job->truth.runs[i].run_s))
            run = job->truth.runs[i];

    bool on_cpu = strcmp(run.type, "cpu") == 0;
    struct cost_record record = {
        .job = id,
        .user = job->user,
        .task_count = job->task_count,
        .signature = job->signature,
        .size = job->size,
        .time_limit_s = job->time_limit_s > 0 ? job->time_limit_s : INFINITY,
        .speed = run.speed,
        .cpu_milli = shape->cpu_milli,
        .device_milli = on_cpu ? 0 : TG_MAX(shape->device_milli, 1U),
        .memory_bytes = shape->memory_bytes,
        .end = job->truth.end,
        .tasks = 1,
        .run_s = run.run_s,
        .predicted_s = NAN,
        .energy_j = NAN,
        .submitted_at = job->submitted_at,
        .started_at = job->submitted_at,
        .ended_at = job->submitted_at + run.run_s,
    };
    snprintf(record.type, sizeof record.type, "%s", run.type);
    snprintf(record.model, sizeof record.model, "%s", run.model);
    return record;
}

struct event {
    double at;
    size_t record;
    bool is_end;
    bool is_early; /* the end of a record that started before this instant */
};

static int compare_events(const void *a, const void *b)
{
    const struct event *first = a;
    const struct event *second = b;
    if (first->at != second->at)
        return first->at < second->at ? -1 : 1;
    if (first->is_early != second->is_early)
        return second->is_early - first->is_early;
    if (first->is_end != second->is_end)
        return first->is_end - second->is_end;
    return (first->record > second->record) - (first->record < second->record);
}

static void start(const struct cost_record *record, struct cost_model *model,
                  struct cost_outcome *outcome)
{
    struct cost_query query = cost_record_query(record);
    struct cost_target target = cost_record_target(record);
    if (outcome) {
        struct cost_estimate estimate;
        model->predict(model, &query, &target, 1, &estimate);
        *outcome = (struct cost_outcome){record->run_s / record->tasks, estimate.likely_s,
                                         estimate.order_s, estimate.p90_s};
    }
    if (model->started)
        model->started(model, &query, &target);
}

void predict_records(const struct cost_record *records, size_t count, struct cost_model *model,
                     struct cost_outcome *outcomes)
{
    struct event *events = tg_calloc(2 * count, sizeof *events);
    for (size_t i = 0; i < count; i++) {
        double lasted_s = records[i].ended_at - records[i].started_at;
        events[2 * i] = (struct event){records[i].started_at, i, false, false};
        events[2 * i + 1] =
            (struct event){fmax(records[i].ended_at, records[i].started_at), i, true, lasted_s > 0};
    }
    qsort(events, 2 * count, sizeof *events, compare_events);
    for (const struct event *event = events; event < events + 2 * count; event++) {
        if (event->is_end)
            model->observe(model, &records[event->record]);
        else
            start(&records[event->record], model, outcomes ? &outcomes[event->record] : NULL);
    }
    free(events);
}
