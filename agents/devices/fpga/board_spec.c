#include "agents/devices/fpga/board_spec.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "agents/devices/spec.h"
#include "common/alloc.h"
#include "common/units.h"

const char *const board_designs[BOARD_DESIGNS] = {DESIGN_PEAKSHIFT, DESIGN_HDQL};

#define MOST_STALLS 0.95

static int parse_bus(const char *text, enum sim_bus *bus, struct tg_error *err)
{
    if (strcasecmp(text, "reference") == 0)
        *bus = SIM_BUS_REFERENCE;
    else if (strcasecmp(text, "slow") == 0)
        *bus = SIM_BUS_SLOW;
    else if (strcasecmp(text, "ideal") == 0)
        *bus = SIM_BUS_IDEAL;
    else
        return tg_fail(err, EINVAL, "'%s' is not a bus; use reference, slow or ideal", text);
    return 0;
}

static int parse_fault(const char *text, enum sim_fault *fault, struct tg_error *err)
{
    if (strcasecmp(text, "hang") == 0)
        *fault = SIM_FAULT_HANG;
    else if (strcasecmp(text, "read-error") == 0)
        *fault = SIM_FAULT_READ_ERROR;
    else if (strcasecmp(text, "write-error") == 0)
        *fault = SIM_FAULT_WRITE_ERROR;
    else
        return tg_fail(err, EINVAL, "'%s' is not a fault; use hang, read-error or write-error",
                       text);
    return 0;
}

static int parse_count(const char *text, uint64_t *count, struct tg_error *err)
{
    int64_t value = 0;
    int status = tg_parse_integer(text, 0, INT64_MAX, &value, err);
    *count = (uint64_t)value;
    return status;
}

/* The agent and its workers are in different folders. */
static int parse_path(const char *text, char path[BOARD_PATH_BYTES], struct tg_error *err)
{
    if (text[0] != '/' || strlen(text) >= BOARD_PATH_BYTES)
        return tg_fail(err, EINVAL, "give a full path of less than %d bytes", BOARD_PATH_BYTES);
    snprintf(path, BOARD_PATH_BYTES, "%s", text);
    return 0;
}

static int take_sim_key(void *context, const char *key, char *value, struct tg_error *err)
{
    struct board_spec *spec = context;
    if (strcasecmp(key, "bus") == 0)
        return parse_bus(value, &spec->sim.bus, err);
    if (strcasecmp(key, "stalls") == 0)
        return tg_parse_real(value, 0, MOST_STALLS, &spec->sim.stalls, err);
    if (strcasecmp(key, "seed") == 0)
        return parse_count(value, &spec->sim.seed, err);
    if (strcasecmp(key, "fault") == 0)
        return parse_fault(value, &spec->sim.fault, err);
    if (strcasecmp(key, "after") == 0)
        return parse_count(value, &spec->sim.fault_after_cycles, err);
    if (strcasecmp(key, "while") == 0)
        return parse_path(value, spec->fault_while, err);
    return tg_fail(err, EINVAL, "no such key; use bus, stalls, seed, fault, after or while");
}

static int take_zynq_key(void *context, const char *key, char *value, struct tg_error *err)
{
    struct board_spec *spec = context;
    if (strcasecmp(key, "root") == 0)
        return parse_path(value, spec->root, err);
    return tg_fail(err, EINVAL, "no such key; the only one is root");
}

int board_spec_parse(const char *text, struct board_spec *spec, struct tg_error *err)
{
    char *copy = tg_strdup(text);
    char *keys = copy;
    const char *word = spec_take_word(&keys);
    *spec = (struct board_spec){.simulated = strcasecmp(word, "sim") == 0};

    int status;
    if (spec->simulated)
        status = spec_take_keys(keys, take_sim_key, spec, err);
    else if (strcasecmp(word, "zynq") == 0)
        status = spec_take_keys(keys, take_zynq_key, spec, err);
    else
        status = tg_fail(err, EINVAL, "'%s' is not a board; use zynq or sim", word);
    free(copy);
    return status;
}

int board_spec_from_environment(struct board_spec *spec, struct tg_error *err)
{
    const char *text = getenv(BOARD_VARIABLE);
    if (board_spec_parse(text && text[0] ? text : "zynq", spec, err) < 0)
        return tg_fail_within(err, BOARD_VARIABLE);
    return 0;
}
