#include "agents/node/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "agents/devices/gpu_filter.h"
#include "agents/devices/onnx_runtime.h"
#include "common/options.h"
#include "common/units.h"
#include "proto/address.h"
#include "proto/node_name.h"
#include "proto/tcp.h"

enum {
    MAX_CPUS = 100000
};

static const uint64_t default_cache_bytes = 4 * TG_GIB;

enum {
    SERVER = 1,
    FOLDER,
    NAME,
    CPUS,
    CPU_WATTS,
    MEMORY,
    LABEL,
    DEVICE,
    ONNX_RUNTIME,
    CACHE,
    NO_SHARED_FOLDERS,
    GANG_ADDRESS,
    READY_FD,
};

static const struct tg_option options[] = {
    {SERVER, "server", "ADDRESS", "the daemon (default: the one that was joined, or this host's)",
     0},
    {FOLDER, "dir", "DIR",
     "where the agent keeps its state; one agent to a folder (default for a system "
     "agent: " SETTINGS_SYSTEM_FOLDER ")",
     0},
    {NAME, "name", "NAME", "the node's name (default: the host's)", 0},
    {CPUS, "cpus", "N", "the CPUs to offer (default: all that it may use)", 0},
    {CPU_WATTS, "cpu-watts", "W", "what one of them draws at work (default: unknown)", 0},
    {MEMORY, "memory", "SIZE", "the memory to offer (default: all)", 0},
    {LABEL, "label", "LABEL", "a word that jobs can ask for with --on label=; repeatable", 0},
    {DEVICE, "device", "SPEC", "declare accelerators; repeatable", 0},
    {ONNX_RUNTIME, "onnxruntime", "PATH",
     "ONNX Runtime's library, a Python environment that has it, or none (default: look for it)", 0},
    {CACHE, "cache", "SIZE", "how much to keep of jobs' input files (default: 4G)", 0},
    {NO_SHARED_FOLDERS, "no-shared-folders", NULL, "never run in the submitter's folder", 0},
    {GANG_ADDRESS, "gang-address", "HOST",
     "where the members of a gang reach this node (default: where the daemon sees it)", 0},
    {READY_FD, "ready-fd", "N", "write a byte to this descriptor once the node has joined", 0},
    {0},
};

/* These are read from the struct each time that they are needed, so a reload can change them. */
static const struct tg_live_setting live_settings[] = {
    TG_LIVE_SETTING("label", struct settings, labels),
    TG_LIVE_SETTING("before-job", struct settings, custody.before_job),
    TG_LIVE_SETTING("after-job", struct settings, custody.after_job),
    TG_LIVE_SETTING("hook-timeout", struct settings, custody.hook_timeout_s),
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga-agent --dir DIR [OPTIONS]\n       triga-agent join INVITATION [--dir DIR] "
             "[--name NAME]",
    .summary = "Offer this machine to a triga cluster, and run the jobs that it is given.",
    .details = "A SPEC is a type and any of these keys, as in gpu:model=v100,mem=16G,count=2\n"
               "  model=NAME  mem=SIZE  count=N  index=FIRST  speed=X  watts=W  simulated\n"
               "  check=PROGRAM  every=30s  timeout=10s    (a health check)\n\n"
               "SIGTERM and SIGINT end the agent. Its jobs run on, and the next agent in the\n"
               "same DIR adopts them.",
    .groups = {options, gpu_options, fpga_options, tenure_options, custody_options},
};

/* Only the form is judged: the daemon, and its socket's folder, may come later. */
static int check_server(const char *text, struct tg_error *err)
{
    struct tcp_address remote;
    if (tcp_is_meant(text))
        return tcp_parse(text, &remote, err);
    struct address local;
    if (address_init(&local, text, err) < 0)
        return err->code == EINVAL ? -1 : 0;
    address_fini(&local);
    return 0;
}

static int take_cpus(struct settings *settings, const char *value, struct tg_error *err)
{
    int64_t count;
    if (tg_parse_integer(value, 1, MAX_CPUS, &count, err) < 0)
        return -1;
    settings->cpu.count = (uint32_t)count;
    return 0;
}

