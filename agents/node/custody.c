#include "agents/node/custody.h"

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "agents/node/account.h"
#include "agents/node/cards.h"
#include "common/log.h"
#include "common/text.h"
#include "common/units.h"
#include "proto/message.h"

static const double default_hook_timeout_s = 60;

enum {
    SYSTEM = CUSTODY_FIRST_OPTION,
    RUN_AS,
    ALLOW_ROOT,
    CGROUP,
    DEVICE_FILE,
    BEFORE_JOB,
    AFTER_JOB,
    HOOK_TIMEOUT,
};

const struct tg_option custody_options[] = {
    {SYSTEM, "system", NULL, "serve everybody, running each job as its submitter; needs root", 0},
    {RUN_AS, "run-as", "ACCOUNT", "as --system, but run every job as this account", 0},
    {ALLOW_ROOT, "allow-root", NULL, "let a system agent run jobs as root", 0},
    {CGROUP, "cgroup", "PATH", "contain jobs below this delegated folder of cgroup v2", 0},
    {DEVICE_FILE, "device-file", "NAME=PATH", "close it to jobs without that device; repeatable",
     0},
    {BEFORE_JOB, "before-job", "PROGRAM", "run this before each task", 0},
    {AFTER_JOB, "after-job", "PROGRAM", "run this after each task", 0},
    {HOOK_TIMEOUT, "hook-timeout", "TIME", "kill either after this long (default: 1m)", 0},
    {0},
};

static int take_path(const char **setting, const char *path, struct tg_error *err)
{
    *setting = path;
    return path[0] == '/' ? 0 : tg_fail(err, EINVAL, "give a full path, not %s", path);
}

static int take_program(const char **setting, const char *path, struct tg_error *err)
{
    if (take_path(setting, path, err) < 0)
        return -1;
    if (access(path, X_OK) < 0)
        return tg_fail(err, EINVAL, "cannot run %s: %s; name a program, without arguments", path,
                       strerror(errno));
    return 0;
}

static int take_device_file(struct custody *custody, const char *text, struct tg_error *err)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals[1] != '/')
        return tg_fail(err, EINVAL, "'%s' is not a device and its file, as in fpga0=/dev/uio0",
                       text);
    if (cards_is_file(equals + 1))
        return tg_fail(err, EINVAL, "leave out %s: the agent finds NVIDIA's cards by itself", text);
    TG_PUSH(&custody->device_files, (struct device_file){text, equals + 1});
    return 0;
}

int custody_take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct custody *custody = context;
    switch (id) {
    case SYSTEM:
        custody->system = true;
        return 0;
    case RUN_AS:
        custody->system = true;
        custody->run_as = value;
        return 0;
    case ALLOW_ROOT:
        custody->allow_root = true;
        return 0;
    case CGROUP:
        return take_path(&custody->subtree, value, err);
    case DEVICE_FILE:
        return take_device_file(custody, value, err);
    case BEFORE_JOB:
        return take_program(&custody->before_job, value, err);
    case AFTER_JOB:
        return take_program(&custody->after_job, value, err);
    default:
        return tg_parse_period(value, &custody->hook_timeout_s, err);
    }
}

int custody_check(const struct custody *custody, struct tg_error *err)
{
    if (custody->allow_root && !custody->system)
        return tg_fail(err, EINVAL,
                       "--allow-root is for a system agent; add --system, or leave it out");
    if (custody->device_files.count > 0 && !custody->subtree)
        return tg_fail(err, EINVAL,
                       "--device-file closes nothing without --cgroup; add that, or leave it out");
    if (!custody->run_as)
        return 0;
    struct tg_arena arena = {0};
    bool found = account_find(custody->run_as, custody->allow_root, &arena, err) != NULL;
    tg_arena_fini(&arena);
    if (found)
        return 0;
    err->code = EINVAL;
    return tg_fail_within(err, "--run-as");
}

static bool is_of(const struct device_file *file, const char *device)
{
    size_t length = strlen(device);
    return strncmp(file->device, device, length) == 0 && file->device[length] == '=';
}

static void warn_of_subtree(const struct tg_error *why)
{
    tg_log_warning("jobs will be watched, but not contained: %s", why->message);
}

static void warn_of_device_files(const struct custody *custody, const device_list *devices)
{
    TG_FOREACH (file, &custody->device_files) {
        bool is_known = tg_text_starts_with(file->device, "gpu"); /* It may yet be discovered. */
        TG_FOREACH (device, devices)
            is_known |= is_of(file, device->name);
        if (!is_known)
            tg_log_warning("--device-file %s names no device of this node, so no job can open it",
                           file->device);
    }
}

