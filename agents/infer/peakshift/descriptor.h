/* descriptor.h - the core's sizes and descriptors, as rtl/cnn/cnn_pkg.sv has them. docs/fpga.md
 * explains the fields.
 *
 * A word is one pixel's block of 8 channels, and a plane is one block of every pixel. The core
 * knows only unsigned bytes: an int8 value, zero point or limit has 128 added. */
#pragma once

#include <assert.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "descriptors are stored as they are");

enum {
    CORE_PIXELS = 4, /* in one step of the array */
    CORE_LANES = 8,  /* bytes in a word, and products behind each step of a sum */
    CORE_ROW_BYTES = CORE_LANES * CORE_LANES,
    CORE_PARAMETER_ROWS = 2, /* before each output block's weights */
    CORE_BEAT_BYTES = 16,
    CORE_BEAT_WORDS = CORE_BEAT_BYTES / CORE_LANES,
    CORE_BURST_BEATS = 256,
    CORE_PORTS = 4,

    /* In each of a RAM's two banks. */
    CORE_FEATURE_WORDS = 16384,
    CORE_WEIGHT_ROWS = 1024,
    CORE_OUTPUT_WORDS = 8192,
    CORE_RESIDUAL_WORDS = 4096,
};

/* The first four each own a RAM. An engine's op is one above its number. */
enum core_engine {
    CORE_FEATURES,
    CORE_WEIGHTS,
    CORE_RESIDUALS,
    CORE_STORE,
    CORE_COMPUTE,
    CORE_ENGINES,
};

enum core_op {
    CORE_OP_FEATURES = 1,
    CORE_OP_WEIGHTS,
    CORE_OP_RESIDUALS,
    CORE_OP_STORE,
    CORE_OP_TILE,
    CORE_OP_LAYER,
    CORE_OP_ADD,
};

enum {
    CORE_LAYER_DEPTHWISE = 1 << 0,
    CORE_LAYER_SKIPS = 1 << 1,
    CORE_LAYER_SINGLE = 1 << 2,
    CORE_LAYER_ADDS = 1 << 3,
};

#define CORE_PACKED __attribute__((packed))

struct CORE_PACKED core_multiplier {
    int32_t mantissa;
    int8_t exponent;
};

/* A row of parameters holds four. */
struct CORE_PACKED core_channel {
    int32_t bias;
    struct core_multiplier multiplier;
    uint8_t spare[7];
};

struct core_limits {
    uint8_t zero;
    uint8_t low;
    uint8_t high;
};

/* How a transfer and a tile begin. */
struct core_header {
    uint8_t op;
    uint8_t banks;                /* a transfer has one, and a tile a bit for each engine's RAM */
    uint16_t waits[CORE_ENGINES]; /* how many commands each must have finished, modulo 2^16 */
};

/* Counted in beats. */
struct core_transfer {
    struct core_header header;
    uint32_t offset;
    uint32_t stride;
    uint32_t last_beat;
    uint16_t last_run;
    uint16_t position;
    uint8_t last_burst_beat;
    uint8_t ports;
    uint16_t spare;
};

struct core_tile {
    struct core_header header;
    uint16_t feature_address;
    uint16_t weight_row;
    uint16_t output_address;
    uint16_t last_block;
    uint16_t last_row;
    uint16_t last_column;
    uint16_t plane_step;
    uint16_t output_step;
    uint16_t height;
    int16_t top;
};

struct core_layer {
    uint8_t op;
    uint8_t flags;
    uint8_t input_zero;
    uint8_t weight_zero;
    struct core_limits limits;
    uint8_t last_tap_row;
    uint8_t last_tap_column;
    uint8_t spare_taps;
    uint16_t last_plane;
    uint16_t width;
    int16_t left;
    uint16_t row_stride;
    uint16_t row_step;
    uint16_t tap_row_stride;
    uint16_t tap_row_step;
    uint16_t group_stride;
    uint16_t tap_column_stride;
    uint16_t weight_step;
    uint16_t spare_end;
};

struct core_add {
    uint8_t op;
    uint8_t residual_zero;
    struct core_limits limits;
    struct core_multiplier own;
    struct core_multiplier residual;
    struct core_multiplier sum;
    uint8_t spare[12];
};

union core_descriptor {
    struct core_header header;
    struct core_transfer transfer;
    struct core_tile tile;
    struct core_layer layer;
    struct core_add add;
};

static_assert(sizeof(union core_descriptor) == 32, "a descriptor is two beats");
static_assert(sizeof(struct core_channel) * CORE_LANES / CORE_PARAMETER_ROWS == CORE_ROW_BYTES,
              "a block's parameters fill their rows");
