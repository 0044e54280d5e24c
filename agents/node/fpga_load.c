#include "agents/node/fpga_load.h"

#include <errno.h>

#include "agents/devices/fpga/loader.h"
#include "common/log.h"
#include "proto/message.h"

static int load_design(const struct fpga_settings *board, struct load *load, struct tg_error *err)
{
    load->overwrite = board->overwrite;
    int loaded = loader_load(board->spec.root, load, err);
    if (loaded > 0)
        tg_log_info("loaded %s into %s", load->key, board->device);
    return loaded < 0 ? -1 : 0;
}

static bool is_design(const Triga__Manifest *files)
{
    for (size_t i = 0; i < files->n_files; i++)
        if (files->files[i]->type != TRIGA__FILE__TYPE__REGULAR)
            return false;
    return files->n_files == 1 || files->n_files == 2;
}

static int load_users_design(const struct fpga_settings *board, const char *key,
                             const Triga__Manifest *files, const char *folder, struct tg_error *err)
{
    if (!board || !board->bitstreams)
        return tg_fail(err, EPERM, "the job has no FPGA whose agent has --fpga-bitstreams");
    if (!is_design(files))
        return tg_fail(err, EINVAL, "a design is a bitstream, and perhaps an overlay");

    char *paths[2] = {NULL, NULL};
    for (size_t i = 0; i < files->n_files; i++)
        paths[i] = tg_format("%s/%s", folder, bytes_text(files->files[i]->path));
    int status = load_design(
        board, &(struct load){.key = key, .bitstream = paths[0], .overlay = paths[1]}, err);
    free(paths[0]);
    free(paths[1]);
    return status;
}

const char *fpga_design_for(const Triga__JobSpec *spec)
{
    if (spec->kind == TRIGA__JOB_SPEC__KIND__INFER)
        return DESIGN_PEAKSHIFT;
    return spec->kind == TRIGA__JOB_SPEC__KIND__TRAIN ? DESIGN_HDQL : NULL;
}

/* A command without a design of its own gets the fabric as it is. */
int fpga_load(const struct fpga_settings *board, const Triga__JobSpec *spec,
              const Triga__Manifest *files, const char *folder, struct tg_error *err)
{
    if (files)
        return load_users_design(board, spec->design, files, folder, err);
    const char *design = fpga_design_for(spec);
    if (!board || board->spec.simulated || !design)
        return 0;
    return load_design(board, &(struct load){.key = design}, err);
}