static int take_ready_fd(struct settings *settings, const char *value, struct tg_error *err)
{
    int64_t fd;
    if (tg_parse_integer(value, STDERR_FILENO + 1, INT_MAX, &fd, err) < 0)
        return -1;
    settings->ready_fd = (int)fd;
    if (fcntl(settings->ready_fd, F_SETFD, FD_CLOEXEC) < 0)
        return tg_fail(err, EINVAL, "descriptor %s is not open", value);
    return 0;
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct settings *settings = context;
    if (value && !value[0])
        return tg_fail(err, EINVAL, "the value is empty");
    if (id >= GPU_FIRST_OPTION && id <= GPU_LAST_OPTION)
        return gpu_take_option(&settings->gpus, id, value, err);
    if (id >= FPGA_FIRST_OPTION && id <= FPGA_LAST_OPTION)
        return fpga_take_option(&settings->fpga, id, value, err);
    if (id >= TENURE_FIRST_OPTION && id <= TENURE_LAST_OPTION)
        return tenure_take_option(&settings->tenure, id, value, err);
    if (id >= CUSTODY_FIRST_OPTION)
        return custody_take_option(&settings->custody, id, value, err);
    switch (id) {
    case SERVER:
        settings->server = value;
        return check_server(value, err);
    case FOLDER:
        settings->folder = value;
        return 0;
    case NAME:
        settings->name = value;
        return node_name_check(value, err);
    case GANG_ADDRESS:
        settings->gang_address = value;
        return tcp_is_host(value)
                   ? 0
                   : tg_fail(err, EINVAL, "give a name or an address, without a port");
    case CPUS:
        return take_cpus(settings, value, err);
    case CPU_WATTS:
        return tg_parse_real(value, 0, 1e6, &settings->cpu_watts, err);
    case MEMORY:
        return tg_parse_size(value, &settings->cpu.memory_bytes, err);
    case LABEL:
        TG_PUSH(&settings->labels, (char *)value);
        return 0;
    case DEVICE:
        return device_declare(&settings->devices, value, err);
    case ONNX_RUNTIME:
        settings->onnx_place = value;
        return 0;
    case CACHE:
        return tg_parse_size(value, &settings->cache_bytes, err);
    case NO_SHARED_FOLDERS:
        settings->shared_folders = false;
        return 0;
    default:
        return take_ready_fd(settings, value, err);
    }
}

static int prefer_declared_gpus(struct settings *settings, struct tg_error *err)
{
    bool has_any = false;
    TG_FOREACH (device, &settings->devices)
        has_any |= strcmp(device->type, "gpu") == 0;
    if (has_any && settings->gpus.allowed && !gpu_filter_is_empty(settings->gpus.allowed))
        return tg_fail(
            err, EINVAL,
            "GPUs are either found, with --gpus, or declared, with --device; leave one out");
    if (has_any)
        settings->gpus.allowed = "none";
    return 0;
}

static int offer_onnx(struct settings *settings, struct tg_error *err)
{
    settings->onnx_library = onnx_runtime_find(settings->onnx_place, err);
    if (!settings->onnx_library)
        return err->code == ENOENT ? 0 : -1;
    TG_FOREACH (label, &settings->labels)
        if (strcmp(*label, ONNX_RUNTIME_LABEL) == 0)
            return 0;
    TG_PUSH(&settings->labels, (char *)ONNX_RUNTIME_LABEL);
    return 0;
}

int settings_init(struct settings *settings, struct tg_config *source, struct tg_error *err)
{
    *settings = (struct settings){
        .gpus = gpu_default_settings,
        .cache_bytes = default_cache_bytes,
        .shared_folders = true,
        .ready_fd = -1,
    };
    if (cpu_discover(&settings->cpu, err) < 0)
        return -1;

    if (tg_config_read(source, &syntax, take_option, settings, err) < 0)
        return -1;
    if (!settings->folder && settings->custody.system)
        settings->folder = SETTINGS_SYSTEM_FOLDER;
    if (!settings->folder)
        return tg_fail(err, EINVAL, "--dir is required, except with --system; --help says more");
    if (prefer_declared_gpus(settings, err) < 0 || offer_onnx(settings, err) < 0 ||
        fpga_offer(&settings->fpga, &settings->devices, err) < 0)
        return -1;
    return custody_check(&settings->custody, err);
}

static void settings_fini(struct settings *settings)
{
    TG_ARRAY_FREE(&settings->labels);
    free(settings->onnx_library);
    device_list_fini(&settings->devices);
    custody_fini(&settings->custody);
}

int settings_reload(struct settings *settings, struct tg_config *source, struct tg_error *err)
{
    struct settings fresh;
    int status = settings_init(&fresh, source, err);
    if (status == 0)
        tg_config_adopt(source, live_settings, settings, &fresh);
    settings_fini(&fresh);
    return status;
}
