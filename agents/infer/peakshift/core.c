#include "agents/infer/peakshift/core.h"

#include <errno.h>
#include <string.h>

#include "common/units.h"

const struct design peakshift_design = {
    .name = DESIGN_PEAKSHIFT,
    .id = 0x314e4e43, /* "CNN1" */
    .major_version = 1,
    .config = 0x07c21104, /* the array and the RAMs that the compiler plans for */
};

int peakshift_load(struct board *board, size_t block, const struct peakshift_program *program,
                   struct tg_error *err)
{
    if (block + program->memory_bytes > board->memory_bytes)
        return tg_fail(err, ENODEV, "the program passes the board's DMA buffer of %s; enlarge that",
                       tg_size_text(board->memory_bytes).text);
    memcpy(board->memory + block, program->image, program->image_bytes);

    /* The whole block, or a dirty line of an earlier user's could later land on a result. */
    return driver_send(board, block, program->memory_bytes, err);
}

int peakshift_start(struct board *board, size_t block, const struct peakshift_program *program,
                    struct tg_error *err)
{
    for (size_t i = 0; i < program->input_count; i++)
        if (driver_send(board, block + program->inputs[i].offset, program->inputs[i].bytes, err) <
            0)
            return -1;
    driver_start(board, &(struct driver_program){
                            .block = block,
                            .block_bytes = program->memory_bytes,
                            .offset = program->descriptor_offset,
                            .bytes = program->descriptor_bytes,
                        });
    return 0;
}

int peakshift_finish(struct board *board, size_t block, const struct peakshift_program *program,
                     struct tg_error *err)
{
    int status = driver_finish(board, program->cycles, err);
    for (size_t i = 0; status == 0 && i < program->output_count; i++)
        status = driver_receive(board, block + program->outputs[i].offset,
                                program->outputs[i].bytes, err);
    return status;
}
