#include <errno.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/discovery.h"
#include "cli/home.h"
#include "cli/local.h"
#include "cli/terminal.h"
#include "common/log.h"
#include "common/units.h"
#include "proto/tcp.h"

enum {
    OPTION_CPUS = 1,
    OPTION_MEMORY,
    OPTION_DEVICE,
    OPTION_FPGA,
    OPTION_FPGA_BITSTREAMS,
    OPTION_FPGA_OVERWRITE,
    OPTION_GPUS,
    OPTION_GPU_TOLERANCE,
    OPTION_GPU_EVERY,
    OPTION_GPU_TIMEOUT,
    OPTION_LABEL,
    OPTION_LISTEN,
    OPTION_FORGET,

    MAX_CPUS = 65536,
};

/* In the order of their ids. The agent judges those about devices. */
static const struct tg_option options[] = {
    {OPTION_CPUS, "cpus", "N", "offer this many CPUs (default: all)", 0},
    {OPTION_MEMORY, "memory", "SIZE", "offer this much memory (default: all)", 0},
    {OPTION_DEVICE, "device", "DEVICE", "declare a device, as triga-agent takes it; repeatable", 0},
    {OPTION_FPGA, "fpga", "BOARD", "offer zynq, none, or sim for the simulated board", 0},
    {OPTION_FPGA_BITSTREAMS, "fpga-bitstreams", NULL, "let jobs load their own FPGA designs", 0},
    {OPTION_FPGA_OVERWRITE, "fpga-overwrite", NULL, "replace a design that triga did not load", 0},
    {OPTION_GPUS, "gpus", "LIST", "the GPUs to offer: numbers, UUIDs, all or none", 0},
    {OPTION_GPU_TOLERANCE, "gpu-tolerance", "SIZE", "overlook this much of others' GPU memory", 0},
    {OPTION_GPU_EVERY, "gpu-every", "TIME", "how often to look at the GPUs", 0},
    {OPTION_GPU_TIMEOUT, "gpu-timeout", "TIME", "how long a look may take", 0},
    {OPTION_LABEL, "label", "NAME", "give the node a label; repeatable", 0},
    {OPTION_LISTEN, "listen", "ADDRESS:PORT", "serve invited hosts too, as in 0.0.0.0:7465", 0},
    {OPTION_FORGET, "forget", NULL, "do not use the options of the last start", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga up [OPTIONS]",
    .summary = "Starts whichever of the local daemon and agent is not running.",
    .groups = {options},
    .details =
        "The cluster lives in TRIGA_DIR, or else under ~/.local/state/triga. Without options,\n"
        "it starts as it did the last time.\n\n"
        "Examples:\n"
        "  triga up\n"
        "  triga up --cpus 4 --memory 8G\n"
        "  triga up --fpga sim",
};

/* The context is the services' options: NULL until one is stated. */
static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    json_t **stated = context;
    int64_t cpus;
    uint64_t bytes;
    if (id == OPTION_CPUS && tg_parse_integer(value, 1, MAX_CPUS, &cpus, err) < 0)
        return -1;
    if (id == OPTION_MEMORY && tg_parse_size(value, &bytes, err) < 0)
        return -1;
    if (id == OPTION_LISTEN && tcp_parse(value, &(struct tcp_address){0}, err) < 0)
        return -1;

    if (!*stated)
        *stated = json_array();
    if (id != OPTION_FORGET &&
        json_array_append_new(*stated, json_sprintf("--%s%s%s", options[id - 1].name,
                                                    value ? "=" : "", value ? value : "")) < 0)
        return tg_fail(err, EINVAL, "'%s' is not UTF-8", value);
    return 0;
}

static void describe(const struct local *local, json_t *started)
{
    struct cli *cli = local->cli;
    const char *folder = local->daemon.folder;
    cli->result = json_pack("{s:o, s:o, s:O, s:i, s:i}", "folder", tg_json_text(folder), "server",
                            tg_json_text(cli->address), "started", started, "daemon_pid",
                            service_pid(local->daemon), "agent_pid", service_pid(local->agent));
    if (cli->json)
        return;
    if (json_array_size(started) == 0)
        terminal_say("The cluster in %s is up already.", folder);
    else if (json_array_size(started) == 1)
        terminal_say("Started %s in %s.", json_string_value(json_array_get(started, 0)), folder);
    else
        terminal_say("Started a cluster in %s.", folder);
}

static int bring_up(const struct local *local, json_t *stated, struct tg_error *err)
{
    json_t *recalled = local_recall_options(local);
    if (stated && service_pid(local->agent) && !json_equal(stated, recalled))
        tg_complain("the cluster is running with other options; 'triga down' first to change them");
    const char *server = home_variable("TRIGA_SERVER");
    if (server)
        tg_complain("other commands will use TRIGA_SERVER, %s, while it is set", server);
    const char *login = discovery_login_path(local->cli);
    if (!home_variable("TRIGA_DIR") && login && access(login, F_OK) == 0)
        tg_complain(
            "other commands will use the cluster that you logged in to, until 'triga logout'");

    json_t *chosen = json_array();
    json_array_extend(chosen, stated ? stated : recalled);
    json_t *started = json_array();
    int status = local_start(local, chosen, started, err);
    if (status == 0)
        describe(local, started);
    json_decref(started);
    json_decref(chosen);
    json_decref(recalled);
    return status;
}

int command_up(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    json_t *stated = NULL;
    int status = cli_parse_bare(cli, &syntax, argc, argv, take_option, &stated, err);
    if (status == 0) {
        struct local local;
        status = local_open(&local, cli, true, err) < 0 ? -1 : bring_up(&local, stated, err);
        local_close(&local);
    }
    json_decref(stated);
    return status;
}