void custody_warn(const struct custody *custody, const device_list *devices)
{
    struct tg_error err;
    if (custody->subtree && cgroup_check(custody->subtree, &err) < 0)
        warn_of_subtree(&err);
    warn_of_device_files(custody, devices);
}

int custody_prepare(struct custody *custody, const device_list *devices, struct tg_error *err)
{
    if (custody->system && (getuid() != 0 || geteuid() != 0))
        return tg_fail(err, EPERM,
                       "only root can run jobs as other accounts; start the agent as root, or "
                       "without --system and --run-as");

    /* A container's user may have no entry in the password file. */
    const struct passwd *own = getpwuid(geteuid());
    custody->own_home = tg_strdup(own ? own->pw_dir : "/");
    custody->own_user = own ? tg_strdup(own->pw_name) : tg_format("%u", (unsigned)geteuid());

    if (custody->subtree && cgroup_claim(custody->subtree, &custody->powers, err) < 0) {
        warn_of_subtree(err);
        custody->subtree = NULL;
    }
    warn_of_device_files(custody, devices);
    return 0;
}

void custody_fini(struct custody *custody)
{
    TG_ARRAY_FREE(&custody->device_files);
}

static bool has_found_gpu(const Triga__NodeInfo *info)
{
    for (size_t i = 0; i < info->n_devices; i++)
        if (info->devices[i]->uuid[0])
            return true;
    return false;
}

void custody_describe(const struct custody *custody, Triga__NodeInfo *info, struct tg_arena *arena)
{
    info->serves_everyone = custody->system;
    info->account = (char *)custody->own_user;
    if (custody->system && !custody->run_as)
        MESSAGE_ADD(arena, info, enforced, "accounts");
    if (custody->subtree)
        MESSAGE_ADD(arena, info, enforced, "processes");
    if (custody->powers.memory)
        MESSAGE_ADD(arena, info, enforced, "memory");
    if (custody->powers.cpu)
        MESSAGE_ADD(arena, info, enforced, "cpu");
    if (custody->powers.devices && (custody->device_files.count > 0 || has_found_gpu(info)))
        MESSAGE_ADD(arena, info, enforced, "devices");
}

/* Several devices may share a file, as the slices of a card do. */
static bool is_granted(const struct custody *custody, const Triga__Start *start, const char *path)
{
    TG_FOREACH (file, &custody->device_files)
        for (size_t i = 0; i < start->n_grants; i++)
            if (strcmp(file->path, path) == 0 && is_of(file, start->grants[i]->device))
                return true;
    return false;
}

static Triga__Containment *containment_for(const struct custody *custody, const Triga__Start *start,
                                           struct tg_arena *arena)
{
    Triga__Containment *terms = message_new(arena, &triga__containment__descriptor);
    terms->subtree = (char *)custody->subtree;
    terms->memory = custody->powers.memory;
    terms->cpu = custody->powers.cpu;
    TG_FOREACH (file, &custody->device_files)
        if (custody->powers.devices && !is_granted(custody, start, file->path))
            MESSAGE_ADD(arena, terms, denied_files, (char *)file->path);
    return terms;
}

static Triga__Hooks *hooks_of(const struct custody *custody, struct tg_arena *arena)
{
    Triga__Hooks *hooks = message_new(arena, &triga__hooks__descriptor);
    hooks->before = custody->before_job ? (char *)custody->before_job : "";
    hooks->after = custody->after_job ? (char *)custody->after_job : "";
    hooks->timeout_s =
        custody->hook_timeout_s > 0 ? custody->hook_timeout_s : default_hook_timeout_s;
    return hooks;
}

void custody_impose(const struct custody *custody, Triga__Assignment *assignment,
                    struct tg_arena *arena)
{
    if (custody->subtree)
        assignment->containment = containment_for(custody, assignment->start, arena);
    if (custody->before_job || custody->after_job)
        assignment->hooks = hooks_of(custody, arena);
    assignment->other_account = custody->system;
    assignment->allow_root = custody->allow_root;
    if (custody->system) {
        assignment->user = bytes_of(custody->run_as ? custody->run_as : assignment->start->user);
    } else {
        assignment->user = bytes_of(custody->own_user);
        assignment->home = bytes_of(custody->own_home);
    }
}
