/* command.h - the HDQL core's sizes and commands, as rtl/hdql/hdql_pkg.sv has them.
 * docs/hdql-core.md explains the fields. */
#pragma once

#include <assert.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "commands are stored as they are");

enum {
    HDQL_MAX_CHUNKS = 1024,
    HDQL_MAX_GROUPS = 16,
    HDQL_MAX_ACTIONS = 256,
    HDQL_ROWS = 2048, /* in each of the RAMs for M, T and the weights */
    HDQL_ROW_BYTES = 128,
    HDQL_BEAT_BYTES = 16,
    HDQL_RESULTS = 256, /* of one run, a beat each */
    HDQL_PAGE_INPUTS = 8,
};

enum {
    HDQL_REG_COMMANDS = 0x104,
    HDQL_REG_STEPS = 0x108,
    HDQL_REG_UPDATES = 0x10c,
};

enum hdql_op {
    HDQL_CONFIGURE = 1,
    HDQL_LOAD,
    HDQL_STORE,
    HDQL_OBSERVE,
    HDQL_CHOOSE,
    HDQL_FORESEE,
    HDQL_LEARN,
};

enum hdql_ram {
    HDQL_CURRENT,
    HDQL_TARGET,
    HDQL_WEIGHTS,
    HDQL_RESULT_LIST,
    HDQL_RAMS,
};

struct hdql_configure {
    uint8_t op;
    uint8_t last_group;
    uint8_t last_action;
    uint8_t shift;
    uint32_t last_chunk;
    uint32_t discount;
    uint32_t rate;
    uint8_t spare[16];
};

struct hdql_copy {
    uint8_t op;
    uint8_t ram;
    uint16_t spare_ram;
    uint32_t offset; /* in beats */
    uint32_t last_beat;
    uint8_t spare[20];
};

struct hdql_look {
    uint8_t op;
    uint8_t page;
    uint16_t terminated;
    uint32_t first_row;
    int32_t reward;
    uint32_t spare;
    int16_t inputs[HDQL_PAGE_INPUTS];
};

union hdql_command {
    struct hdql_configure configure;
    struct hdql_copy copy;
    struct hdql_look look;
};

static_assert(sizeof(union hdql_command) == 32, "a command is two beats");
