#include "agents/devices/fpga/simulated.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/fs.h"

static char *plugin_path(const char *design)
{
    char *name = tg_format("../lib/triga/board-%s.so", design);
    char *path = tg_sibling_program(name);
    free(name);
    return path;
}

int simulated_check(const char *design, struct tg_error *err)
{
    char *path = plugin_path(design);
    int status = access(path, R_OK);
    if (status < 0)
        tg_error_set(err, ENODEV,
                     "this installation has no simulated board, since it lacks %s; build triga "
                     "from source on this machine, or install its Debian packages",
                     path);
    free(path);
    return status;
}

/* The library stays loaded, because Verilator's run-time library leaves destructors behind. */
static board_plugin_open *load(const char *design, struct tg_error *err)
{
    char *path = plugin_path(design);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, BOARD_PLUGIN_SYMBOL) : NULL;
    if (!symbol)
        tg_error_set(err, ENODEV, "cannot load the simulated board: %s", dlerror());
    free(path);

    board_plugin_open *open_board;
    memcpy(&open_board, &symbol, sizeof symbol);
    return open_board;
}

struct board *simulated_open(const struct board_spec *spec, const char *design,
                             struct tg_error *err)
{
    board_plugin_open *open_board = simulated_check(design, err) == 0 ? load(design, err) : NULL;
    struct sim_settings settings = spec->sim;
    if (spec->fault_while[0] && access(spec->fault_while, F_OK) < 0)
        settings.fault = SIM_FAULT_NONE;
    return open_board ? open_board(&settings, err) : NULL;
}
