#include "agents/devices/gpu_reading.h"

#include <math.h>
#include <stdio.h>

#include "common/array.h"
#include "common/macros.h"

enum {
    MOST_PROCESSES = 1024 /* of one kind, on one GPU */
};

struct gpu_reading gpu_reading_unknown(void)
{
    return (struct gpu_reading){.utilisation = NAN,
                                .used_bytes = NAN,
                                .foreign_bytes = NAN,
                                .power_w = NAN,
                                .temperature_c = NAN};
}

static void blame(struct gpu_reading *reading, const char *fault)
{
    if (!reading->fault[0])
        snprintf(reading->fault, sizeof reading->fault, "%s", fault);
}

/* Most failures only leave a field unknown, but any call may be the one to find the card broken. */
static bool answered(int status, struct gpu_reading *reading)
{
    if (status == NVML_GPU_IS_LOST)
        blame(reading, "it has fallen off the bus");
    else if (status == NVML_RESET_REQUIRED)
        blame(reading, "the driver says that it needs a reset");
    else if (status == NVML_NO_POWER)
        blame(reading, "its power cables are not all attached");
    return status == NVML_OK;
}

static void read_text(int (*call)(nvml_handle, char *, unsigned), nvml_handle gpu, char *text,
                      struct gpu_reading *reading)
{
    bool known = call && answered(call(gpu, text, NVML_TEXT_BYTES), reading);
    text[known ? NVML_TEXT_BYTES - 1 : 0] = '\0';
}

/* NAN if one of our processes is there and the driver does not say what it holds. */
static double own_bytes(const struct gpu_reader *reader, nvml_handle gpu)
{
    struct nvml_process *processes = tg_calloc(2 * (size_t)MOST_PROCESSES, sizeof *processes);
    unsigned compute = MOST_PROCESSES;
    unsigned graphics = MOST_PROCESSES;
    if (NVML_CALL(&reader->nvml, compute_processes, gpu, &compute, processes) != NVML_OK)
        compute = 0;
    if (NVML_CALL(&reader->nvml, graphics_processes, gpu, &graphics, processes + compute) !=
        NVML_OK)
        graphics = 0;

    double bytes = 0;
    for (unsigned i = 0; i < compute + graphics; i++) {
        bool is_repeat = false; /* A process may be of both kinds. */
        for (unsigned earlier = 0; earlier < i; earlier++)
            is_repeat |= processes[earlier].pid == processes[i].pid;
        uint64_t held = processes[i].memory_bytes;
        if (!is_repeat && reader->is_ours(reader->context, (pid_t)processes[i].pid))
            bytes += held == NVML_UNKNOWN_BYTES ? NAN : (double)held;
    }
    free(processes);
    return bytes;
}

static void read_memory(const struct gpu_reader *reader, nvml_handle gpu,
                        struct gpu_reading *reading)
{
    /* Asking before and after keeps a job that starts or ends meanwhile from looking foreign. */
    double own_before = own_bytes(reader, gpu);
    struct nvml_memory_v2 newer = {.version = NVML_MEMORY_V2};
    struct nvml_memory older;
    if (answered(NVML_CALL(&reader->nvml, memory_v2, gpu, &newer), reading)) {
        reading->memory_bytes = newer.total_bytes;
        reading->used_bytes = (double)newer.used_bytes;
    } else if (answered(NVML_CALL(&reader->nvml, memory, gpu, &older), reading)) {
        reading->memory_bytes = older.total_bytes;
        reading->used_bytes = (double)older.used_bytes;
    }
    double own_after = own_bytes(reader, gpu);
    if (!isnan(reading->used_bytes + own_before + own_after))
        reading->foreign_bytes = fmax(reading->used_bytes - fmax(own_before, own_after), 0);
}

static struct gpu_reading read_common(const struct gpu_reader *reader, nvml_handle gpu)
{
    struct gpu_reading reading = gpu_reading_unknown();
    read_text(reader->nvml.uuid, gpu, reading.uuid, &reading);
    read_text(reader->nvml.name, gpu, reading.model, &reading);
    read_memory(reader, gpu, &reading);
    return reading;
}

/* For a whole card NVML counts only cores, of which each architecture has a fixed number to a
 * multiprocessor. */
static uint32_t count_multiprocessors(const struct nvml *nvml, nvml_handle card)
{
    unsigned cores;
    int major, minor;
    if (NVML_CALL(nvml, cores, card, &cores) != NVML_OK ||
        NVML_CALL(nvml, capability, card, &major, &minor) != NVML_OK || major < 5 || major > 12)
        return 0;
    bool has_64 = major == 7 || ((major == 6 || major == 8) && minor == 0);
    return cores / (has_64 ? 64 : 128);
}

static void read_load(const struct nvml *nvml, nvml_handle card, struct gpu_reading *reading)
{
    struct nvml_utilisation utilisation;
    unsigned milliwatts, celsius;
    if (answered(NVML_CALL(nvml, utilisation, card, &utilisation), reading))
        reading->utilisation = utilisation.gpu_percent / 100.0;
    if (answered(NVML_CALL(nvml, power, card, &milliwatts), reading))
        reading->power_w = milliwatts / 1000.0;
    if (answered(NVML_CALL(nvml, temperature, card, NVML_SENSOR_DIE, &celsius), reading))
        reading->temperature_c = celsius;
}

static void judge(const struct nvml *nvml, nvml_handle card, struct gpu_reading *reading)
{
    unsigned corrected, uncorrected, rows_pending, rows_failed, slowdown_c;
    int pages_pending, mode;
    if (NVML_CALL(nvml, remapped_rows, card, &corrected, &uncorrected, &rows_pending,
                  &rows_failed) != NVML_OK)
        rows_pending = rows_failed = 0;
    if (NVML_CALL(nvml, pages_pending, card, &pages_pending) != NVML_OK)
        pages_pending = 0;
    if (rows_failed)
        blame(reading, "it has memory errors that it could not repair");
    if (rows_pending || pages_pending)
        blame(reading, "it has had memory errors, and needs a reset to repair them");
    if (NVML_CALL(nvml, compute_mode, card, &mode) == NVML_OK && mode == NVML_COMPUTE_PROHIBITED)
        blame(reading, "its compute mode is Prohibited");
    if (NVML_CALL(nvml, threshold, card, NVML_THRESHOLD_SLOWDOWN, &slowdown_c) == NVML_OK &&
        slowdown_c > 0 && reading->temperature_c >= slowdown_c)
        blame(reading, "it is so hot that it slows itself down");
}

struct gpu_reading gpu_read_card(const struct gpu_reader *reader, nvml_handle card)
{
    struct gpu_reading reading = read_common(reader, card);
    reading.multiprocessors = count_multiprocessors(&reader->nvml, card);
    unsigned number;
    if (NVML_CALL(&reader->nvml, minor_number, card, &number) == NVML_OK)
        snprintf(reading.file, sizeof reading.file, "/dev/nvidia%u", number);
    read_load(&reader->nvml, card, &reading);
    judge(&reader->nvml, card, &reading);
    return reading;
}

struct gpu_reading gpu_read_slice(const struct gpu_reader *reader, nvml_handle slice,
                                  const struct gpu_reading *card)
{
    struct gpu_reading reading = read_common(reader, slice);
    struct nvml_slice_attributes attributes;
    if (NVML_CALL(&reader->nvml, slice_attributes, slice, &attributes) == NVML_OK)
        reading.multiprocessors = attributes.multiprocessors;
    memcpy(reading.file, card->file, sizeof reading.file);
    reading.temperature_c = card->temperature_c;
    blame(&reading, card->fault);
    return reading;
}
