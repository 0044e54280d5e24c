/* The TFLITE_METADATA record: a flatbuffer with a schema of its own, in a buffer of the model. */
#include <math.h>
#include <stdio.h>

#include "agents/infer/tflite/reader.h"
#include "agents/infer/tflite/tflite.h"
#include "common/macros.h"

enum {
    RECORD_SUBGRAPHS = 3,

    DESCRIPTION_INPUTS = 2,
    DESCRIPTION_OUTPUTS = 3,

    PORT_PROCESS_UNITS = 4,
    PORT_FILES = 6,

    UNIT_TYPE = 0,
    UNIT_OPTIONS = 1,

    NORMALISATION_MEAN = 0,
    NORMALISATION_STD = 1,

    FILE_NAME = 0,
    FILE_TYPE = 2,
};

enum {
    UNIT_TYPE_NORMALISATION = 1,
    FILE_TYPE_AXIS_LABELS = 2,
};

/* The first of a list of tables; absent if the list is empty. */
static struct flat_table first(struct flat_table table, int field)
{
    struct flat_vector list = flat_vector(table, field, FLAT_OFFSET_BYTES);
    return list.count > 0 ? flat_table_at(list, 0) : (struct flat_table){table.buffer, 0};
}

/* The first of a list of tables that has the given type; absent if none has. */
static struct flat_table first_of_type(struct flat_table table, int field, int type_field, int type)
{
    struct flat_vector list = flat_vector(table, field, FLAT_OFFSET_BYTES);
    for (size_t i = 0; i < list.count; i++)
        if (flat_integer(flat_table_at(list, i), type_field, 1, 0) == type)
            return flat_table_at(list, i);
    return (struct flat_table){table.buffer, 0};
}

/* Takes one value for all the colours, or one for each. */
static bool read_colours(struct flat_table options, int field, double *values)
{
    struct flat_vector stored = flat_vector(options, field, 4);
    bool usable = stored.count == 1 || stored.count == 3;
    for (size_t i = 0; usable && i < 3; i++) {
        values[i] = flat_float_at(stored, i % stored.count);
        usable = isfinite(values[i]) && (field != NORMALISATION_STD || values[i] != 0);
    }
    return usable;
}

static struct flatbuffer find_record(struct flat_table model)
{
    struct flat_vector entries = flat_vector(model, MODEL_METADATA, FLAT_OFFSET_BYTES);
    struct flat_vector buffers = flat_vector(model, MODEL_BUFFERS, FLAT_OFFSET_BYTES);
    for (size_t i = 0; i < entries.count; i++) {
        struct flat_table entry = flat_table_at(entries, i);
        if (!flat_string_is(flat_vector(entry, METADATA_NAME, 1), "TFLITE_METADATA"))
            continue;
        struct flat_vector bytes =
            tflite_buffer(buffers, flat_integer(entry, METADATA_BUFFER, 4, 0));
        return (struct flatbuffer){.data = flat_bytes(bytes), .size = bytes.count};
    }
    return (struct flatbuffer){0};
}

static void read_record(struct flatbuffer *record, struct tflite_metadata *metadata)
{
    struct flat_table description = first(flat_root(record), RECORD_SUBGRAPHS);
    struct flat_table input = first(description, DESCRIPTION_INPUTS);
    struct flat_table output = first(description, DESCRIPTION_OUTPUTS);

    struct flat_table unit =
        first_of_type(input, PORT_PROCESS_UNITS, UNIT_TYPE, UNIT_TYPE_NORMALISATION);
    struct flat_table options = flat_table(unit, UNIT_OPTIONS);
    metadata->has_normalisation = read_colours(options, NORMALISATION_MEAN, metadata->mean) &&
                                  read_colours(options, NORMALISATION_STD, metadata->std);

    struct flat_table labels = first_of_type(output, PORT_FILES, FILE_TYPE, FILE_TYPE_AXIS_LABELS);
    struct flat_vector name = flat_vector(labels, FILE_NAME, 1);
    snprintf(metadata->labels_name, sizeof metadata->labels_name, "%.*s",
             (int)TG_MIN(name.count, sizeof metadata->labels_name - 1),
             (const char *)flat_bytes(name));
}

int tflite_read_metadata(const void *data, size_t size, struct tflite_metadata *metadata,
                         struct tg_error *err)
{
    struct flatbuffer file = {.data = data, .size = size};
    struct flatbuffer record = find_record(flat_root(&file));
    *metadata = (struct tflite_metadata){0};
    if (flat_has_identifier(&record, "M001"))
        read_record(&record, metadata);
    if (file.damaged || record.damaged)
        return tg_fail(err, EINVAL, "its metadata is truncated or damaged; copy the file again");
    return 0;
}
