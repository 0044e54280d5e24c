/* Alibaba's lists of Kubernetes pods. A pod keeps to one node, and may take a share of a GPU. */
#include <strings.h>

#include "common/units.h"
#include "daemon/core/core.h"
#include "sim/readers/reader.h"

enum {
    CREATED,
    DELETED,
    SCHEDULED,
    CPU_MILLI,
    MEMORY_MIB,
    GPUS,
    GPU_MILLI,
    MODELS,
    SERVICE_CLASS,
    PHASE,
};

static const struct column columns[] = {
    [CREATED] = {"creation_time", true},
    [DELETED] = {"deletion_time", true},
    [SCHEDULED] = {"scheduled_time", true},
    [CPU_MILLI] = {"cpu_milli", true},
    [MEMORY_MIB] = {"memory_mib"},
    [GPUS] = {"num_gpu", true},
    [GPU_MILLI] = {"gpu_milli"},
    [MODELS] = {"gpu_spec"},
    [SERVICE_CLASS] = {"qos"},
    [PHASE] = {"pod_phase"},
    {0},
};

static struct shape read_shape(struct row *row)
{
    uint32_t gpus = row_count(row, GPUS);
    uint32_t share_milli = row_count(row, GPU_MILLI);
    struct shape shape = reader_spanning_shape(gpus, 0);
    shape.span = false;
    shape.cpu_milli = row_count(row, CPU_MILLI);
    shape.memory_bytes = reader_bytes(row_amount(row, MEMORY_MIB) * TG_MIB);
    if (gpus == 1 && share_milli > 0 && share_milli < SHAPE_WHOLE)
        shape.device_milli = share_milli;
    return shape;
}

static bool has_model(const struct shape *options, size_t count, const char *model)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(options[i].model, model) == 0)
            return true;
    return false;
}

/* One option for each model that the pod allows. */
static void read_options(struct reader *reader, struct row *row, struct trace_job *job)
{
    struct shape any = read_shape(row);
    struct shape options[CORE_MAX_OPTIONS];
    size_t count = 0;
    for (const char *model = row_text(row, MODELS); *model && any.device_milli;) {
        int length = (int)strcspn(model, "|");
        struct shape option = any;
        snprintf(option.model, sizeof option.model, "%.*s", length, model);
        if (count == CORE_MAX_OPTIONS)
            row_fault_value(row, MODELS, "names too many models");
        else if (length > 0 && !has_model(options, count, option.model))
            options[count++] = option;
        model += length + (model[length] == '|');
    }
    reader_set_options(reader, job, count ? options : &any, count ? count : 1);
}

static bool read_job(struct reader *reader, struct row *row, struct trace_job *job)
{
    job->submitted_at = row_amount(row, CREATED);
    if (!*row_text(row, SCHEDULED))
        row_fault(row, READER_NEVER_STARTED);
    double deleted_at = row_amount(row, DELETED);
    job->truth.run_s = deleted_at - row_amount(row, SCHEDULED);
    if (job->truth.run_s < 0)
        row_fault(row, READER_ENDS_TOO_SOON);

    /* Most pods are services, which run until their owners delete them, on any device. */
    job->truth.ignores_speed = true;
    if (strcasecmp(row_text(row, PHASE), "Failed") == 0)
        job->truth.end = COST_END_FAILED;

    read_options(reader, row, job);
    reader_sign(job, row_text(row, SERVICE_CLASS), "");
    return true;
}

const struct trace_format alibaba_format = {"Alibaba", columns, .read = read_job};
