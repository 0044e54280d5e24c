#include "agents/node/fpga_settings.h"

#include <errno.h>
#include <strings.h>

#include "agents/devices/fpga/simulated.h"
#include "agents/devices/fpga/zynq.h"

enum {
    BOARD = FPGA_FIRST_OPTION,
    BITSTREAMS,
    OVERWRITE,
};

const struct tg_option fpga_options[] = {
    {BOARD, "fpga", "BOARD", "offer zynq, sim or none (default: zynq, if this machine is one)", 0},
    {BITSTREAMS, "fpga-bitstreams", NULL,
     "let jobs load their own designs, which is as good as root", 0},
    {OVERWRITE, "fpga-overwrite", NULL, "replace even a design that triga did not load", 0},
    {0},
};

static bool is_none(const char *board)
{
    return board && strcasecmp(board, "none") == 0;
}

int fpga_take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct fpga_settings *settings = context;
    settings->bitstreams |= id == BITSTREAMS;
    settings->overwrite |= id == OVERWRITE;
    if (id != BOARD)
        return 0;
    settings->board = value;
    return is_none(value) ? 0 : board_spec_parse(value, &settings->spec, err);
}

static bool is_on_zynq(const char *root)
{
    char *manager = zynq_manager(root);
    bool exists = manager != NULL;
    free(manager);
    return exists;
}

/* An owner who declares an FPGA looks after it. */
static const char *default_board(const device_list *devices)
{
    TG_FOREACH (device, devices)
        if (strcmp(device->type, "fpga") == 0)
            return NULL;
    return is_on_zynq("") ? "zynq" : NULL;
}

static int check(const struct fpga_settings *settings, struct tg_error *err)
{
    bool is_real = settings->board && !settings->spec.simulated;
    if ((settings->bitstreams || settings->overwrite) && !is_real)
        return tg_fail(err, EINVAL,
                       "--fpga-bitstreams and --fpga-overwrite are for a real Zynq, and this node "
                       "offers none");
    if (is_real && !is_on_zynq(settings->spec.root))
        return tg_fail(
            err, EINVAL,
            "--fpga: this machine is no Zynq, since %s/sys/class/fpga_manager lists none; "
            "for the simulated board, write --fpga sim",
            settings->spec.root);
    if (settings->board && !is_real && simulated_check(DESIGN_PEAKSHIFT, err) < 0) {
        err->code = EINVAL;
        return tg_fail_within(err, "--fpga");
    }
    return 0;
}

int fpga_offer(struct fpga_settings *settings, device_list *devices, struct tg_error *err)
{
    if (!settings->board)
        settings->board = default_board(devices);
    else if (is_none(settings->board))
        settings->board = NULL;
    if (check(settings, err) < 0)
        return -1;
    if (!settings->board)
        return 0;

    if (device_declare(devices, "fpga", err) < 0)
        return -1;
    struct device *device = &devices->items[devices->count - 1];
    device->simulated = settings->spec.simulated;
    snprintf(device->model, sizeof device->model, "%s",
             device->simulated ? "zynq-sim" : zynq_model(settings->spec.root).text);
    memcpy(settings->device, device->name, sizeof settings->device);
    return 0;
}

bool fpga_is_granted(const struct fpga_settings *settings, const Triga__Start *start)
{
    for (size_t i = 0; settings->board && i < start->n_grants; i++)
        if (strcmp(start->grants[i]->device, settings->device) == 0)
            return true;
    return false;
}
